"""Extraction of a screenshot's icons and click targets."""
