"""Grouping unit vectors into themes, in time that grows in step with their number."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.builtin import unit
from ghostpaw_core.embeddings.interface import Floats

# With few vectors their mean is mostly the themes themselves, so it is shrunk towards zero, as
# if this many zero vectors were among them.
_PRIOR_COUNT = 20
# Among more vectors, more pairs are near by chance: the bar rises with the root of their number.
_RISING_FROM, _RISING_UNTIL = 25, 200
# In a large theme, a member needs half the cosine that a lone pair needs.
_MOST_WITNESSES = 4
# Linkage is quadratic, so larger inputs are linked in blocks, and then the blocks' groups.
_BLOCK = 300

Group = list[int]


class Bars(NamedTuple):
    """Cosines: `link` between centred groups, `agreement` between a lone pair as they are."""

    link: float
    agreement: float


def cluster(vectors: Floats, bars: Bars) -> list[Group]:
    """Part the rows' positions into groups. A row that agrees with nothing stands alone."""
    count = len(vectors)
    # Everything said about one agent is alike. Without that common part, the themes stand out.
    centred = unit(vectors - vectors.sum(axis=0) / np.float32(count + _PRIOR_COUNT))
    bar = bars.link * (min(max(count, _RISING_FROM), _RISING_UNTIL) / _RISING_FROM) ** 0.5
    edges = np.linspace(0, count, -(-count // _BLOCK) + 1, dtype=int).tolist()
    groups = [
        [start + at for at in group]
        for start, stop in pairwise(edges)
        for group in link(centred[start:stop], bar)
    ]
    if count > _BLOCK:
        groups = _link_groups(centred, groups, bar)
    return [part for group in groups for part in _agreeing(vectors, group, bars.agreement)]


def link(means: Floats, bar: float, sizes: list[int] | None = None) -> list[Group]:
    """Average linkage down to `bar`, by following chains of nearest neighbours.

    A row may be the mean of `sizes` unit vectors: the dot product of two means is the average
    cosine between their members.
    """
    scores = means @ means.T
    np.fill_diagonal(scores, -np.inf)
    weights = list(sizes or [1] * len(means))
    unfinished = {at: [at] for at in range(len(means))}
    finished: list[Group] = []
    chain: list[int] = []
    while unfinished:
        chain = chain or [next(iter(unfinished))]
        top = chain[-1]
        row = scores[top]
        nearest = int(row.argmax())
        if row[nearest] < bar:
            finished.append(unfinished.pop(chain.pop()))
            scores[:, top] = -np.inf
        elif nearest not in chain:
            chain.append(nearest)
        else:  # Also on a tie with an earlier link, which would otherwise go round for ever.
            other = chain[-2]
            del chain[-2:]
            share = weights[top] / (weights[top] + weights[other])
            scores[other] = scores[:, other] = share * row + (1 - share) * scores[other]
            scores[:, top] = -np.inf
            weights[other] += weights[top]
            unfinished[other] += unfinished.pop(top)
    return finished


def _link_groups(centred: Floats, groups: list[Group], bar: float) -> list[Group]:
    means = np.stack([centred[group].sum(axis=0) / np.float32(len(group)) for group in groups])
    linked = link(means, bar, [len(group) for group in groups])
    return [[at for each in together for at in groups[each]] for together in linked]


def _agreeing(vectors: Floats, group: Group, agreement: float) -> list[Group]:
    """Set apart the members that are too far from the rest, farthest first.

    Linkage only finds what is nearer than usual, which among unrelated remarks means nothing.
    """
    kept, apart = sorted(group), []
    while (others := len(kept) - 1) > 0:
        members = vectors[kept]
        nearness = np.vecdot(members, members.sum(axis=0) - members) / others
        failing = int((nearness < agreement / min(others, _MOST_WITNESSES) ** 0.5).sum())
        if not failing:
            break
        for at in sorted(nearness.argsort()[: max(1, failing // 2)].tolist(), reverse=True):
            apart.append([kept.pop(at)])
    return [kept, *apart]
