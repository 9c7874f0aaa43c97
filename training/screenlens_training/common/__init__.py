"""The training loop, layers and file formats that all models share."""
