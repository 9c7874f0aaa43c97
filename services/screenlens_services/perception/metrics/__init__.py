"""The interface metrics. Their constants are those of Aalto Interface Metrics (AIM)."""
