"""`mb context`: pack the memory into a token budget, the most needed first."""
