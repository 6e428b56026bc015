"""Grouping unit vectors into themes, in time that grows in step with their number."""

from itertools import pairwise
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.builtin import unit_vectors
from ghostpaw_core.embeddings.interface import Floats

# The mean of a few texts is mostly their themes, so only a share of it is subtracted.
# With this many texts, that share is one half.
_HALF_CENTRED_COUNT = 8
# More texts have more pairs that are close by chance. Between these two counts, the link
# threshold rises with the square root of the count.
_RISING_FROM = 25
_RISING_UNTIL = 200
# Shared words make two texts look closer than their meanings are. Linking subtracts this share of
# the word overlap.
_LINK_DISCOUNT = 0.55
# Agreement subtracts all of the overlap, but at most this, so that true paraphrases still agree.
_MAX_AGREEMENT_DISCOUNT = 0.15
# A member's threshold falls with the square root of the number of other members, up to this many.
_MAX_OTHER_MEMBERS = 4
# Linkage is quadratic, so larger inputs are linked in blocks, and then the blocks' groups.
_BLOCK_SIZE = 300

Positions = list[int]


class Thresholds(NamedTuple):
    """Minimum cosines: `link` is between centred vectors, and the others between plain ones.

    Two texts are a theme if they reach `pair`. A `member` of a larger theme needs less, since
    several others confirm it. Groups that reach `same` are merged, whatever else was observed.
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
        """One row for each group: the mean of its members' rows."""
        meanings = [self.meanings[group].mean(axis=0) for group in groups]
        wordings = [self.wordings[group].mean(axis=0) for group in groups]
        return TextVectors(np.stack(meanings), np.stack(wordings))

    def agreement(self, others: "TextVectors") -> Floats:
        """The cosine of each row with each of `others`, less what shared words explain."""
        discount = np.minimum(self.wordings @ others.wordings.T, _MAX_AGREEMENT_DISCOUNT)
        scores: Floats = self.meanings @ others.meanings.T - discount
        return scores


def cluster_texts(texts: TextVectors, thresholds: Thresholds) -> list[Positions]:
    """Divide the rows' positions into groups. A row that agrees with nothing stands alone."""
    if len(texts.meanings) == 0:
        return []
    groups = _link_texts(texts, thresholds.link)
    means = texts.means_of(groups)
    themes = []
    for group in _merge_groups(groups, means.agreement(means), thresholds.same):
        themes.extend(_split_off_outliers(texts, group, thresholds))
    return themes


def average_linkage(
    scores: Floats, threshold: float, sizes: list[int] | None = None
) -> list[Positions]:
    """Group rows by average linkage down to `threshold`, with the nearest-neighbour chain method.

    `scores` is square, and is overwritten. A row may stand for a group of `sizes` members.
    """
    np.fill_diagonal(scores, -np.inf)
    weights = list(sizes or [1] * len(scores))
    open_groups = {position: [position] for position in range(len(scores))}
    finished_groups: list[Positions] = []
    chain: list[int] = []
    while open_groups:
        if not chain:
            chain.append(next(iter(open_groups)))
        last = chain[-1]
        row = scores[last]
        nearest = int(row.argmax())
        if row[nearest] < threshold:
            chain.pop()
            finished_groups.append(open_groups.pop(last))
            scores[:, last] = -np.inf
        elif nearest not in chain:
            chain.append(nearest)
        else:
            # The chain's last two groups are each other's nearest, so merge them. A tie with an
            # earlier link also ends here, or the chain would go round for ever.
            previous = chain[-2]
            del chain[-2:]
            share = weights[last] / (weights[last] + weights[previous])
            merged_row = share * row + (1 - share) * scores[previous]
            scores[previous] = merged_row
            scores[:, previous] = merged_row
            scores[:, last] = -np.inf
            weights[previous] += weights[last]
            open_groups[previous] += open_groups.pop(last)
    return finished_groups


def _link_texts(texts: TextVectors, base_threshold: float) -> list[Positions]:
    """Group the texts by average linkage, after subtracting what they all have in common.

    Everything said about one agent is alike. Without that common part, the themes stand out.
    """
    count = len(texts.meanings)
    share = np.float32(count**2 / (count**2 + _HALF_CENTRED_COUNT**2))
    meanings = texts.meanings - share * texts.meanings.mean(axis=0)
    wordings = texts.wordings - share * texts.wordings.mean(axis=0)
    centred = TextVectors(unit_vectors(meanings), wordings)

    clamped_count = min(max(count, _RISING_FROM), _RISING_UNTIL)
    threshold = base_threshold * (clamped_count / _RISING_FROM) ** 0.5
    # Subtracting their mean pushes all texts apart, the more so the fewer they are.
    threshold -= float(share) / (2 * count)

    block_count = ceil(count / _BLOCK_SIZE)
    block_edges = np.linspace(0, count, block_count + 1, dtype=int).tolist()
    groups = []
    for start, stop in pairwise(block_edges):
        block = centred.take(slice(start, stop))
        for group in average_linkage(_link_scores(block), threshold):
            groups.append([start + position for position in group])
    if block_count == 1:
        return groups
    return _merge_groups(groups, _link_scores(centred.means_of(groups)), threshold)


def _link_scores(texts: TextVectors) -> Floats:
    meanings, wordings = texts
    scores: Floats = meanings @ meanings.T - _LINK_DISCOUNT * (wordings @ wordings.T)
    return scores


def _merge_groups(groups: list[Positions], scores: Floats, threshold: float) -> list[Positions]:
    """Join the groups that are close. `scores` has a row and a column for each group."""
    sizes = [len(group) for group in groups]
    merged_groups = []
    for group_indexes in average_linkage(scores, threshold, sizes):
        merged_groups.append([position for index in group_indexes for position in groups[index]])
    return merged_groups


def _split_off_outliers(
    texts: TextVectors, group: Positions, thresholds: Thresholds
) -> list[Positions]:
    """The members that agree with the rest as one group, then a group for each outlier.

    Linkage only finds what is nearer than usual, which among unrelated remarks means nothing.
    """
    members = sorted(group)
    outliers = []
    while len(members) > 1:
        other_count = len(members) - 1
        scores = texts.take(members).agreement(texts.take(members))
        mean_scores = (scores.sum(axis=1) - scores.diagonal()) / other_count
        failing_count = int((mean_scores < _member_threshold(other_count, thresholds)).sum())
        if not failing_count:
            break
        # Only the worse half goes at once, since the rest may pass without them.
        worst_indexes = mean_scores.argsort()[: max(1, failing_count // 2)].tolist()
        for index in sorted(worst_indexes, reverse=True):
            outliers.append([members.pop(index)])
    return [members, *outliers]


def _member_threshold(other_count: int, thresholds: Thresholds) -> float:
    if other_count == 1:
        return thresholds.pair
    return thresholds.member / sqrt(min(other_count, _MAX_OTHER_MEMBERS))
