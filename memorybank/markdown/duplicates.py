"""The one definition of a duplicate: the same words about the same subject.

    ## Staging                            ## Production
    - Never migrate without a backup      - Never migrate without a backup

These are two rules. A statement's subject is all that it stands under, and what leads in to it. The
title of a file with a role is no subject, but a side file is one. In doubt, two statements differ.
"""

from collections import Counter

from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import BULLET, short_hash
from memorybank.markdown.tree import Tree
from memorybank.words.terms import exact_words

SHORTEST_DUPLICATE = 32
"""In bytes. The likes of `Then wait.` can be meant twice."""


def _words(tree: Tree, block: Block) -> str:
    first, *rest = tree.lines[block.start : block.own_end]
    if block.kind is Kind.SECTION:
        return exact_words(first.strip().strip("#"))
    return exact_words("".join([BULLET.sub("", first, count=1) if block.kind is Kind.ITEM else first, *rest]))


class Wordings:
    """Tells which blocks of a text say the same as others, there or in another file."""

    def __init__(self, tree: Tree, *, has_role: bool) -> None:
        self._tree = tree
        titles = [block for block in tree.top_blocks if block.level == 1]
        self._title = titles[0] if has_role and len(titles) == 1 and not titles[0].entry else None
        self._top = "" if has_role else tree.file
        self._subjects: dict[Block, str] = {}

    def _subject_within(self, parent: Block | None) -> str:
        if parent is None or parent is self._title:
            return self._top
        return f"{self.subject(parent)}\n{_words(self._tree, parent)}"

    def subject(self, block: Block) -> str:
        """Worked out for all of its siblings at once."""
        if block not in self._subjects:
            outer = self._subject_within(block.parent)
            lead_in = ""
            times: Counter[str] = Counter()
            for sibling in block.parent.children if block.parent else self._tree.top_blocks:
                if sibling.entry:
                    self._subjects[sibling] = outer
                elif sibling.kind is Kind.SECTION:  # a heading that comes twice heads two subjects
                    times[words := _words(self._tree, sibling)] += 1
                    self._subjects[sibling] = f"{outer} {times[words]}"
                else:
                    self._subjects[sibling] = f"{outer}\n{lead_in}"
                    if self._may_lead_in(sibling):
                        lead_in = short_hash(_words(self._tree, sibling), 12)
        return self._subjects[block]

    def _may_lead_in(self, block: Block) -> bool:
        """All may but a plain item: a paragraph, `<summary>Staging</summary>`, or `- **Staging**:`."""
        return block.kind is not Kind.ITEM or self._tree.own_text(block).rstrip().endswith((":", "：", "**"))

    def _is_statement(self, block: Block) -> bool:
        """A numbered step, a row or a piece of code means something else in each place."""
        is_numbered = self._tree.lines[block.start].lstrip("> \t")[:1].isdigit()
        return not block.children and (
            block.kind is Kind.PARAGRAPH or (block.kind is Kind.ITEM and not is_numbered)
        )

    def key(self, block: Block) -> str:
        """The same for duplicates. Empty for a block that has none, whatever else the bank says."""
        if entry := block.entry:
            nested = self._tree.lines[block.own_end : entry.end] if entry.category else ()
            words = f"{entry.id} {exact_words(''.join(nested))}" if entry.lead_end == entry.end else ""
        else:
            words = _words(self._tree, block) if self._is_statement(block) else ""
            words = words if len(words.encode()) >= SHORTEST_DUPLICATE else ""
        return words and short_hash(f"{self.subject(block)}\n{words}", 12)
