"""Utilities that all other packages depend on: errors, settings, progress and code hashes."""
