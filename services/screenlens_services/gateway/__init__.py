"""The gateway service: implements the public API by calling the other services."""
