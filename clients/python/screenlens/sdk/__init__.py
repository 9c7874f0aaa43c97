"""The synchronous and asynchronous clients."""
