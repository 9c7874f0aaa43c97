"""Alt text generation for icons, with the bundled models or with an LLM."""
