"""What the one marker of a thinned file says."""

from collections.abc import Collection

from memorybank.features.compress.builtin.titles import brief
from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import plain
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree
from memorybank.words.display import shorten

_SECTIONS_NAMED, _NAME_WIDTH = 4, 32


def thinned_lead(tree: Tree, thinned: Collection[int], *, with_names: bool) -> str:
    """`Shortened: 41 passages are archived, including Deployment and Testing`."""
    blocks = [block for block in tree.blocks if block.start in thinned]
    passages = sum(block.kind is not Kind.SECTION for block in blocks) or len(blocks)
    lead = f"Shortened: {passages} {'passage is' if passages == 1 else 'passages are'} archived"
    whole = [b for b in blocks if b.kind is Kind.SECTION and not (b.parent and b.parent.start in thinned)]
    largest = sorted(whole, key=lambda block: (block.level, block.start - block.end))[:_SECTIONS_NAMED]
    titles = (brief(plain(own_words(tree, block))).replace("`", "") for block in whole if block in largest)
    names = dict.fromkeys(f'"{shorten(title, _NAME_WIDTH)}"' for title in titles if title)
    return f"{lead}, including {', '.join(names)}" if names and with_names else lead
