"""The indexer service, which stores the library of screens and searches it."""
