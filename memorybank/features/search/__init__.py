"""`mb search`: index the memory, and rank its passages for a query."""
