"""The browser app for histories, and the image and table exports that it shares with the CLI."""
