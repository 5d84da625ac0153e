"""`mb check`: the gate for CI and commits, and `--repair`.

check.py             the three checks: budget, damage and loss
repair.py            the steps of `--repair`, which use the rest
missing_archives.py  fetch archives from git
put_back.py          bring back what is lost from a commit: put_back_entries.py, then put_back_text.py
orphans.py           give a new digest to archived text that has none
"""
