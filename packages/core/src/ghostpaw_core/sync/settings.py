"""The places that a file syncs with, as the file stores them."""

import json
import os
import re
import sqlite3
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.projects import registry
from ghostpaw_core.settings import read_setting, read_switch
from ghostpaw_core.storage import atomic, execute, fetch_column, uncounted_changes
from ghostpaw_core.sync import known_copies
from ghostpaw_core.text import clip, format_count, one_line

# The code of the question before a copy joins a place, or sends a merged project there.
CONFIRMATION_REQUIRED = "confirmation_required"
_STALE_AFTER_DAYS = 3
_MAX_CAUSE_CHARS = 120
_MAX_AUTHOR_CHARS = 30
_NAMELESS_PREFIX = "copy"
_PLACES_TABLE = """CREATE TABLE IF NOT EXISTS ghostpaw_places (
        product TEXT, name TEXT, settings TEXT NOT NULL, PRIMARY KEY (product, name)
    )"""
# A place is stored as JSON, with its attributes' names as the keys, except for these.
_JSON_KEYS = {"file_identity": "home"}


@dataclass
class StoredPlace:
    """A place's settings, and how this copy stands with it."""

    product: str
    name: str
    via: str
    address: str
    author: str
    added_at: int
    # The plain forms of a git address, before and after git's `insteadOf`.
    spellings: list[str] = field(default_factory=list)
    # The folder that has a remote with the credentials for the address.
    repository: str | None = None
    # The plain form of the `url` of the remote that was given, which may push to another address.
    remote_url: str | None = None
    # What the place holds: one project, the records that have or had these names together with
    # that project's records about them, or with neither, everything.
    scope: str | None = None
    names: list[str] = field(default_factory=list)
    uids: list[int] = field(default_factory=list)
    auto: bool = False
    # What its user has confirmed: an address that is another project's, the hashes of other
    # origins, and the merges that made the project what it is.
    is_address_confirmed: bool = False
    joined_origins: list[str] = field(default_factory=list)
    merge_ids: list[str] = field(default_factory=list)
    # Why the last sync stopped for its user's confirmation. A merge is found anew each time.
    doubt: str | None = None
    # This copy's name at the place, and the database file that took this name.
    copy: str = ""
    file_identity: str = ""
    # The carrier's version of what this copy last published, and its digest. There is a second
    # digest while a new file is being written.
    version: str | None = None
    digests: list[str] = field(default_factory=list)
    published_origins: list[str] | None = None
    # The change serial at that time. While it is the file's, there is nothing to send.
    serial: int | None = None
    # The kind and id of each record that wasn't published, as it seems to hold a secret.
    held_back: list[tuple[str, int]] = field(default_factory=list)
    synced_at: int | None = None
    problem: str | None = None

    @property
    def key(self) -> known_copies.PlaceKey:
        return self.product, self.name

    @property
    def is_for_team(self) -> bool:
        return bool(self.scope or self.names)

    @property
    def lacks_project(self) -> bool:
        return bool(self.names) and not self.scope

    @property
    def coverage(self) -> str:
        """What it holds. These words are in each state file, and all copies must agree on them."""
        if self.names:
            return "named records"
        if self.scope:
            return "one project"
        return "everything"

    @property
    def chosen_name(self) -> str | None:
        """The author, if the user chose that name. It may be meant to hide who they are."""
        if self.author == _login_name():
            return None
        return self.author

    @property
    def copy_name_says_more_than_author(self) -> bool:
        prefix, _, _ = self.copy.rpartition("-")
        return prefix != _NAMELESS_PREFIX and prefix not in _slug(self.author)

    def take_new_copy_name(self, file_identity: str) -> None:
        """Become a new copy, which hasn't published anything."""
        prefix = _slug(self.author)[:_MAX_AUTHOR_CHARS].strip("-") or _NAMELESS_PREFIX
        self.copy = f"{prefix}-{os.urandom(4).hex()}"
        self.file_identity = file_identity
        self.version = None
        self.digests = []
        self.serial = None


def create_sync_tables(db: sqlite3.Connection) -> None:
    """A schema's post-migration step, which creates sync's tables."""
    execute(db, _PLACES_TABLE)
    execute(db, known_copies.COPIES_TABLE)
    # A team's place of 0.2.0, known by a setting that it lacks, didn't note the links that it had.
    # So its files are read again.
    sql = """UPDATE ghostpaw_copies SET version = NULL, hashes = x'' WHERE (product, place) IN (
        SELECT product, name FROM ghostpaw_places WHERE json_type(settings, '$.merge_ids') IS NULL
            AND json_extract(settings, '$.scope') NOT NULL)"""
    execute(db, sql)


def load_places(db: sqlite3.Connection, product: str) -> list[StoredPlace]:
    sql = "SELECT settings FROM ghostpaw_places WHERE product = ? ORDER BY name"
    return [_parse_place(text) for text in fetch_column(db, sql, (product,))]


def get_place(db: sqlite3.Connection, product: str, name: str) -> StoredPlace:
    places = {place.name: place for place in load_places(db, product)}
    if name not in places:
        message = limits.unknown_name("place", name, places).message
        raise NotFoundError(message, recovery="`sync status` lists the places.")
    return places[name]


def load_team_places(db: sqlite3.Connection) -> list[StoredPlace]:
    """Those of every product in the file. Don't save another's: it may have further settings."""
    texts = fetch_column(db, "SELECT settings FROM ghostpaw_places ORDER BY name")
    return [place for place in map(_parse_place, texts) if place.is_for_team]


def has_unconfirmed_merge(db: sqlite3.Connection, place: StoredPlace) -> bool:
    if place.scope is None:
        return False
    return not set(registry.merge_ids(db, place.scope)).issubset(place.merge_ids)


def accept_merges(db: sqlite3.Connection, place: StoredPlace) -> None:
    """Let the place have its project as that is now. This doesn't save the place."""
    if place.scope:
        place.merge_ids = registry.merge_ids(db, place.scope)


def pending_question(db: sqlite3.Connection, place: StoredPlace) -> str | None:
    """What the place's user must confirm before anything more is sent, if anything."""
    reasons = []
    if place.doubt:
        reasons.append(place.doubt)
    if has_unconfirmed_merge(db, place):
        reasons.append("Its project was merged with another, or got records that would go too.")
    if not reasons:
        return None
    way_out = f"Nothing is sent until the user confirms, with `sync {place.name} --confirm`."
    return " ".join([*reasons, way_out])


def describe_missing_project(place_name: str) -> str:
    return (
        f"The place {place_name} has no project, so no observations are synced. "
        "The user can repeat its `sync add` in the project's folder."
    )


def save_place(db: sqlite3.Connection, place: StoredPlace) -> None:
    data = {_JSON_KEYS.get(name, name): value for name, value in asdict(place).items()}
    sql = "INSERT OR REPLACE INTO ghostpaw_places VALUES (?, ?, ?)"
    with uncounted_changes(db), atomic(db):
        execute(db, sql, (*place.key, json.dumps(data)))


def delete_place(db: sqlite3.Connection, place: StoredPlace) -> None:
    with atomic(db):
        known_copies.forget_all_copies(db, place.key)
        execute(db, "DELETE FROM ghostpaw_places WHERE product = ? AND name = ?", place.key)


def syncs_automatically(place: StoredPlace) -> bool:
    """Whether the place was added with `--auto`, and the user's settings allow that now."""
    if place.via != "folder" and read_switch("offline", default=False):
        return False
    return place.auto and read_switch("auto_sync", default=True)


def default_author() -> str:
    return read_setting("author") or _login_name()


def _login_name() -> str:
    import getpass

    try:
        return f"{getpass.getuser()}@{_machine_name()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return _machine_name()


def describe_stale_places(db: sqlite3.Connection, product: str, now: datetime) -> str | None:
    """A line for the brief about places that wait for their user, fail, or skipped a copy."""
    waiting = []
    failing = []
    for place in load_places(db, product):
        if question := pending_question(db, place):
            waiting.append(f"Sync with {place.name} has stopped. {question}")
            continue
        if place.lacks_project:
            waiting.append(describe_missing_project(place.name))
        if sentence := _describe_long_failure(place, now) or _describe_skipped_copies(db, place):
            failing.append(sentence)
    if failing:
        failing.append("What others changed since is missing here.")
    return " ".join([*waiting, *failing]) or None


def _describe_long_failure(place: StoredPlace, now: datetime) -> str | None:
    since = place.synced_at or place.added_at
    days = (clock.to_ms(now) - since) // clock.DAY_MS
    if days < _STALE_AFTER_DAYS:
        return None
    if place.synced_at:
        sentence = f"Sync with {place.name} last worked {format_count(days, 'day')} ago"
    else:
        sentence = f"Sync with {place.name} has never worked"
    if place.problem:
        sentence += f" ({_shorten_cause(place.problem)})"
    return f"{sentence}."


def _describe_skipped_copies(db: sqlite3.Connection, place: StoredPlace) -> str | None:
    copies = known_copies.load_copies(db, place.key).values()
    problems = [copy.problem for copy in copies if copy.problem]
    if not problems:
        return None
    skipped = format_count(len(problems), "copy", "copies")
    return f"Sync with {place.name} skipped {skipped} ({_shorten_cause(one_line(problems[0]))})."


def _slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower())


def _shorten_cause(problem: str) -> str:
    return clip(problem.rstrip("."), _MAX_CAUSE_CHARS)


def _parse_place(text: str) -> StoredPlace:
    data = json.loads(text)
    for name, key in _JSON_KEYS.items():
        data[name] = data.pop(key)
    # Another product in this file may be newer, and have further settings.
    known_names = {attribute.name for attribute in fields(StoredPlace)}
    return StoredPlace(**{name: value for name, value in data.items() if name in known_names})


def _machine_name() -> str:
    import platform

    return platform.node().partition(".")[0]
