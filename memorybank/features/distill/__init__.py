"""`mb distill`: a model rewrites the bank, and mb checks the draft and keeps the original."""
