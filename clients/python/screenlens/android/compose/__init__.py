"""Reads and edits Jetpack Compose sources."""
