"""Training and evaluation of the complexity, aesthetics and orderliness ratings."""
