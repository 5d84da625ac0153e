"""Notes by path: what the bank says about a file of the project, for `--files` and for hooks.

names.py       the paths, globs and symbols that a text mentions
globs.py       whether a glob covers a path
remark.py      a statement that mentions any
remarks.py     the statements of one text that mention any
index.py       all of the bank's, less what is closed; cached
code_file.py   how closely a remark is about one file
notes.py       the closest remarks, within a budget
served.py      all of that for `mb context --files`
"""
