"""Tell apart twins: sibling sections that have the same heading."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memorybank.features.merge.nodes import Node
from memorybank.features.merge.pairing import Named, NodeName, NodePair, best_pairs, named, places_of
from memorybank.words.likeness import SURVIVING, Weigh, by_rarity, likeness, share_within, word_set


def _by_key(nodes: Named) -> dict[str, list[NodeName]]:
    names: dict[str, list[NodeName]] = defaultdict(list)
    for name in nodes:
        names[name.key].append(name)
    return names


def _unchanged_twins(old: Named, new: Named) -> dict[NodeName, NodeName]:
    """The old names of those that are known by their whole text."""
    names_by_text: dict[str, list[NodeName]] = defaultdict(list)
    for name, node in old.items():
        names_by_text[node.render()].append(name)
    old_names = {}
    for name, node in new.items():
        if len(alike := names_by_text[node.render()]) == 1:
            old_names[name] = alike.pop()
    return old_names


def _twins_by_content(old: Named, new: Named, weigh: Weigh) -> Iterator[NodePair]:
    """The twins of which one has most of the other's words, the heading apart."""
    words = {node: word_set(node.render()) for node in (*old.values(), *new.values())}
    for old_name, was in old.items():
        heading = word_set(was.text)
        for name, now in new.items():
            one, other = words[was] - heading, words[now] - heading
            if max(share_within(one, other, weigh), share_within(other, one, weigh)) >= SURVIVING:
                yield NodePair(-likeness(one, other, weigh), old_name, name)


def _old_names_of_twins(old: Named, new: Named) -> dict[NodeName, NodeName]:
    """What their words do not pair is paired in order, between those that they do."""
    old_names = _unchanged_twins(old, new)
    unchanged = set(old_names.values())
    old_rest = {name: node for name, node in old.items() if name not in unchanged}
    new_rest = {name: node for name, node in new.items() if name not in old_names}
    weigh = by_rarity(word_set(node.render()) for node in old.values())
    old_names |= best_pairs(_twins_by_content(old_rest, new_rest, weigh))
    old_places = places_of(old, set(old_names.values()))
    for name, above in places_of(new, set(old_names)).items():
        old_above = old_names[above] if above else None
        rewritten = next((twin for twin, place in old_places.items() if place == old_above), None)
        if rewritten:
            old_names[name] = rewritten
            del old_places[rewritten]
    return old_names


def renumbered(base: Named, siblings: Sequence[Node]) -> Named:
    """One side's siblings, with each of those whose heading repeats under the number that it had in the base.

    base                   side
    ## Notes, of a ferry   ## Notes, of a barge   3, for it is new
    ## Notes, of a tug     ## Notes, of a ferry   1
                           ## Notes, of a tug     2
    """
    side = named(siblings)
    old_twins = _by_key(base)
    names: dict[NodeName, NodeName] = {}
    for key, twins in _by_key(side).items():
        old = {name: base[name] for name in old_twins[key]}
        is_heading = side[twins[0]].level and not side[twins[0]].digest
        if not is_heading or not old or len(old) == len(twins) == 1:
            continue
        names |= _old_names_of_twins(old, {name: side[name] for name in twins})
        added = [name for name in twins if name not in names]
        for number, name in enumerate(added, len(old) + 1):
            names[name] = NodeName(key, number)
    return {names.get(name, name): node for name, node in side.items()}
