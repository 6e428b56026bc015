"""A souls file as a whole: opening it, and moving its data in and out."""

import os
import sqlite3

from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.merge.tracking import tracking
from ghostpaw_core.project_catalogue import Catalogue
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import Schema, open_database
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_souls._evidence.readiness import weigh_all_anew
from ghostpaw_souls._formats import cards, markdown, merge_rules, npm, writing
from ghostpaw_souls._formats.integrity import derive_name_keys, violations
from ghostpaw_souls._schema import INDEXES, MIGRATIONS, SHARD_VECTORS
from ghostpaw_souls._schema.tables import TABLES


def _embedder() -> Embedder:
    from ghostpaw_souls._evidence.meaning import gist_embedder

    return gist_embedder()


_FITTINGS = (registry.following("souls_choices"), tracking(TABLES), settings.install)
SCHEMA = Schema("souls", MIGRATIONS, INDEXES, npm.PREDECESSOR, _FITTINGS)
_CHOSEN = """soul_id NOT NULL AND id = (SELECT id FROM souls_choices AS other
    WHERE other.scope IS souls_choices.scope ORDER BY created_at DESC, id DESC)"""
PROJECTS = Catalogue({"soul": f"souls_choices WHERE {_CHOSEN}"})
TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "character-card": Reader(cards.recognizes, cards.load),
        "markdown": Reader(markdown.recognizes, markdown.load, MARKDOWN_BYTES),
    },
    writers={"markdown": writing.prompt, "subagent": writing.subagent},
    vectors=(SHARD_VECTORS,),
    embedder=_embedder,
    derive=derive_name_keys,
    finish=lambda db, progress: weigh_all_anew(db),
    rules=merge_rules.SoulsRules,
    project_records=merge_rules.project_records,
    violations=violations,
)

SYNC = Sync(TRANSFER, named_kind="soul")

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
list_projects = PROJECTS.list_projects
rename_project = PROJECTS.rename_project
merge_projects = PROJECTS.merge_projects
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync


def init_souls_tables(db: sqlite3.Connection) -> None:
    """Create or migrate the tables on your own connection. It is safe to call again."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `GHOSTPAW_SOULS_DB`, else `~/.ghostpaw/souls.db`, ready to use."""
    return open_database(SCHEMA, path)
