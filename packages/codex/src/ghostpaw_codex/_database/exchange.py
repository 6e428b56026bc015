"""Moving data in and out: import, export, backup and sync. Hooks do without it."""

from dataclasses import replace

from ghostpaw_codex._database import SCHEMA
from ghostpaw_codex._formats import mem0, pair_report, server_memory
from ghostpaw_codex._formats.markdown import reader as markdown_reader
from ghostpaw_codex._formats.markdown import writer as markdown_writer
from ghostpaw_codex._merging import integrity, rules
from ghostpaw_codex._schema import CUE_VECTORS, VECTORS
from ghostpaw_codex._schema.tables import SYNCED_TABLES, TABLES
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import MARKDOWN_BYTES, MARKDOWN_SUFFIXES

_RULE_FILE_ENDINGS = (".mdc", ".mdx", ".cursorrules", ".windsurfrules", ".clinerules")

TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "server-memory": Reader(server_memory.recognizes, server_memory.load),
        "mem0": Reader(mem0.recognizes, mem0.load),
        "markdown": Reader(
            markdown_reader.recognizes,
            markdown_reader.load,
            MARKDOWN_BYTES,
            updates=True,
            name_endings=(*MARKDOWN_SUFFIXES, *_RULE_FILE_ENDINGS),
            load_together=markdown_reader.load_together,
        ),
    },
    writers={"markdown": markdown_writer.write_markdown},
    vectors=(VECTORS, CUE_VECTORS),
    rebuild_derived=integrity.rebuild_derived_data,
    after_embedding=pair_report.compare_after_restore,
    make_rules=rules.CodexRules,
    find_violations=integrity.find_violations,
)

SYNC = Sync(replace(TRANSFER, tables=SYNCED_TABLES))

import_file = TRANSFER.import_file
import_files = TRANSFER.import_files
export = TRANSFER.export
backup = TRANSFER.backup
restore_backup = TRANSFER.restore_backup
doctor = TRANSFER.doctor
add_place = SYNC.add_place
drop_copy = SYNC.drop_copy
list_places = SYNC.list_places
remove_place = SYNC.remove_place
sync = SYNC.sync
