"""Grouping unit vectors into themes, in time that grows in step with their number."""

from itertools import pairwise
from math import sqrt
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.builtin import unit_vectors
from ghostpaw_core.embeddings.interface import Floats

# With few texts their mean is mostly the themes themselves. At this many, half of it is taken off.
_HALF_CENTRED = 8
# Among more texts, more pairs are near by chance: the bar rises with the root of their number.
_RISING_FROM, _RISING_UNTIL = 25, 200
# A word in common brings two texts nearer than their meaning does, so it is discounted: by this
# share in linking, and in full, up to a limit that spares true paraphrases, in judging agreement.
_LINK_DISCOUNT = 0.55
_MOST_DISCOUNT = 0.15
# The cosine that a theme's member needs falls with the root of its witnesses, up to this many.
_MOST_WITNESSES = 4
# Linkage is quadratic, so larger inputs are linked in blocks, and then the blocks' groups.
_BLOCK = 300

Positions = list[int]


class Thresholds(NamedTuple):
    """Cosines: `link` between centred groups, and the others between texts as they are.

    Two texts are a theme if they reach `pair`. A `member` of a larger one needs less, as it has
    several witnesses. Groups that are as near as `same` are one, whatever else was observed.
    """

    link: float
    pair: float
    member: float
    same: float


class TextVectors(NamedTuple):
    """A row for each text: the unit vector of its meaning, and one of the words that it uses."""

    meanings: Floats
    wordings: Floats

    def take(self, rows: Positions | slice) -> "TextVectors":
        return TextVectors(self.meanings[rows], self.wordings[rows])

    def means_of(self, groups: list[Positions]) -> "TextVectors":
        return TextVectors(
            *(np.stack([part[group].mean(axis=0) for group in groups]) for part in self)
        )

    def agreement(self, others: "TextVectors") -> Floats:
        """The cosine of each row with each of `others`, less what shared words explain."""
        discount = np.minimum(self.wordings @ others.wordings.T, _MOST_DISCOUNT)
        scores: Floats = self.meanings @ others.meanings.T - discount
        return scores


def cluster_texts(texts: TextVectors, bars: Thresholds) -> list[Positions]:
    """Part the rows' positions into groups. A row that agrees with nothing stands alone."""
    if not len(texts.meanings):
        return []
    groups = _linked(texts, bars.link)
    means = texts.means_of(groups)
    groups = _merged(groups, means.agreement(means), bars.same)
    return [part for group in groups for part in _agreeing(texts, group, bars)]


def average_linkage(scores: Floats, bar: float, sizes: list[int] | None = None) -> list[Positions]:
    """Average linkage down to `bar`, by following chains of nearest neighbours.

    `scores` is square, and is overwritten. A row may stand for a group of `sizes` members.
    """
    np.fill_diagonal(scores, -np.inf)
    weights = list(sizes or [1] * len(scores))
    unfinished = {at: [at] for at in range(len(scores))}
    finished: list[Positions] = []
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


def _linked(texts: TextVectors, bar: float) -> list[Positions]:
    """Everything said about one agent is alike. Without that common part, the themes stand out."""
    count = len(texts.meanings)
    share = np.float32(count**2 / (count**2 + _HALF_CENTRED**2))
    meanings, wordings = (part - share * part.mean(axis=0) for part in texts)
    centred = TextVectors(unit_vectors(meanings), wordings)
    bar *= (min(max(count, _RISING_FROM), _RISING_UNTIL) / _RISING_FROM) ** 0.5
    # Taking off their mean pushes all texts apart, the more so the fewer they are.
    bar -= float(share) / (2 * count)
    edges = np.linspace(0, count, -(-count // _BLOCK) + 1, dtype=int).tolist()
    groups = [
        [start + at for at in group]
        for start, stop in pairwise(edges)
        for group in average_linkage(_link_scores(centred.take(slice(start, stop))), bar)
    ]
    if count <= _BLOCK:
        return groups
    return _merged(groups, _link_scores(centred.means_of(groups)), bar)


def _link_scores(texts: TextVectors) -> Floats:
    meanings, wordings = texts
    scores: Floats = meanings @ meanings.T - _LINK_DISCOUNT * (wordings @ wordings.T)
    return scores


def _merged(groups: list[Positions], scores: Floats, bar: float) -> list[Positions]:
    linked = average_linkage(scores, bar, [len(group) for group in groups])
    return [[at for each in together for at in groups[each]] for together in linked]


def _agreeing(texts: TextVectors, group: Positions, bars: Thresholds) -> list[Positions]:
    """Set apart the members that are too far from the rest, farthest first.

    Linkage only finds what is nearer than usual, which among unrelated remarks means nothing.
    """
    kept, apart = sorted(group), []
    while (others := len(kept) - 1) > 0:
        scores = texts.take(kept).agreement(texts.take(kept))
        nearness = (scores.sum(axis=1) - scores.diagonal()) / others
        failing = int((nearness < _bar_among(others, bars)).sum())
        if not failing:
            break
        for at in sorted(nearness.argsort()[: max(1, failing // 2)].tolist(), reverse=True):
            apart.append([kept.pop(at)])
    return [kept, *apart]


def _bar_among(others: int, bars: Thresholds) -> float:
    return bars.pair if others == 1 else bars.member / sqrt(min(others, _MOST_WITNESSES))
