"""Generators of the manual's reference pages and images."""
