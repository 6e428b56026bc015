from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.web import Site
from tests.core.notebook import PRODUCT, add_note, notes_page


def fill_demo(db, now):
    for number in range(1, 31):
        add_note(db, f"Example {number}")


site = Site(PRODUCT, Path(__file__).parent, {"Notes": "/"}, fill_demo)


@site.page("/", "notes.html")
def notes(visit):
    return {"notes": notes_page(visit.db, **visit.window()), "draft": visit.typed.get("note.title")}


@site.page("/notes/{note_id:int}", "note.html")
def note(visit, note_id):
    sql = "SELECT *, name AS tag FROM notebook_notes LEFT JOIN notebook_tags ON note_id = id"
    rows = storage.fetch_rows(visit.db, f"{sql} WHERE id = ?", (note_id,))
    if not rows:
        raise NotFoundError(f"There is no note {note_id}.")
    if rows[0]["title"] == "Crash":
        raise ZeroDivisionError("a bug in a view")
    return {"note": rows[0]}
