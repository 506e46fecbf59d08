"""Items in: from a source's plugin to the store."""
