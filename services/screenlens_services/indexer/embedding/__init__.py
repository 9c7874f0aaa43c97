"""Turns detected screens into search vectors."""
