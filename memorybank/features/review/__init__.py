"""`mb review`: list what is probably no longer true or needed.

doubts.py      a finding
reading.py     each live file as the lines that the finders look at, cached by its content
closed.py      `closed`
outdated.py    `superseded` and `done`
ranking.py     the learned weights that order those two
from_git.py    `aged` and `dead-path`
recurring.py   `recurring`
duplicates.py  `duplicate`
review.py      runs them all, and does `--fix` and `--dismiss`
"""
