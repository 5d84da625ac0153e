"""`mb log` and `mb show`: list what the bank holds, and print any of it."""
