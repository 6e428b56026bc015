"""The smallest product that uses all of core, so that core is tested without the real ones."""

import time
from pathlib import Path
from typing import Annotated, Literal, Required, TypedDict

from ghostpaw_core import brief, clock, limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.merge.triggers import tracking_triggers
from ghostpaw_core.messages import for_programs, join
from ghostpaw_core.product.declaration import Product, Ui
from ghostpaw_core.product.workflows import Workflows
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.tools import (
    PAGE_SIZE,
    UNLISTED,
    Between,
    Cursor,
    Id,
    Instant,
    Limit,
    LongText,
    Scope,
    Title,
    Tool,
    When,
    erasure_warnings,
    list_reply,
    ref,
    success,
)
from ghostpaw_core.transfer import Reader, TableSpec, Transfer

INDEX = storage.FullText("notebook_notes", ("title",))
TABLES = [
    TableSpec("note", "notebook_notes", ("title",), identity_columns=("title",)),
    TableSpec("tag", "notebook_tags"),
]
SCHEMA = storage.Schema(
    "notebook",
    [
        f"""CREATE TABLE notebook_notes (
            id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, due_at INTEGER, scope TEXT,
            terms TEXT NOT NULL DEFAULT '', next_id INTEGER REFERENCES notebook_notes (id));
        CREATE TABLE notebook_tags (
            note_id INTEGER REFERENCES notebook_notes (id), name TEXT, PRIMARY KEY (note_id, name));
        {INDEX.ddl}"""
    ],
    indexes=[INDEX],
    post_migration_steps=[registry.scope_triggers("notebook_notes"), tracking_triggers(TABLES)],
)


def add_note(db, title, due_at=None, scope=None):
    with storage.atomic(db):
        terms = storage.extra_terms(title)
        return storage.insert(
            db, "notebook_notes", title=title, due_at=due_at, scope=scope, terms=terms
        )


def matching(db, match):
    if not match:
        return []
    return storage.fetch_column(
        db, "SELECT title FROM notebook_notes_fts(?) ORDER BY rank", (match,)
    )


class Note(TypedDict, total=False):
    title: Required[LongText]
    due_at: When | None


edit_note = Tool(
    "edit_note",
    description="Change notes.",
    when_to_use="Use it to write.",
    when_not_to_use="Not for reading.",
    side_effects="destroys",
    selector="action",
)


@edit_note.action("add")
def add(db, now, *, note: Note, scope: Scope | None = None):
    due_at = None
    if note.get("due_at"):
        due_at = clock.to_ms(clock.end_of(note["due_at"]))
    note_id = add_note(db, note["title"], due_at, _project_for_writing(db, scope))
    return success(f"Added {note['title']}.", {"id": note_id}, entities=[ref("note", note_id)])


def _project_for_writing(db, name):
    """Outside `add`, whose field `scope` hides the module."""
    return scope.resolve_for_writing(db, name)


@edit_note.action("change")
def change(db, now, *, note_id: Id, title: Title | Keep = KEEP, tag: Title | Keep | None = KEEP):
    with storage.atomic(db):
        if title is not KEEP:
            db.execute("UPDATE notebook_notes SET title = ? WHERE id = ?", (title, note_id))
        if tag is not KEEP:
            db.execute("DELETE FROM notebook_tags WHERE note_id = ?", (note_id,))
            if tag:
                db.execute("INSERT INTO notebook_tags VALUES (?, ?)", (note_id, tag))
    return success(join(["Changed.", for_programs("Use list_notes to see it.")]))


@edit_note.action("erase")
def erase(db, now, *, note_id: Id):
    with storage.atomic(db):
        if not storage.execute(db, "DELETE FROM notebook_notes WHERE id = ?", (note_id,)).rowcount:
            raise NotFoundError(f"There is no note {note_id}.")
        storage.mark_erased(db, INDEX)
    return success("Erased.", warnings=erasure_warnings(db))


@edit_note.action("echo", "repeat")
def echo(
    db,
    now,
    *,
    action: Literal["echo", "repeat"],
    title: Title | None = None,
    due_at: Annotated[Instant | Keep | None, "null clears it"] = KEEP,
    priority: Annotated[int, Between(0, 4)] = 2,
    weight: float | None = None,
    force: bool = False,
    note_ids: list[Id] | None = None,
    notes: list[Note] | None = None,
    tag_names: list[Title] | None = None,
    colour: Literal["red", "green"] | None = None,
    seen_at: Annotated[Instant | None, UNLISTED] = None,
):
    arguments = dict(locals())
    del arguments["db"]
    if due_at is KEEP:
        del arguments["due_at"]
    elif due_at is None:
        arguments["due_at"] = "cleared"
    return success("Echo.", arguments)


@edit_note.action("misbehave")
def misbehave(db, now, *, seconds: float = 0, crash: bool = False):
    print("stray output")
    time.sleep(seconds)
    if crash:
        raise ZeroDivisionError("division by zero")
    return success("Done.", {"result": 1})


list_notes = Tool(
    "list_notes",
    description="List notes.",
    when_to_use="Use it to read.",
    when_not_to_use="Not for writing.",
    side_effects="none",
)


@list_notes.action()
def list_all(db, now, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0):
    return list_reply(
        "Notes.", notes_page(db, limit, cursor), lambda row: {"kind": "note", **dict(row)}
    )


def notes_page(db, limit, offset):
    source = f"notebook_notes WHERE {scope.visible_sql()}"
    params = {"scope": scope.resolve_for_reading(db, None)}
    return storage.fetch_page(
        db, "id, title", source, params, order_by="id", limit=limit, offset=offset
    )


def _brief(db, max_chars, caller):
    notes = notes_page(db, brief.lines_that_could_fit(max_chars), 0)
    section = brief.Section("Notes", [note["title"] for note in notes], notes.total)
    return brief.compose_brief(
        "Notebook", [section], max_chars, empty="No notes.", more="See list_notes."
    )


def _load_lines(job):
    with job.transaction():
        for line, title in enumerate(job.source.text.splitlines(), 1):
            with job.at_line(line):
                job.add(line, "note", add_note(job.db, limits.text(title, "title", limits.TITLE)))


TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={"lines": Reader(lambda source: source.suffix == ".txt", _load_lines)},
)

PRODUCT = Product(
    version="1.2.3",
    summary="A notebook.",
    when_to_use="Use it for notes.",
    instructions="Write things down.",
    schema=SCHEMA,
    tools=(edit_note, list_notes),
    workflows=Workflows(Path(__file__).with_name("skills")),
    exchange=__name__,
    ui=Ui("tests.core.notebook.web", 0),
    brief=_brief,
    projects=ProjectCatalogue({"note": "notebook_notes"}),
)
