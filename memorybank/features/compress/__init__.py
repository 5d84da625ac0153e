"""`mb compress` and `mb restore`: fit the bank to its budget, and undo that."""
