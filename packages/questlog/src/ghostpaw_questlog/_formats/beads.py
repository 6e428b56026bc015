"""What beads' `bd export` writes. An issue that isn't ready there isn't available here."""

from collections import defaultdict
from collections.abc import Iterator

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob, Remark
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._formats.draft import SOMEDAY, Columns, DraftLink, RecordDraft
from ghostpaw_questlog._formats.json_entries import JsonEntry, latest_entries_by_id, read_entries
from ghostpaw_questlog._formats.saving import save_drafts

_STATES = {
    **dict.fromkeys(("", "open"), "open"),
    **dict.fromkeys(("in_progress", "hooked"), "in_progress"),
    "closed": "done",
}
_DELETED = ("tombstone", "deleted")
# Issues with these flags are not for picking up.
_SET_ASIDE = ("pinned", "is_template", "ephemeral")
# Nor are those of these types, which beads keeps for its own workflows.
_NO_WORK = ("gate", "molecule", "merge_request", "message", "agent", "role", "rig")
_SECTIONS = {"description": "", "design": "Design:\n", "acceptance_criteria": "Accepted when:\n"}
_PRIORITIES = ("0", "1", "2", "3", "4")
_KNOWN = {
    *("_type", "id", "title", *_SECTIONS, "notes", "status", "priority", "issue_type", "comments"),
    *("created_at", "updated_at", "started_at", "closed_at", "close_reason", "external_ref"),
    *("due_at", "defer_until", "dependencies", "content_hash", "source_repo", "compaction_level"),
    *("dependency_count", "dependent_count", "comment_count", *_SET_ASIDE),
}
_KNOWN_OF_QUESTS = {*_KNOWN, "assignee", "estimated_minutes", "labels"}


def load(job: ImportJob) -> None:
    issues = latest_entries_by_id(
        job, _issues(job), id_field="id", title="title", changed="updated_at"
    )
    for key, issue in list(issues.items()):
        if issue.word("status") in _DELETED:
            job.skip(issues.pop(key).line, "Deleted in beads.")
    graph = _Graph(job, issues)
    drafts: list[RecordDraft] = []
    for key, issue in job.track("Reading", issues.items()):
        with job.at(issue.line):
            own = list(_drafts(key, issue, graph))
        own[-1].unmapped += graph.unmapped[key]
        drafts += own
    save_drafts(job, drafts)


def _issues(job: ImportJob) -> Iterator[JsonEntry]:
    for entry in read_entries(job, "issues"):
        with job.at(entry.line):
            kind, _ = entry.word("_type"), entry.word("status")
        if kind in ("", "issue"):
            yield entry
        else:
            job.cannot_map(
                entry.line, f"A record of the type {clip(kind, 60)!r}, which is no task."
            )


class _Graph:
    """Who waits for whom, and who belongs to whom."""

    def __init__(self, job: ImportJob, issues: dict[str, JsonEntry]) -> None:
        self.issues = issues
        self.blockers: dict[str, list[DraftLink]] = defaultdict(list)
        self.parents: dict[str, str] = {}
        self.unmapped: dict[str, list[Remark]] = defaultdict(list)
        self.now = clock.to_ms(job.now)
        self._gates: list[tuple[str, DraftLink]] = []
        for key, issue in issues.items():
            with job.at(issue.line):
                for dependency in issue.entries("dependencies"):
                    self._read(key, dependency)
        for key, _, _ in list(find_cycle_links({key: [one] for key, one in self.parents.items()})):
            del self.parents[key]
            self._drop(key, "A parent that closes a cycle.")
        self.children: dict[str, list[str]] = defaultdict(list)
        for key, parent in self.parents.items():
            self.children[parent].append(key)
        for key, gate in self._gates:
            awaited = (one for one in self.children.get(gate.key, ()) if one != key)
            self.blockers[key] += [
                DraftLink(gate.line, one) for one in awaited if self.is_open(one)
            ]
        self.blocking = {link.key for links in self.blockers.values() for link in links}
        self.inherited = self._inherited()

    def is_open(self, key: str) -> bool:
        return key in self.issues and self.issues[key].word("status") not in ("closed", "pinned")

    def deferral(self, key: str) -> int | None:
        """Until when an issue is deferred, by itself or by one that it stands under."""
        times = []
        for one in (key, *self._ancestors(key)):
            until = self.issues[one].time("defer_until")
            is_open_ended = self.issues[one].word("status") == "deferred" and until is None
            times.append(SOMEDAY if is_open_ended else until)
        return max(filter(None, times), default=None)

    def _ancestors(self, key: str) -> Iterator[str]:
        while (key := self.parents.get(key, "")) in self.issues:
            if self.is_open(key):
                yield key

    def _read(self, holder: str, dependency: JsonEntry) -> None:
        key, other = dependency.text("issue_id"), dependency.required("depends_on_id")
        key = key if key is not None and key in self.issues else holder
        kind = dependency.word("type") or "blocks"
        is_pinned = other in self.issues and self.issues[other].word("status") == "pinned"
        if kind in ("blocks", "conditional_blocks") and is_pinned:
            self._drop(key, "A link to a pinned issue, which blocks nothing.")
        elif kind in ("blocks", "conditional_blocks"):
            self.blockers[key].append(DraftLink(dependency.line, other))
            if kind == "conditional_blocks":
                self._drop(key, "The condition of a link: the quest waits for any finish.")
        elif kind == "waits_for":
            self._gates.append((key, DraftLink(dependency.line, other)))
        elif kind != "parent_child":
            self._drop(key, f"A link of the type {clip(dependency.required('type'), 60)!r}.")
        elif self.parents.setdefault(key, other) != other:
            self._drop(key, "A second parent.")

    def _drop(self, key: str, what: str) -> None:
        self.unmapped[key].append(Remark(self.issues[key].line, what))

    def _inherited(self) -> dict[str, list[DraftLink]]:
        """In beads, what blocks a parent from outside also blocks everything under it."""
        inherited: dict[str, list[DraftLink]] = defaultdict(list)
        for parent in filter(self.blockers.get, list(self.children)):
            under = list(self.children[parent])
            for key in under:
                under += self.children.get(key, ())
            family = {parent, *under}
            outside = [one for one in self.blockers[parent] if one.key not in family]
            for key in under:
                inherited[key] += [one for one in outside if self.is_open(one.key)]
        return inherited


def _drafts(key: str, issue: JsonEntry, graph: _Graph) -> Iterator[RecordDraft]:
    """An epic or a parent is a questline. An epic is a quest too only if an unlock needs that."""
    children, is_epic = graph.children.get(key, []), issue.word("issue_type") == "epic"
    after = graph.blockers.get(key, [])
    is_quest = not is_epic or key in graph.blocking or (after and not children)
    if is_epic or children:
        yield (questline := _questline(key, issue))
        if not is_quest:
            _add_notes(issue, questline)
            issue.report_others(_KNOWN, questline)
            if key in graph.parents:
                questline.cannot_map("The parent of an epic, as questlines don't nest.")
            for link in after:
                if link.key not in graph.issues:
                    questline.cannot_map(f"A link to {link.key!r:.60}, which isn't in the file.")
            return
    quest = _quest(key, issue)
    quest.questline = graph.parents.get(key, key if is_epic or children else None)
    quest.after = after + graph.inherited.get(key, [])
    if is_epic:
        quest.after += [DraftLink(issue.line, one) for one in _members(key, graph)]
    if quest.columns["state"] == "open":
        _hold_back(key, quest, graph)
    yield quest


def _members(epic: str, graph: _Graph) -> Iterator[str]:
    """The quests under an epic, also those in epics of their own, unless they wait for it."""
    pending = list(graph.children.get(epic, ()))
    for key in pending:
        if graph.issues[key].word("issue_type") == "epic" and key not in graph.blocking:
            pending += graph.children.get(key, ())
        elif graph.issues[key].word("status") == "pinned":
            continue
        elif all(link.key != epic for link in graph.blockers.get(key, ())):
            yield key


def _shared(issue: JsonEntry) -> Columns:
    return {
        "title": issue.required("title"),
        "created_at": issue.time("created_at"),
        "updated_at": issue.time("updated_at"),
        "due_at": issue.time("due_at", end_of_day=True),
    }


def _body(issue: JsonEntry) -> str | None:
    texts = (label + text for name, label in _SECTIONS.items() if (text := issue.text(name)))
    return "\n\n".join(texts) or None


def _questline(key: str, issue: JsonEntry) -> RecordDraft:
    columns = _shared(issue) | {"description": _body(issue), "starts_at": issue.time("defer_until")}
    draft = RecordDraft(QUESTLINES, issue.line, key, columns)
    if issue.word("status") == "closed":
        times = map(issue.time, ("closed_at", "updated_at", "created_at"))
        columns["archived_at"] = next(filter(None, times), None)
        if reason := issue.text("close_reason"):
            draft.add_text(f"Closed: {reason}")
    return draft


def _quest(key: str, issue: JsonEntry) -> RecordDraft:
    minutes, kind = issue.integer("estimated_minutes"), issue.word("issue_type")
    said = (issue.word("priority") or "2").lstrip("p").removesuffix(".0")
    columns = _shared(issue) | {
        "objective": _body(issue),
        "state": _STATES.get(issue.word("status"), "open"),
        "priority": int(limits.choice(said, "priority", _PRIORITIES)),
        "assignee": issue.text("assignee"),
        "estimate_seconds": minutes and minutes * 60,
        "not_before_at": issue.time("defer_until"),
        "started_at": issue.time("started_at"),
        "resolved_at": issue.time("closed_at"),
        "outcome": issue.text("close_reason") or "Closed in beads.",
    }
    tags = issue.names("labels") + [kind] * (kind not in ("", "task"))
    draft = RecordDraft(QUESTS, issue.line, key, columns, tags)
    _add_notes(issue, draft)
    issue.report_others(_KNOWN_OF_QUESTS, draft)
    return draft


def _add_notes(issue: JsonEntry, draft: RecordDraft) -> None:
    for name, label in (("notes", ""), ("external_ref", "See also: ")):
        if text := issue.text(name):
            draft.add_note(label + text, at=issue.time("created_at"))
    for comment in issue.entries("comments"):
        if text := comment.text("text"):
            draft.add_note(text, comment.text("author"), comment.time("created_at"))


def _hold_back(key: str, quest: RecordDraft, graph: _Graph) -> None:
    """Ours are blocked only by an unlock and deferred only until a time. So defer the others."""
    issue, until = graph.issues[key], graph.deferral(key)
    status = issue.word("status")
    explained = {
        "blocked": any(graph.is_open(link.key) for link in quest.after),
        "deferred": "defer_until" in issue,
    }
    reasons = [name for name in _SET_ASIDE if issue.flag(name)]
    reasons += [status] * (status not in _STATES and not explained.get(status))
    is_work = (kind := issue.word("issue_type")) not in _NO_WORK
    if reasons or not is_work:
        until = SOMEDAY
        quest.tags += reasons
        said = f"The status {clip(reasons[-1], 60)!r}" if reasons else f"The type {kind!r}"
        quest.cannot_map(f"{said}: the quest has that as a tag, and is deferred until 2999.")
    quest.columns["not_before_at"] = until
    due = quest.columns["due_at"]
    if until and due and until > max(due, graph.now):
        quest.cannot_map("A due time before the deferral ends, which is kept as a note.")
        quest.add_note(f"Due in beads: {clock.iso(clock.from_ms(quest.columns.pop('due_at')))}")
