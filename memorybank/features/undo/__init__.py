"""`mb undo`: take back the last write."""
