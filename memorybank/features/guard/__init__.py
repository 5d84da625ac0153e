"""The guard: find what a commit had that is now neither live nor archived.

held.py          a bank's blocks, as the guard compares them
reading.py       those blocks from one file's tree
comparison.py    which blocks went, which came, and which became which
lost_entries.py  the dated entries that are lost
dropped.py       the undated text of which there is no trace
lost_text.py     how much of that is lost, as against dropped in ordinary editing
placeholders.py  the likes of `[Previous content continues...]`
compare.py       all of that as one pure function
holdings.py      the blocks of a real bank, with its archives
guard.py         that bank against a commit
"""
