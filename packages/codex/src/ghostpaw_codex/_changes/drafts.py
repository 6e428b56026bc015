"""Checking a caller's fields for a new belief, and inserting the resulting draft."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, NotRequired, TypedDict

from ghostpaw_codex._entities.beliefs import log, metrics
from ghostpaw_codex._entities.beliefs.belief import (
    PLAIN_FIELDS,
    SOURCES,
    Belief,
    Category,
    claim_key,
)
from ghostpaw_codex._entities.beliefs.cues import add_cues, check_cues
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.branches import clear_branches, record_branch
from ghostpaw_codex._entities.guards.writing import GuardDraft, add_guards, draft_guards
from ghostpaw_codex._entities.ties.new_ties import (
    ProjectLookup,
    ties_from_paths,
    ties_from_provenance,
)
from ghostpaw_codex._entities.ties.tie import Tie, add_ties
from ghostpaw_codex._schema.personal_files import names_personal_file
from ghostpaw_core import clock, limits
from ghostpaw_core.storage import execute, extra_terms


class _OptionalFields(TypedDict, total=False):
    """The fields that may be None wherever a belief is given."""

    certainty: float | None
    provenance: str | None
    scope: str | None
    cues: Sequence[str] | None
    files: Sequence[str] | None
    before: str | Sequence[str] | None
    strict: bool | None
    private: bool | None


class Details(_OptionalFields, total=False):
    """The arguments of `remember` besides the claim. None means that one isn't given."""

    source: Source | None
    category: Category | None


class NewBelief(_OptionalFields):
    """One entry of `remember_many`, with the arguments of `remember`."""

    claim: str
    source: NotRequired[Source]
    category: NotRequired[Category]


class BeliefDraft(NamedTuple):
    """A belief's checked values, before it has an id. Its times default to that of the write."""

    claim: str
    source: Source
    plain_values: Mapping[str, Any]
    certainty: float
    provenance: str | None
    scope: str | None
    cues: tuple[str, ...] = ()
    ties: tuple[Tie, ...] = ()
    guards: tuple[GuardDraft, ...] = ()
    evidence: int = 1
    created_at: datetime | None = None
    verified_at: datetime | None = None
    deferred_until: datetime | None = None
    pinned_at: datetime | None = None
    # None if the writer didn't say.
    private: bool | None = None

    @property
    def is_private(self) -> bool:
        if self.private is not None:
            return self.private
        category = self.plain_values["category"]
        return is_private_by_default(category, self.pinned_at is not None, self.provenance)


class PreparedRow(NamedTuple):
    """A draft with its row. Building the row is slow, so it is done before taking the lock."""

    draft: BeliefDraft
    claim_key: str
    row_json: str


_INPUT_FIELDS = ("claim", "source", "category", *_OptionalFields.__annotations__)
_COLUMNS = (
    "claim",
    "claim_key",
    "terms",
    "source",
    "certainty",
    "evidence",
    "provenance",
    "scope",
    "created_at",
    "verified_at",
    "deferred_until",
    "pinned_at",
    "private",
    *PLAIN_FIELDS,
)


def is_private_by_default(category: Category, pinned: bool, provenance: str | None) -> bool:
    return category == "preference" or pinned or names_personal_file(provenance)


def drop_none_values(details: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in details.items() if value is not None}


def check_batch(
    db: sqlite3.Connection, entries: Iterable[Mapping[str, object]], defaults: Mapping[str, object]
) -> list[BeliefDraft]:
    projects = ProjectLookup(db)
    drafts = []
    for index, entry in enumerate(limits.batch(entries, "beliefs")):
        if not isinstance(entry, Mapping):
            raise limits.invalid_field(f"beliefs[{index}]", "must be a mapping with a claim")
        fields = drop_none_values(defaults) | drop_none_values(entry)
        drafts.append(check_draft(projects, fields, f"beliefs[{index}]."))
    return drafts


def check_draft(
    projects: ProjectLookup, fields: Mapping[str, object], prefix: str = ""
) -> BeliefDraft:
    """Check the fields, resolve the scope, and tie the draft to the files that it names."""
    draft = check_fields(fields, prefix)
    scope = projects.stored_scope(draft.scope)
    file_ties = ties_from_paths(projects, draft.claim, scope, fields.get("files"), f"{prefix}files")
    provenance_ties = ties_from_provenance(projects, draft.claim, scope, draft.provenance)
    return draft._replace(scope=scope, ties=file_ties + provenance_ties)


def check_fields(fields: Mapping[str, object], prefix: str = "") -> BeliefDraft:
    """Check the fields without resolving the scope or files. Errors put `prefix` before a name."""
    for name in fields:
        if name not in _INPUT_FIELDS:
            raise limits.unknown_name("field", name, _INPUT_FIELDS)
    source = limits.choice(fields.get("source", "explicit"), f"{prefix}source", SOURCES)
    claim = limits.text(fields.get("claim"), f"{prefix}claim", limits.SENTENCE)
    plain_values = {}
    for name, field in PLAIN_FIELDS.items():
        plain_values[name] = field.check(fields.get(name, field.default), prefix + name)
    certainty = metrics.INITIAL_CERTAINTY[source]
    if fields.get("certainty") is not None:
        certainty = metrics.check_certainty(fields["certainty"], f"{prefix}certainty")
    private = fields.get("private")
    if not isinstance(private, bool | None):
        raise limits.invalid_field(f"{prefix}private", "must be true or false")
    return BeliefDraft(
        claim,
        source,
        plain_values,
        certainty,
        limits.optional_text(fields.get("provenance"), f"{prefix}provenance", limits.SENTENCE),
        limits.optional_text(fields.get("scope"), f"{prefix}scope", limits.SENTENCE),
        check_cues(fields.get("cues"), f"{prefix}cues"),
        guards=draft_guards(fields, prefix),
        private=private,
    )


def prepare_row(draft: BeliefDraft, now: datetime) -> PreparedRow:
    created_at = draft.created_at or draft.verified_at or now
    verified_at = max(created_at, draft.verified_at or created_at)
    key = claim_key(draft.claim)
    # In the order of `_COLUMNS`.
    row = (
        draft.claim,
        key,
        extra_terms(draft.claim),
        draft.source,
        draft.certainty,
        draft.evidence,
        draft.provenance,
        draft.scope,
        clock.to_ms(created_at),
        clock.to_ms(verified_at),
        clock.to_ms(draft.deferred_until),
        clock.to_ms(draft.pinned_at),
        draft.is_private,
        *draft.plain_values.values(),
    )
    return PreparedRow(draft, key, json.dumps(row, ensure_ascii=False))


def insert_beliefs(db: sqlite3.Connection, prepared: Sequence[PreparedRow]) -> range:
    """Insert beliefs and log them, within the caller's transaction. Returns their ids."""
    if not prepared:
        return range(0)
    # One statement for all rows, because the search index is flushed after every statement.
    values = ", ".join(f"json_extract(value, '$[{index}]')" for index in range(len(_COLUMNS)))
    sql = f"INSERT INTO codex_beliefs ({', '.join(_COLUMNS)}) SELECT {values} FROM json_each(?)"
    rows_json = "[" + ",".join(row.row_json for row in prepared) + "]"
    last_id = execute(db, sql, (rows_json,)).lastrowid or 0
    ids = range(last_id - len(prepared) + 1, last_id + 1)
    log.add_creation_events(db, ids.start)
    add_links(db, [(belief_id, row.draft) for belief_id, row in zip(ids, prepared, strict=True)])
    return ids


def insert_belief(db: sqlite3.Connection, draft: BeliefDraft, now: datetime) -> int:
    [belief_id] = insert_beliefs(db, [prepare_row(draft, now)])
    record_branches(db, [(belief_id, draft)], now)
    return belief_id


def record_repeat(db: sqlite3.Connection, held: Belief, draft: BeliefDraft, now: datetime) -> None:
    """A belief that is said again holds on the caller's branch; from the user, on all of them."""
    if draft.source == "explicit":
        clear_branches(db, [held.id])
    elif held.from_branch:
        record_branch(db, [held.id], held.scope, now)


def record_branches(
    db: sqlite3.Connection, drafts: Iterable[tuple[int, BeliefDraft]], now: datetime
) -> None:
    """Note the caller's branch for what an agent has found out. The user's word needs none."""
    ids_by_scope: dict[str | None, list[int]] = {}
    for belief_id, draft in drafts:
        if draft.source != "explicit":
            ids_by_scope.setdefault(draft.scope, []).append(belief_id)
    for scope, ids in ids_by_scope.items():
        record_branch(db, ids, scope, now)


def add_links(
    db: sqlite3.Connection, drafts: Sequence[tuple[int, BeliefDraft]], now: datetime | None = None
) -> None:
    """Give each belief the cues, ties and guards of a draft. A new belief needs no `now`."""
    guards = [(belief_id, guard) for belief_id, draft in drafts for guard in draft.guards]
    add_guards(db, guards, now)
    add_cues(db, ((belief_id, cue) for belief_id, draft in drafts for cue in draft.cues))
    add_ties(db, ((belief_id, tie) for belief_id, draft in drafts for tie in draft.ties))
