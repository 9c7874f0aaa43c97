"""The VINS baseline embedder: two autoencoders and a projection."""
