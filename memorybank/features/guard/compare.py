"""What one version of a bank had and a later one has lost. Nothing here reads a file or runs git."""

from collections.abc import Collection, Mapping

from memorybank.features.guard.comparison import Comparison
from memorybank.features.guard.held import Held, Holdings
from memorybank.features.guard.lost_entries import lost_entries
from memorybank.features.guard.lost_text import lost_text
from memorybank.features.guard.reading import digest_lines_in, digests_in, held_in, held_in_retired
from memorybank.markdown.outline import USUAL, Conventions
from memorybank.markdown.tree import Tree
from memorybank.memory.memory import with_current_ids
from memorybank.words.secrets import REDACTED


def find_lost(
    before: Holdings, now: Holdings, forgotten: Collection[str] = (), *, minor: bool = False
) -> list[Held]:
    """The lost entries and undated blocks, in their old order. An entry stands for its body too.

    With `minor`, also the undated blocks that ordinary editing has dropped.
    """
    forgotten = with_current_ids(forgotten, before.aliases)
    # A former id stands for whatever is in its place, so it takes only what was there when it was forgotten.
    just_forgotten = set(forgotten).difference(before.forgotten)
    forgotten_entries = {entry.id for entry in before.entries if entry.id in forgotten}
    before = before.without(just_forgotten | forgotten_entries)
    now = now._replace(blocks=list(now.blocks))
    for retired in now.retired_since(before):
        now.blocks.extend(held_in_retired(retired))
        if REDACTED in retired.text:  # it no longer reads as it did
            before = before.without([retired.entry.id])

    comparison = Comparison(before, now)
    entries = lost_entries(comparison)
    outside_them = set(before.without({entry.id for entry in entries}).blocks)
    removed = [block for block in comparison.removed if block in outside_them and not block.date]
    lost = lost_text(comparison, removed, entries, minor=minor).union(entries)
    return [block for block in dict.fromkeys(before.blocks) if block in lost and block.id not in forgotten]


def _read(texts: Mapping[str, str], conventions: Conventions) -> tuple[Holdings, list[Held]]:
    """What the files hold by themselves, and their digests."""
    holdings = Holdings([], [])
    digests: list[Held] = []
    for path, text in sorted(texts.items()):
        tree = Tree(text, conventions, file=path)
        holdings.blocks.extend(held_in(tree, tree.ids, conventions))
        holdings.digest_lines.extend(digest_lines_in(tree))
        digests += digests_in(tree, path)
    return holdings, digests


def lost_blocks(
    before: Mapping[str, str],
    after: Mapping[str, str],
    conventions: Conventions = USUAL,
    *,
    accepted: Collection[str] = (),
    minor: bool = False,
) -> list[Held]:
    """The blocks that a change to a bank loses. `before` and `after` are its texts, by path in the bank.

    Pass all the files, since text may move from one to another. With no archives at hand, a digest stands
    for its originals, and is lost if its marker is gone. `accepted` are the ids of blocks and digests that
    may go, being archived, closed or forgotten. `minor` is as for `find_lost`.
    """
    old, old_digests = _read(before, conventions)
    new, new_digests = _read(after, conventions)
    settled = {digest.id for digest in new_digests}.union(accepted)
    lost_digests = [digest for digest in old_digests if digest.id not in settled]
    return find_lost(old, new, accepted, minor=minor) + lost_digests
