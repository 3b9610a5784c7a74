"""The app's HTTP API, with one router for each type of page."""
