"""Search by a description in natural language."""
