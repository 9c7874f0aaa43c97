"""Generator of synthetic photos of hand-drawn interface sketches."""
