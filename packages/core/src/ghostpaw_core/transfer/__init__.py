"""Moving data in and out: import, export, backup and the check-up."""

from ghostpaw_core.merge.tables import TableSpec
from ghostpaw_core.transfer.checkup import Diagnosis
from ghostpaw_core.transfer.formats import Reader, Writer
from ghostpaw_core.transfer.import_job import Added, ImportJob, ImportReport, Progress, Remark
from ghostpaw_core.transfer.service import Transfer
from ghostpaw_core.transfer.source import Source

__all__ = [
    "Added",
    "Diagnosis",
    "ImportJob",
    "ImportReport",
    "Progress",
    "Reader",
    "Remark",
    "Source",
    "TableSpec",
    "Transfer",
    "Writer",
]
