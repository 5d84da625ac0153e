"""`mb compress --fit`: meet the budget, whatever it takes, and keep what matters most.

units.py          cuts a file into units that stay or go whole, and says what each needs above it
classifying.py    says what each unit is: live state, an open task, history or reference text
duplicates.py     finds the units that say the same
selection.py      spends the budget on units, the most valuable first
priorities.py     the order in which it is spent
thinning.py       makes a file's text of the units that it keeps
archived_files.py the side files that go whole, and the list of them
fit.py            all of that in turn, held to the exact counts
"""
