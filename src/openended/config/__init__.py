"""The settings of a reproduction: scale presets, variants and config file parsing."""
