"""The evidence report: what a soul's pending shards say about it, and what to do next.

Only the records are imported here, since building a report needs numpy.
"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_souls._views.report.evidence_report import EvidenceReport


def format_evidence(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    tags: Iterable[str] | None = None,
    query: str | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> EvidenceReport:
    """Weigh a soul's pending shards against its traits. The report's `markdown` is for reading.

    `tags` and `query` narrow the shards that are weighed. Readiness always counts all of them.
    A soul learns from every project, so the report weighs the shards of all. With a `scope`, or
    `GHOSTPAW_SCOPE`, it quotes only that project's and the global ones, and names no other project.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    from ghostpaw_souls._views.report.builder import build_report

    return build_report(db, soul_id, tags, query, scope, clock.now(now))
