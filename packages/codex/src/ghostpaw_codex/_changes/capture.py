"""Remembering new beliefs."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts
from ghostpaw_codex._changes.drafts import BeliefDraft, Details, NewBelief, PreparedRow
from ghostpaw_codex._changes.write_result import Written, add_missing_files, compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim, get_beliefs
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.storage import atomic


def remember(
    db: sqlite3.Connection,
    claim: str,
    *,
    source: Source = "explicit",
    category: Category = "fact",
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    cues: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    now: datetime | None = None,
) -> Belief:
    """Store a belief, even if the same claim is held. Without a certainty, it has its source's.

    `cues` are up to 8 phrases for when it matters, such as "adding a dependency", and are searched
    with the claim. `files` are up to 20 paths in its project that it is about; a file that the
    provenance names counts too. The belief is flagged when one of them changes.

    Raises:
        InvalidInputError: A path leads out of the project.
    """
    given: dict[str, object] = {"claim": claim, "source": source, "category": category}
    given |= {"certainty": certainty, "provenance": provenance, "scope": scope}
    draft = drafts.check_draft(ProjectLookup(db), given | {"cues": cues, "files": files})
    return _store(db, [draft], clock.now(now))[0].belief


def remember_many(
    db: sqlite3.Connection,
    beliefs: Iterable[NewBelief],
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[Belief]:
    """Store up to 1,000 beliefs, all or none. `scope` is for the entries that name none.

    Raises:
        InvalidInputError: An entry is invalid. The message gives its position.
    """
    checked = drafts.check_batch(db, beliefs, {"scope": scope})
    return [written.belief for written in _store(db, checked, clock.now(now))]


def remember_and_compare(
    db: sqlite3.Connection,
    beliefs: str | Iterable[NewBelief],
    *,
    now: datetime | None = None,
    **defaults: Unpack[Details],
) -> list[Written]:
    """Store one claim or up to 1,000 entries, as `remember_belief` does, and say what is near each.

    A claim that is held already isn't stored again; its belief only gains the cues and files.

    Raises:
        InvalidInputError: An entry is invalid. The message gives its position.
    """
    if isinstance(beliefs, str):
        checked = [
            drafts.check_draft(
                ProjectLookup(db), drafts.drop_none_values(defaults) | {"claim": beliefs}
            )
        ]
    else:
        checked = drafts.check_batch(db, beliefs, defaults)
    written = _store(db, checked, clock.now(now), unless_held=True)
    return [add_missing_files(*pair) for pair in zip(written, checked, strict=True)]


def _store(
    db: sqlite3.Connection,
    checked: Sequence[BeliefDraft],
    now: datetime,
    *,
    unless_held: bool = False,
) -> list[Written]:
    """Store the drafts in one transaction, and then find what is near each."""
    embedder = get_embedder()
    vectors = VECTORS.embed(embedder, [draft.claim for draft in checked])
    insertions = [drafts.prepare_row(draft, now) for draft in checked]
    with atomic(db):
        fresh = _not_held(db, insertions) if unless_held else range(len(insertions))
        added = dict(
            zip(fresh, drafts.insert_beliefs(db, [insertions[at] for at in fresh]), strict=True)
        )
        VECTORS.save(db, embedder, {key: vectors[at] for at, key in added.items()})
        ids = [
            added.get(at) or find_id_by_claim(db, d.claim, d.scope) or 0
            for at, d in enumerate(checked)
        ]
        drafts.add_cues_and_ties(
            db, [(key, checked[at]) for at, key in enumerate(ids) if at not in added]
        )
        records = get_beliefs(db, ids, now)
    compared = compare_after_write(db, [records[key] for key in added.values()], now)
    new = dict(zip(added, compared, strict=True))
    return [new.get(at) or Written(records[key], new=False) for at, key in enumerate(ids)]


def _not_held(db: sqlite3.Connection, insertions: Sequence[PreparedRow]) -> list[int]:
    """The positions of the claims that neither the file nor an earlier entry holds."""
    fresh: dict[tuple[str, str | None], int] = {}
    for at, (draft, key, _) in enumerate(insertions):
        if (key, None) not in fresh and not find_id_by_claim(db, draft.claim, draft.scope):
            fresh.setdefault((key, draft.scope), at)
    return list(fresh.values())
