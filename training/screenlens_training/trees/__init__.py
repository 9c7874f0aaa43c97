"""Training and evaluation of the view tree model."""
