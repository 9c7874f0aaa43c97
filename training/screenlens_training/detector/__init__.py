"""The detector's network, training, export and evaluation."""
