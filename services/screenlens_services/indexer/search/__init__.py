"""Runs queries on a library snapshot, and builds the index entries that they need."""
