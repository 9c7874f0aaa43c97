"""The Milvus implementation of `Store`, which any number of indexer replicas can share."""
