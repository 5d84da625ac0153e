"""The one way to spend a budget of tokens: on what is worth most for its cost, again and again."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def best_first(
    items: Sequence[Item],
    rate: Callable[[Item], float],
    missing: Callable[[Item], Sequence[Hashable]] = lambda item: (),
    hoped: Callable[[Item], float] = lambda item: math.inf,
) -> Iterator[Item]:
    """Each item once, by its `rate`: its value for each token. Of two equals the earlier comes first.

    The caller takes an item or leaves it before asking for the next, so rates change on the way. One may fall
    at any time. It rises only when the caller takes what the item was `missing`, such as its heading.
    `hoped` is a cheap bound on the rate, which spares most items a closer look.
    """
    queue = [(-hoped(item), at) for at, item in enumerate(items)]
    heapq.heapify(queue)
    given: set[int] = set()
    waiting_for: dict[Hashable, set[int]] = defaultdict(set)
    while queue:
        expected, at = heapq.heappop(queue)
        if at in given:
            continue
        needs = missing(items[at])
        if (now := rate(items[at])) < -expected:
            heapq.heappush(queue, (-now, at))
            for need in needs:
                waiting_for[need].add(at)
            continue
        given.add(at)
        yield items[at]
        for taken in set(needs).difference(missing(items[at])):
            for cheaper in waiting_for.pop(taken, ()):
                heapq.heappush(queue, (-hoped(items[cheaper]), cheaper))
