"""Moving codex's data in and out."""

from ghostpaw_codex.schema import SCHEMA
from ghostpaw_core.transfer import Transfer

TRANSFER = Transfer(schema=SCHEMA, tables=())

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
doctor = TRANSFER.doctor
