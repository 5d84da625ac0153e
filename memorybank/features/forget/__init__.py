"""`mb forget`: the one deliberate deletion."""
