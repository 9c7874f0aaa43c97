"""Trains, exports and evaluates the text line recogniser."""
