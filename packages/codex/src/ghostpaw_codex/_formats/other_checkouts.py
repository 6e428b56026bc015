"""What an import must leave alone, because its checkout is behind the main one or beside it."""

import sqlite3
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from ghostpaw_codex._entities.statements.edits import pair_shorter_forms
from ghostpaw_codex._entities.statements.file_reading import read_statements
from ghostpaw_codex._entities.ties import file_history
from ghostpaw_codex._entities.ties.project_files import is_outside_project
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list, uids
from ghostpaw_core.text.secrets import mask_secrets

# The beliefs that ended because their line left the file, each with the event that says so.
_ENDED_BY_UPDATE = f"""SELECT claim_key, (SELECT max(id) FROM codex_events
        WHERE belief_id = b.id AND action IN ('corrected', 'forgotten')) AS event_id
    FROM codex_beliefs b JOIN codex_ties ON belief_id = b.id
    WHERE claim_key {in_json_list()} AND scope IS ? AND ended_at IS NOT NULL
        AND path = ? AND line IS NOT NULL AND marks IS NULL"""


class OtherCheckouts:
    """Asks git only where a line has left the file or come back. Do that before the transaction."""

    def __init__(
        self, db: sqlite3.Connection, scope: str | None, path: str, patterns: tuple[str, ...]
    ) -> None:
        self._db = db
        self._scope = scope
        self._path = path
        self._patterns = patterns
        self._checkout = None
        folder = scopes.working_folder(db, scope)
        if folder and not is_outside_project(path):
            self._checkout = checkout_of(folder)

    def select_kept(self, removed: Mapping[int, sqlite3.Row]) -> set[int]:
        """Of the beliefs whose lines this file lacks, those that aren't its to end.

        The main branch has their lines, or they are a teammate's that this checkout never had.
        """
        if not removed or not self._checkout:
            return set()
        kept_ids: set[int] = set()
        for text in self._main_versions:
            kept_ids |= self._select_present(removed, text)
        arrived_ids = uids.authors_of(self._db, "belief", removed).keys() - kept_ids
        if not arrived_ids or not self._own_versions:
            return kept_ids
        for text in self._own_versions:
            arrived_ids -= self._select_present(removed, text)
        return kept_ids | arrived_ids

    def select_outdated(self, claim_keys: Collection[str]) -> set[str]:
        """Of this file's lines, those that were dropped elsewhere, and were here all along."""
        if not self._checkout:
            return set()
        rows = fetch_rows(
            self._db, _ENDED_BY_UPDATE, (json_list(claim_keys), self._scope, self._path)
        )
        if not rows:
            return set()
        outdated_keys = set()
        if self._main_versions:
            branching = file_history.read_branching_version(self._checkout, self._path)
            inherited_keys = self._keys_of([branching]) - self._keys_of(self._main_versions)
            outdated_keys = inherited_keys & {row["claim_key"] for row in rows}
        arrived_events = uids.authors_of(self._db, "event", (row["event_id"] for row in rows))
        for key, event_id in rows:
            if event_id in arrived_events and self._has_never_left(key):
                outdated_keys.add(key)
        return outdated_keys

    @cached_property
    def _main_versions(self) -> list[str]:
        if not self._checkout:
            return []
        return file_history.read_main_versions(self._checkout, self._path)

    @cached_property
    def _own_versions(self) -> list[str]:
        if not self._checkout:
            return []
        return list(file_history.read_own_versions(self._checkout, self._path))

    def _has_never_left(self, key: str) -> bool:
        """Whether the line is in each of this checkout's commits since the first that had it."""
        is_in = [
            key in read_statements(text, self._path, self._patterns) for text in self._own_versions
        ]
        return any(is_in) and all(is_in[: sum(is_in)])

    def _keys_of(self, texts: Iterable[str]) -> set[str]:
        return {key for text in texts for key in read_statements(text, self._path, self._patterns)}

    def _select_present(self, beliefs: Mapping[int, sqlite3.Row], text: str) -> set[int]:
        """The ids of those whose lines the text has. A teammate's lack their secrets."""
        statements = read_statements(text, self._path, self._patterns)
        claims = dict(enumerate(statement.claim for statement in statements.values()))
        keys = {*statements, *(claim_key(mask_secrets(claim)) for claim in claims.values())}
        older_claims = {
            belief_id: belief["claim"]
            for belief_id, belief in beliefs.items()
            if belief["is_of_older_release"]
        }
        ids = {belief_id for belief_id, belief in beliefs.items() if belief["claim_key"] in keys}
        return ids | pair_shorter_forms(older_claims, claims).keys()
