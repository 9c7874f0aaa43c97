"""The perception service, which computes interface metrics and predicts human ratings."""
