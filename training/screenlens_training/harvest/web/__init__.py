"""Renders web pages in Chromium, and labels them from the DOM."""
