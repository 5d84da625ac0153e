"""`mb merge-driver`: merge two branches' versions of a file, entry by entry."""
