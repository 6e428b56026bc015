"""Moving data in and out: import, export, backup and sync. Hooks do without it."""

from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES
from ghostpaw_souls._database import SCHEMA
from ghostpaw_souls._evidence.readiness import weigh_all_anew
from ghostpaw_souls._formats import cards, markdown, merge_rules, writing
from ghostpaw_souls._formats.integrity import derive_name_keys, violations
from ghostpaw_souls._schema import SHARD_VECTORS
from ghostpaw_souls._schema.tables import TABLES


def _embedder() -> Embedder:
    from ghostpaw_souls._evidence.meaning import gist_embedder

    return gist_embedder()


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
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync
