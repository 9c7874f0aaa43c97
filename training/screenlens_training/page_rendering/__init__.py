"""Renders web pages in offline Chromium, and reads their text from the DOM."""
