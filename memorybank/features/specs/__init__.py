"""`mb spec`: Kiro's specs."""
