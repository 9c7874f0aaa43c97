"""Render a layout as a wireframe or hand-drawn sketch from its boxes alone."""
