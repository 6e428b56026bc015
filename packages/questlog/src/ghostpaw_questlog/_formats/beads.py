"""What beads' `bd export` writes. An issue that isn't ready there isn't available here."""

from collections.abc import Iterator

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._formats.beads_graph import IssueGraph
from ghostpaw_questlog._formats.draft import (
    SOMEDAY,
    Columns,
    DraftLink,
    RecordDraft,
    join_paragraphs,
)
from ghostpaw_questlog._formats.json_entries import JsonEntry, latest_entries_by_id, read_entries
from ghostpaw_questlog._formats.saving import save_drafts

_STATES = {
    "": "open",
    "open": "open",
    "in_progress": "in_progress",
    "hooked": "in_progress",
    "closed": "done",
}
_DELETED_STATUSES = ("tombstone", "deleted")
# Issues with these flags are not for picking up.
_SET_ASIDE_FLAGS = ("pinned", "is_template", "ephemeral")
# Nor are those of these types, which beads keeps for its own workflows.
_WORKFLOW_TYPES = ("gate", "molecule", "merge_request", "message", "agent", "role", "rig")
_SECTION_LABELS = {
    "description": "",
    "design": "Design:\n",
    "acceptance_criteria": "Accepted when:\n",
}
_PRIORITIES = ("0", "1", "2", "3", "4")
# Any other field is reported as lost.
_COMMON_FIELDS = {
    *(
        "_type",
        "id",
        "title",
        *_SECTION_LABELS,
        "notes",
        "status",
        "priority",
        "issue_type",
        "comments",
    ),
    *("created_at", "updated_at", "started_at", "closed_at", "close_reason", "external_ref"),
    *("due_at", "defer_until", "dependencies", "content_hash", "source_repo", "compaction_level"),
    *("dependency_count", "dependent_count", "comment_count", *_SET_ASIDE_FLAGS),
}
_QUEST_FIELDS = {*_COMMON_FIELDS, "assignee", "estimated_minutes", "labels"}


def load(job: ImportJob) -> None:
    issues = latest_entries_by_id(
        job, _read_issues(job), id_field="id", title_field="title", time_field="updated_at"
    )
    for key, issue in list(issues.items()):
        if issue.word("status") in _DELETED_STATUSES:
            del issues[key]
            job.skip(issue.line, "Deleted in beads.")
    graph = IssueGraph(job, issues)
    now = clock.to_ms(job.now)
    drafts: list[RecordDraft] = []
    for key, issue in job.with_progress("Reading", issues.items()):
        with job.at_line(issue.line):
            drafts += _drafts_of_issue(key, graph, now)
        drafts[-1].unmapped += graph.unmapped[key]
    save_drafts(job, drafts)


def _read_issues(job: ImportJob) -> Iterator[JsonEntry]:
    for entry in read_entries(job, "issues"):
        with job.at_line(entry.line):
            kind = entry.word("_type")
            entry.word("status")  # Refuse a bad status here, where the error gets its line.
        if kind in ("", "issue"):
            yield entry
        else:
            problem = f"A record of the type {clip(kind, 60)!r}, which is no task."
            job.cannot_map(entry.line, problem)


def _drafts_of_issue(key: str, graph: IssueGraph, now: int) -> list[RecordDraft]:
    """An epic or a parent is a questline. An epic is a quest too only if an unlock needs that."""
    issue = graph.issues[key]
    is_epic = issue.word("issue_type") == "epic"
    has_children = bool(graph.children.get(key))
    blockers = graph.blockers.get(key, [])
    # An epic with children needs no quest for its blockers, as the children inherit them.
    needs_quest = key in graph.blocking_keys or (bool(blockers) and not has_children)
    if is_epic and not needs_quest:
        return [_draft_epic_without_quest(key, graph)]

    drafts = []
    own_questline = None
    if is_epic or has_children:
        drafts.append(_draft_questline(key, issue))
        own_questline = key
    quest = _draft_quest(key, issue)
    quest.questline = graph.parents.get(key, own_questline)
    quest.after = blockers + graph.inherited_blockers.get(key, [])
    if is_epic:
        quest.after += [DraftLink(issue.line, member) for member in graph.members_of_epic(key)]
    if quest.columns["state"] == "open":
        _defer_unless_ready(quest, graph)
        _drop_due_time_before_deferral(quest, now)
    return [*drafts, quest]


def _draft_epic_without_quest(key: str, graph: IssueGraph) -> RecordDraft:
    epic = graph.issues[key]
    questline = _draft_questline(key, epic)
    _add_notes(epic, questline)
    epic.report_unknown_fields(_COMMON_FIELDS, questline)
    if key in graph.parents:
        questline.cannot_map("The parent of an epic, as questlines don't nest.")
    for link in graph.blockers.get(key, []):
        if link.key not in graph.issues:
            questline.cannot_map(f"A link to {link.key!r:.60}, which isn't in the file.")
    return questline


def _draft_questline(key: str, issue: JsonEntry) -> RecordDraft:
    columns = _common_columns(issue)
    columns["description"] = _long_text(issue)
    columns["starts_at"] = issue.time("defer_until")
    draft = RecordDraft(QUESTLINES, issue.line, key, columns)
    if issue.word("status") == "closed":
        closed_at = issue.time("closed_at") or columns["updated_at"] or columns["created_at"]
        columns["archived_at"] = closed_at or None
        if reason := issue.text("close_reason"):
            draft.add_text(f"Closed: {reason}")
    return draft


def _draft_quest(key: str, issue: JsonEntry) -> RecordDraft:
    minutes = issue.integer("estimated_minutes")
    # It may be written as `1`, `P1` or `1.0`.
    priority = (issue.word("priority") or "2").lstrip("p").removesuffix(".0")
    columns = _common_columns(issue) | {
        "objective": _long_text(issue),
        "state": _STATES.get(issue.word("status"), "open"),
        "priority": int(limits.choice(priority, "priority", _PRIORITIES)),
        "assignee": issue.text("assignee"),
        "not_before_at": issue.time("defer_until"),
        "started_at": issue.time("started_at"),
        "resolved_at": issue.time("closed_at"),
        "outcome": issue.text("close_reason") or "Closed in beads.",
    }
    if minutes is not None:
        columns["estimate_seconds"] = minutes * 60
    tags = issue.names("labels")
    issue_type = issue.word("issue_type")
    if issue_type not in ("", "task"):
        tags.append(issue_type)
    draft = RecordDraft(QUESTS, issue.line, key, columns, tags)
    _add_notes(issue, draft)
    issue.report_unknown_fields(_QUEST_FIELDS, draft)
    return draft


def _common_columns(issue: JsonEntry) -> Columns:
    return {
        "title": issue.required_text("title"),
        "created_at": issue.time("created_at"),
        "updated_at": issue.time("updated_at"),
        "due_at": issue.time("due_at", end_of_day=True),
    }


def _long_text(issue: JsonEntry) -> str | None:
    sections = []
    for name, label in _SECTION_LABELS.items():
        if text := issue.text(name):
            sections.append(label + text)
    return join_paragraphs(*sections) or None


def _add_notes(issue: JsonEntry, draft: RecordDraft) -> None:
    for name, label in (("notes", ""), ("external_ref", "See also: ")):
        if text := issue.text(name):
            draft.add_note(label + text, at=issue.time("created_at"))
    for comment in issue.entries("comments"):
        if text := comment.text("text"):
            draft.add_note(text, comment.text("author"), comment.time("created_at"))


def _defer_unless_ready(quest: RecordDraft, graph: IssueGraph) -> None:
    """Only unlocks and deferrals make a quest unavailable, so other reasons become a deferral."""
    issue = graph.issues[quest.key]
    quest.columns["not_before_at"] = graph.deferred_until(quest.key)
    reasons = [name for name in _SET_ASIDE_FLAGS if issue.flag(name)]
    if not _expresses_status(quest, graph):
        reasons.append(issue.word("status"))
    issue_type = issue.word("issue_type")
    if reasons:
        cause = f"The status {clip(reasons[-1], 60)!r}"
    elif issue_type in _WORKFLOW_TYPES:
        cause = f"The type {issue_type!r}"
    else:
        return
    quest.columns["not_before_at"] = SOMEDAY
    quest.tags += reasons
    quest.cannot_map(f"{cause}: the quest has that as a tag, and is deferred until 2999.")


def _expresses_status(quest: RecordDraft, graph: IssueGraph) -> bool:
    """Whether the quest's state, unlocks or deferral already say what its issue's status does."""
    issue = graph.issues[quest.key]
    status = issue.word("status")
    if status == "blocked":
        return any(graph.is_open(link.key) for link in quest.after)
    if status == "deferred":
        return "defer_until" in issue
    return status in _STATES


def _drop_due_time_before_deferral(quest: RecordDraft, now: int) -> None:
    until = quest.columns["not_before_at"]
    due = quest.columns["due_at"]
    if until and due and until > max(due, now):
        del quest.columns["due_at"]
        quest.cannot_map("A due time before the deferral ends, which is kept as a note.")
        quest.add_note(f"Due in beads: {clock.iso(clock.from_ms(due))}")
