"""`mb edit` and `mb close`: change one block, and archive what it replaces.

Both work on a file as if it had never been compressed, so the order of `edit` and `compress` does not matter.

    unfolded.py      such a file, and where its lines are in the live one
    locating.py      finds the block, the section or the piece of text that was named
    wording.py       fits new words to a block's bullet, date or heading
    replacements.py  lines to replace, and where all other lines then are
    live_text.py     makes the new live file, digests and all
    replaced.py      the blocks that went, as originals for the archive
    revision.py      all of that as one write
"""
