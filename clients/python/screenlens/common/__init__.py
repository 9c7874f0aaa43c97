"""Definitions that the clients and the services share."""
