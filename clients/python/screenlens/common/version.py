"""The version of Screenlens. Both `pyproject.toml` files take it from here."""

__version__ = "0.6.0"
