"""The gateway's HTTP server: the JSON API and the web UI."""
