"""Moving data in and out: import, export, backup and sync. Hooks never import this."""

from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.transfer import Reader, Transfer
from ghostpaw_core.transfer.source import JSON_SUFFIXES, MARKDOWN_BYTES, MARKDOWN_SUFFIXES
from ghostpaw_souls._database import SCHEMA
from ghostpaw_souls._formats import cards, markdown, prompt_export
from ghostpaw_souls._merging import rules
from ghostpaw_souls._merging.integrity import derive_name_keys, find_violations
from ghostpaw_souls._schema import SHARD_VECTORS
from ghostpaw_souls._schema.tables import TABLES


def _load_embedder() -> Embedder:
    from ghostpaw_souls._entities.themes.vectors import get_subject_embedder

    return get_subject_embedder()


TRANSFER = Transfer(
    schema=SCHEMA,
    tables=TABLES,
    readers={
        "character-card": Reader(
            cards.recognizes,
            cards.load,
            name_endings=(*JSON_SUFFIXES, ".png"),
            is_wanted_from_folder=cards.holds_card,
        ),
        "markdown": Reader(
            markdown.recognizes,
            markdown.load,
            MARKDOWN_BYTES,
            name_endings=MARKDOWN_SUFFIXES,
            is_wanted_from_folder=markdown.may_be_prompt,
        ),
    },
    writers={"markdown": prompt_export.write_prompt, "subagent": prompt_export.write_subagent},
    vectors=(SHARD_VECTORS,),
    embedder=_load_embedder,
    rebuild_derived=derive_name_keys,
    make_rules=rules.SoulsRules,
    project_records=rules.project_records,
    find_violations=find_violations,
)

SYNC = Sync(TRANSFER, named_kind="soul")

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
