"""A soul as a system prompt: now, in a past version, or within a size."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff

from ghostpaw_core import limits
from ghostpaw_core.product.persona import render_identity
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.versions.version import Identity, TraitState, load_identity


@dataclass(frozen=True, slots=True)
class Rendering:
    """A prompt, the traits that were dropped from it, and whether it is within its budget."""

    text: str
    dropped_trait_ids: tuple[int, ...]
    fits: bool


def render_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    include_provenance: bool = False,
    version: int | None = None,
    max_chars: int | None = None,
) -> str:
    """The soul's prompt as Markdown. It stays the same, byte for byte, until the soul changes.

    `max_chars` drops traits as `fit_soul` does, which also tells you which. `include_provenance`
    adds each trait's evidence, and `version` picks a past prompt.

    Raises:
        NotFoundError: There is no such soul or version.
    """
    return fit_soul(
        db, soul_id, max_chars, include_provenance=include_provenance, version=version
    ).text


def fit_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    max_chars: int | None,
    *,
    include_provenance: bool = False,
    version: int | None = None,
) -> Rendering:
    """Render within `max_chars` by dropping the least cited traits. The essence is never cut.

    `None` sets no budget. `include_provenance` adds each trait's evidence, and `version` picks a
    past prompt.

    Raises:
        NotFoundError: There is no such soul or version.
    """
    budget = limits.MAX_INTEGER
    if max_chars is not None:
        budget = limits.integer(max_chars, "max_chars", 1)
    identity = load_identity(db, get_soul(db, soul_id), version)
    traits = identity.active_traits
    kept_count = len(traits)
    text = _render_prompt(identity, traits, include_provenance)
    while len(text) > budget and kept_count > 0:
        kept_count -= 1
        text = _render_prompt(identity, traits[:kept_count], include_provenance)
    dropped_ids = tuple(trait.id for trait in traits[kept_count:])
    return Rendering(text, dropped_ids, fits=len(text) <= budget)


def diff_versions(db: sqlite3.Connection, soul_id: int | str, old: int, new: int) -> str:
    """A unified diff of two versions' prompts; empty if they are the same.

    Where the prompts are equal, a difference in provenance is shown instead.

    Raises:
        NotFoundError: There is no such soul or version.
    """
    soul = get_soul(db, soul_id)
    old_identity = load_identity(db, soul, old)
    new_identity = load_identity(db, soul, new)
    for with_provenance in (False, True):
        old_prompt = _render_prompt(old_identity, old_identity.active_traits, with_provenance)
        new_prompt = _render_prompt(new_identity, new_identity.active_traits, with_provenance)
        if old_prompt != new_prompt:
            break
    lines = unified_diff(
        old_prompt.split("\n"),
        new_prompt.split("\n"),
        fromfile=f"version {old} (level {old_identity.level})",
        tofile=f"version {new} (level {new_identity.level})",
        lineterm="",
    )
    return "\n".join(lines)


def _render_prompt(identity: Identity, traits: Sequence[TraitState], with_provenance: bool) -> str:
    if with_provenance:
        lines = [f"{trait.principle} (Evidence: {trait.provenance})" for trait in traits]
    else:
        lines = [trait.principle for trait in traits]
    return render_identity(identity.name, identity.description, identity.essence, lines)
