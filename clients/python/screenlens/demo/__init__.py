"""Synthetic phone screens for the demo and the tests."""
