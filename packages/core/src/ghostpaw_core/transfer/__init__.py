"""Moving data in and out: import, export, backup and the check-up."""

from ghostpaw_core.merge.tables import Table
from ghostpaw_core.transfer.checkup import Diagnosis
from ghostpaw_core.transfer.report import Added, ImportJob, ImportReport, Progress, Remark
from ghostpaw_core.transfer.source import Source
from ghostpaw_core.transfer.transfer import Reader, Transfer, Writer

__all__ = [
    "Added",
    "Diagnosis",
    "ImportJob",
    "ImportReport",
    "Progress",
    "Reader",
    "Remark",
    "Source",
    "Table",
    "Transfer",
    "Writer",
]
