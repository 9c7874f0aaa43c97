"""The layout stages of code generation: sizes, padding, gaps and alignment."""
