"""Generators of labelled synthetic screenshots, wireframes and sketches for training."""
