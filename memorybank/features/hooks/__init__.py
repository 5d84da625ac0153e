"""`mb hook`: answer the hooks that `mb connect` has installed.

Most tool calls need no answer, and each waits for the hook. So a module is imported only when it has work.
"""
