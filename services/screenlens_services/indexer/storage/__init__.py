"""The store interface, and its SQLite and Milvus implementations."""
