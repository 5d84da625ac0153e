"""The bank's folder: finding it, its config, its files and their roles, the cache, the one writer."""
