"""Finding the links that close cycles in a graph of prerequisites."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

N = TypeVar("N", bound=Hashable)

_SHOWN_STEPS = 10


def find_cycle_links(after: Mapping[N, Iterable[N]]) -> Iterator[tuple[N, N, list[N]]]:
    """Links without which no cycle is left: who waits, for whom, and how that cycle begins."""
    finished: set[N] = set()
    for root in after:
        if root in finished:
            continue
        path, place, pending = [root], {root: 0}, [iter(after[root])]
        while path:
            for node in pending[-1]:
                if node in place:
                    yield path[-1], node, path[place[node] : place[node] + _SHOWN_STEPS]
                elif node not in finished:
                    place[node] = len(path)
                    path.append(node)
                    pending.append(iter(after.get(node, ())))
                    break
            else:
                finished.add(done := path.pop())
                del place[done], pending[-1]
