"""Harvests labelled screens from real web pages and desktop applications."""
