"""Alt text from a user-configured LLM, following the IconDesc pipeline."""
