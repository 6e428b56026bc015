"""Moving questlog's data in and out."""

from ghostpaw_core.transfer import Transfer
from ghostpaw_questlog.schema import SCHEMA

TRANSFER = Transfer(schema=SCHEMA, tables=())

import_file = TRANSFER.import_file
export = TRANSFER.export
backup = TRANSFER.backup
doctor = TRANSFER.doctor
