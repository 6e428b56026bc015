"""The links between beads' issues: which wait for which, and which belong to which."""

from collections import defaultdict
from collections.abc import Iterator

from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob, Remark
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._formats.draft import SOMEDAY, DraftLink
from ghostpaw_questlog._formats.json_entries import JsonEntry


class IssueGraph:
    """Every dictionary here is by an issue's key."""

    def __init__(self, job: ImportJob, issues: dict[str, JsonEntry]) -> None:
        self.issues = issues
        self.blockers: dict[str, list[DraftLink]] = defaultdict(list)
        self.parents: dict[str, str] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        self.unmapped: dict[str, list[Remark]] = defaultdict(list)
        # Pairs of an issue and a link to the issue whose children it waits for.
        self._waits_for_children: list[tuple[str, DraftLink]] = []

        for key, issue in issues.items():
            with job.at_line(issue.line):
                for dependency in issue.entries("dependencies"):
                    self._read_dependency(key, dependency)
        self._break_parent_cycles()
        for key, parent in self.parents.items():
            self.children[parent].append(key)
        self._block_by_awaited_children()
        self.blocking_keys = {link.key for links in self.blockers.values() for link in links}
        self.inherited_blockers = self._find_inherited_blockers()

    def is_open(self, key: str) -> bool:
        return key in self.issues and self.issues[key].word("status") not in ("closed", "pinned")

    def deferred_until(self, key: str) -> int | None:
        """The latest deferral of an issue and of its open ancestors."""
        times = []
        for issue_key in (key, *self._open_ancestors(key)):
            issue = self.issues[issue_key]
            until = issue.time("defer_until")
            if until is None and issue.word("status") == "deferred":
                until = SOMEDAY
            if until:
                times.append(until)
        return max(times, default=None)

    def members_of_epic(self, epic: str) -> Iterator[str]:
        """The quests under an epic, also those in nested epics, unless they wait for it."""
        queue = list(self.children.get(epic, ()))
        for key in queue:
            issue = self.issues[key]
            waits_for_epic = any(link.key == epic for link in self.blockers.get(key, ()))
            if issue.word("issue_type") == "epic" and key not in self.blocking_keys:
                queue += self.children.get(key, ())
            elif not self._is_pinned(key) and not waits_for_epic:
                yield key

    def _is_pinned(self, key: str) -> bool:
        return key in self.issues and self.issues[key].word("status") == "pinned"

    def _open_ancestors(self, key: str) -> Iterator[str]:
        ancestor = self.parents.get(key, "")
        while ancestor in self.issues:
            if self.is_open(ancestor):
                yield ancestor
            ancestor = self.parents.get(ancestor, "")

    def _descendants(self, parent: str) -> list[str]:
        descendants = list(self.children[parent])
        for key in descendants:
            descendants += self.children.get(key, ())
        return descendants

    def _read_dependency(self, listed_under: str, dependency: JsonEntry) -> None:
        key = dependency.text("issue_id")
        if key is None or key not in self.issues:
            key = listed_under
        link = DraftLink(dependency.line, dependency.required_text("depends_on_id"))
        kind = dependency.word("type") or "blocks"
        if kind in ("blocks", "conditional_blocks"):
            if self._is_pinned(link.key):
                self._cannot_map(key, "A link to a pinned issue, which blocks nothing.")
                return
            self.blockers[key].append(link)
            if kind == "conditional_blocks":
                self._cannot_map(key, "The condition of a link: the quest waits for any finish.")
        elif kind == "waits_for":
            self._waits_for_children.append((key, link))
        elif kind == "parent_child":
            first_parent = self.parents.setdefault(key, link.key)
            if first_parent != link.key:
                self._cannot_map(key, "A second parent.")
        else:
            type_name = clip(dependency.required_text("type"), 60)
            self._cannot_map(key, f"A link of the type {type_name!r}.")

    def _break_parent_cycles(self) -> None:
        links = {key: [parent] for key, parent in self.parents.items()}
        for key, _, _ in list(find_cycle_links(links)):
            del self.parents[key]
            self._cannot_map(key, "A parent that closes a cycle.")

    def _block_by_awaited_children(self) -> None:
        for key, link in self._waits_for_children:
            for child in self.children.get(link.key, ()):
                if child != key and self.is_open(child):
                    self.blockers[key].append(DraftLink(link.line, child))

    def _find_inherited_blockers(self) -> dict[str, list[DraftLink]]:
        """In beads, what blocks a parent from outside also blocks everything under it."""
        inherited: dict[str, list[DraftLink]] = defaultdict(list)
        for parent in self.children:
            if not self.blockers.get(parent):
                continue
            descendants = self._descendants(parent)
            family = {parent, *descendants}
            outside_blockers = [
                link
                for link in self.blockers[parent]
                if link.key not in family and self.is_open(link.key)
            ]
            for key in descendants:
                inherited[key] += outside_blockers
        return inherited

    def _cannot_map(self, key: str, what: str) -> None:
        self.unmapped[key].append(Remark(self.issues[key].line, what))
