"""The SQLite implementation of `Store`: a library in one database file."""
