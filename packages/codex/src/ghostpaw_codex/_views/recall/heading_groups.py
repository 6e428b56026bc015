"""Giving a heading once for the imported lines that stand under it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._schema.claim_context import BETWEEN_PARTS, join_claim, split_claim


class HeadingGroup(NamedTuple):
    """The claims of `beliefs` lack `heading`, so they must never be shown without it."""

    heading: str
    beliefs: list[Belief]


def group_by_heading(beliefs: Sequence[Belief], group_chars: int) -> list[HeadingGroup]:
    """Each belief once. A heading gets its own group if that saves more than `group_chars`."""
    by_context = defaultdict(list)
    for belief in beliefs:
        by_context[split_claim(belief.claim, belief.provenance).context].append(belief)
    shared = _count_shared_parts(list(by_context))

    rest = []
    groups = []
    for context, members in by_context.items():
        own_chars = sum(len(part + BETWEEN_PARTS) for part in context[shared:])
        repeated_chars = sum(len(part + BETWEEN_PARTS) for part in context[:shared])
        if (len(members) - 1) * own_chars > group_chars + repeated_chars:
            groups.append(_make_group(members, len(context)))
        else:
            rest.extend(members)
    if len(rest) == 1:
        shared = 0
    if rest:
        groups.insert(0, _make_group(rest, shared))
    return groups


def _count_shared_parts(contexts: Sequence[tuple[str, ...]]) -> int:
    count = 0
    for parts in zip(*contexts, strict=False):
        if len(set(parts)) > 1:
            break
        count += 1
    return count


def _make_group(beliefs: Sequence[Belief], part_count: int) -> HeadingGroup:
    heading = ""
    shortened = []
    for belief in beliefs:
        context, line = split_claim(belief.claim, belief.provenance)
        heading = BETWEEN_PARTS.join(context[:part_count])
        shortened.append(replace(belief, claim=join_claim(context[part_count:], line)))
    return HeadingGroup(heading, shortened)
