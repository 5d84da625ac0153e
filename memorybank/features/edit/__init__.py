"""`mb edit` and `mb close`: change one block, and archive what it replaces.

Both work on a file as if it had never been compressed, so the order of `edit` and `compress` does not matter.
"""
