"""Finding the links that close cycles in a graph of prerequisites."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

N = TypeVar("N", bound=Hashable)

_SHOWN_STEPS = 10


def find_cycle_links(prerequisites: Mapping[N, Iterable[N]]) -> Iterator[tuple[N, N, list[N]]]:
    """Links without which no cycle is left: who waits, for whom, and how that cycle begins.

    This is a depth-first search with a stack of its own, as a chain may be too long to recurse.
    """
    finished: set[N] = set()
    for root in prerequisites:
        if root in finished:
            continue
        path = [root]
        index_in_path = {root: 0}
        # For each node of the path, the prerequisites that are still to be visited.
        unvisited = [iter(prerequisites[root])]
        while path:
            for node in unvisited[-1]:
                if node in index_in_path:
                    cycle_start = index_in_path[node]
                    yield path[-1], node, path[cycle_start : cycle_start + _SHOWN_STEPS]
                elif node not in finished:
                    index_in_path[node] = len(path)
                    path.append(node)
                    unvisited.append(iter(prerequisites.get(node, ())))
                    break
            else:
                # The last node has no prerequisite left to visit, so step back.
                node = path.pop()
                finished.add(node)
                del index_in_path[node]
                unvisited.pop()
