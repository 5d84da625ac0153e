"""`mb review`: list what is provably past or repeated, each with the command that mends it."""
