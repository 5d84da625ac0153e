"""`mb diff`: what has become of the memory since a commit."""
