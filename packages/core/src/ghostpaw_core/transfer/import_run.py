"""Importing several files as one: all are parsed, and then all are written or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from ghostpaw_core.storage.copies import scratch_copy
from ghostpaw_core.transfer.formats import Reader
from ghostpaw_core.transfer.import_job import (
    ImportJob,
    ImportReport,
    PassedOver,
    import_transaction,
    refusing_new_secrets,
)


def parse_files(jobs: Sequence[ImportJob], readers: Mapping[str, Reader]) -> list[ImportJob]:
    """Returns the jobs, and after them those of the files that these have led to."""
    for name, reader in readers.items():
        jobs_of_format = [job for job in jobs if job.format == name]
        if jobs_of_format and reader.load_together:
            reader.load_together(jobs_of_format)
            continue
        for job in jobs_of_format:
            reader.load(job)
    return [*jobs, *(linked for job in jobs for linked in job.linked_jobs)]


def write_files(jobs: Sequence[ImportJob]) -> None:
    if len(jobs) == 1:
        jobs[0].run_queued_writes()
        return
    db = jobs[0].db
    dry_run = jobs[0].dry_run
    checked_jobs = [job for job in jobs if job.refuses_secrets]
    with ExitStack() as stack:
        if dry_run and not db.in_transaction:
            # A dry run may embed before it rolls back, which must lock no writer out.
            db = stack.enter_context(scratch_copy(db))
        for job in jobs:
            job.db = db
            job.shares_transaction = True
        stack.enter_context(import_transaction(db, dry_run, bool(checked_jobs)))
        for job in jobs:
            if not job.refuses_secrets:
                job.run_queued_writes()
        if checked_jobs:
            stack.enter_context(refusing_new_secrets(checked_jobs))
        for job in checked_jobs:
            job.run_queued_writes()


def combine_reports(jobs: Sequence[ImportJob], passed_over: Sequence[PassedOver]) -> ImportReport:
    by_file = {job.source.label: job.report() for job in jobs}
    reports = by_file.values()
    return ImportReport(
        format=", ".join(dict.fromkeys(job.format for job in jobs)),
        dry_run=jobs[0].dry_run,
        added=tuple(added for report in reports for added in report.added),
        skipped=tuple(remark for report in reports for remark in report.skipped),
        unmapped=tuple(remark for report in reports for remark in report.unmapped),
        warnings=tuple(remark for report in reports for remark in report.warnings),
        left=tuple(left for report in reports for left in report.left),
        updated=dict(sum((job.updated for job in jobs), Counter[str]())),
        by_file=by_file,
        passed_over=tuple(passed_over),
    )
