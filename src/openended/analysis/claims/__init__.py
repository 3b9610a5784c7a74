"""The claims of both papers and their statistical tests."""
