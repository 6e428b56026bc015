"""Moving data in and out: import, export, backup and sync. Hooks do without it."""

from ghostpaw_codex._database import SCHEMA
from ghostpaw_codex._formats import (
    intake,
    integrity,
    markdown,
    mem0,
    merge_rules,
    server_memory,
)
from ghostpaw_codex._schema import CUE_VECTORS, VECTORS
from ghostpaw_codex._schema.tables import TABLES
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES

TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "server-memory": Reader(server_memory.recognizes, server_memory.load),
        "mem0": Reader(mem0.recognizes, mem0.load),
        "markdown": Reader(markdown.recognizes, markdown.load, MARKDOWN_BYTES, updates=True),
    },
    writers={"markdown": markdown.write},
    vectors=(VECTORS, CUE_VECTORS),
    derive=integrity.derive,
    finish=intake.compare_queued,
    rules=merge_rules.CodexRules,
    violations=integrity.violations,
)

SYNC = Sync(TRANSFER)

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
