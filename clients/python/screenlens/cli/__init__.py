"""The `screenlens` command-line interface."""
