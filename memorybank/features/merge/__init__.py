"""`mb merge-driver`: merge two branches' versions of a file, entry by entry.

merge.py             the whole merge: by lines where that is safe, else by nodes
versions.py          the base's, our and their version of anything
diff3.py             the merge by lines, as git does it
nodes.py             a file as sections, entries, digests and lines of prose
pairing.py           which of a side's nodes is which of the base's
twins.py             the same, among sections that have one heading
node_merge.py        which nodes are kept, and with what text
sibling_order.py     the order of what is kept
spacing.py           the blank lines between it
driver.py            the files that git hands over
conflict_markers.py  the same merge, for a file that git has left markers in
"""
