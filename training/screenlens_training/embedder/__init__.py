"""The embedder's network, training, export and evaluation."""
