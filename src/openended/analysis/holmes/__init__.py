"""Reference sets, fitted spaces, measures and tables of the HOLMES paper."""
