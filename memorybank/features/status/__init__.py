"""`mb status`: size, open items and warnings."""
