"""Renders results as overlays, contact sheets, SARIF, CSV and HTML."""
