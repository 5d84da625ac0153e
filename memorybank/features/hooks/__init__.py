"""`mb hook`: answer the hooks that `mb connect` has installed."""
