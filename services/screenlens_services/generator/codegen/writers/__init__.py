"""The targets. Each module has a function `write(root, pixels, style)` that returns its files."""
