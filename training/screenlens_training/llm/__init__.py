"""Fine-tuning of a language model to write alt text."""
