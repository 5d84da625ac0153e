"""All that a bank remembers, live or archived: what is closed, what has an id, what is wrong."""
