"""Threshold checks, CSV tables and HTML reports for `screenlens score`."""
