"""Reads and edits Android XML resources."""
