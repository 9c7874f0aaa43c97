"""Geometry, layouts and small types that all services share."""
