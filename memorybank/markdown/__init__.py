"""Text as a tree of blocks, with its dated entries and statements. Pure: no files, no clock."""
