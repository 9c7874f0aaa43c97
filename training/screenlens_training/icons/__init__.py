"""Training and evaluation of the icon classifier and the alt text label ranker."""
