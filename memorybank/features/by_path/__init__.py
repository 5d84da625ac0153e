"""Notes by path: what the bank says about a file of the project, for `--files` and for hooks."""
