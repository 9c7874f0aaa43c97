"""Accessibility checks of a screenshot: labels, touch target sizes and text contrast."""
