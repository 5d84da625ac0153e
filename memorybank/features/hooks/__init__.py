"""`mb hook`: answer the hooks that `mb connect` has installed.

hook.py           which of these answers an event
protocols.py      what each host says, and the shape of its answer
tool_calls.py     what a host's tool is about to do to which file; patches.py reads one kind
overwrites.py     the guard against a write that drops text
file_notes.py     the notes on a file that is read or edited
turns.py          the bank at the start, and the reminder at a stop

Most tool calls need no answer, and each waits for the hook. So a module is imported only when it has work.
"""
