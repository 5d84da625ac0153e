"""`mb commit` and `mb tag`: memory in git's history."""
