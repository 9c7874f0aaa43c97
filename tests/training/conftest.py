"""Imports the training package first: it sets variables that torch and the hub read on import."""

import screenlens_training  # noqa: F401
