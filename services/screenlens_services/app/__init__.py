"""The composition root, which wires services into a gateway or a server."""
