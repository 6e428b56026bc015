"""A Markdown checklist: each box is a quest, and the heading above it is its questline."""

import re
from collections import defaultdict
from functools import cache

from ghostpaw_core import limits
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.markdown import Block, parse_blocks
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._formats.checklist import BOXES
from ghostpaw_questlog._formats.checklist.items import (
    begins_off_its_rule,
    quest_draft,
    repeatable_draft,
)
from ghostpaw_questlog._formats.checklist.marks import read_marks
from ghostpaw_questlog._formats.draft import (
    RESOLVED_STATES,
    DraftLink,
    KeyMaker,
    RecordDraft,
    content_key,
)
from ghostpaw_questlog._formats.saving import save_drafts

_BOX = re.compile(
    r"(?:(?:[-*+•]|\d+[.)])\s*)?(\[\s*+[xX✓✔/-]?\s*+\](?!\()|[☐☑☒]\ufe0f?)\s*(.*)",
)
_STATES = {box.strip(): state for state, box in BOXES.items()} | {"☐": "open"}
_MOST_OF_ONE_ID = 20
_LABELLED = re.compile(r"(Objective|Outcome|Note): (.+)", re.DOTALL)
# Headings that say what the file is, or how far its items are.
_NO_AIM = re.compile(
    r"\W*(my )?(to[ -]?dos?( list)?|tasks?( list)?|checklist|questlog|inbox|backlog|open|doing"
    r"|in progress|done|completed)\W*",
    re.IGNORECASE,
)


def load(job: ImportJob) -> None:
    checklist = _Checklist(job)
    for block in job.track("Reading", parse_blocks(job.source.text)):
        with job.at(block.line):
            checklist.read(block)
    if not checklist.quests:
        raise limits.invalid(job.source.name, "has no checklist items, such as `- [ ] Buy milk`")
    checklist.link_by_ids()
    checklist.place_other_text()
    drafts = [*checklist.questlines.values(), *checklist.quests]
    save_drafts(job, drafts)


class _Checklist:
    def __init__(self, job: ImportJob) -> None:
        self._job, self._keys = job, KeyMaker()
        self._typed = job.source.text.split("\n")
        self.quests: list[RecordDraft] = []
        self.questlines: dict[str, RecordDraft] = {}
        # By the line of the list item that holds the quest.
        self._owners: dict[int, RecordDraft] = {}
        self._other: list[Block] = []
        self._groups: set[int] = set()
        self._by_id: dict[str, list[RecordDraft]] = defaultdict(list)
        self._waiting: list[tuple[RecordDraft, str]] = []
        # Worked out once, as one long heading may stand over many items.
        self._aim = cache(_aim)
        self._line_under: dict[str, RecordDraft] = {}

    def read(self, block: Block) -> None:
        if block.kind == "heading":
            return
        above = self._owner(block)
        for line, text in _entries(block):
            if found := _BOX.fullmatch(text) if block.kind in ("item", "paragraph") else None:
                if found[2].strip():
                    self._owners[line] = self._quest(block, line, found[1], found[2], above)
                else:
                    self._job.skip(line, "A box without text.")
            elif above:
                _add_detail(above, text)
            else:
                self._other.append(block._replace(line=line, text=text))

    def link_by_ids(self) -> None:
        for draft, wanted in self._waiting:
            if wanted not in self._by_id:
                draft.cannot_map(f"A link to {clip(wanted, 60)!r}, which isn't in the file.")
            for prerequisite in self._by_id.get(wanted, [])[:_MOST_OF_ONE_ID]:
                _wait_for(draft, prerequisite, draft.line)

    def place_other_text(self) -> None:
        """A paragraph under a questline's heading describes it."""
        for block in self._other:
            line = self._line_under.get(self._aim(block.headings))
            if line and block.kind == "paragraph":
                line.add_text(block.text)
            elif block.line not in self._groups:
                self._job.cannot_map(block.line, "Text that is no checklist item.")

    def _quest(
        self, block: Block, line: int, box: str, text: str, above: RecordDraft | None
    ) -> RecordDraft:
        state = _STATES.get(box.strip("[]\ufe0f").strip(), "done")
        with self._job.at(line):
            title = limits.text(one_line(text), "The item", limits.LONG_TEXT)
            marks = read_marks(title, self._typed[line - 1], self._job.now)
            drafts = [quest_draft(line, state, marks)]
            # Obsidian leaves each finished turn of a duty behind, with its rhythm.
            if marks.rrule and state not in RESOLVED_STATES:
                duty = repeatable_draft(line, marks, marks.rrule, self._job.now)
                drafts = [*drafts, duty] if begins_off_its_rule(duty, marks) else [duty]
        for draft in drafts:
            draft.questline = above.questline if above else self._questline(block)
            draft.by_title = draft.table is QUESTS
            due = draft.columns.get("due_at") if draft.by_title else "recurs"
            draft.key = self._keys.from_content(draft.questline, marks.title, due)
        self.quests += drafts
        if above:
            _wait_for(above, drafts[0], line)
        if marks.id:
            self._by_id[marks.id].append(drafts[0])
        self._waiting += ((drafts[0], wanted) for wanted in marks.after)
        return drafts[-1]

    def _questline(self, block: Block) -> str | None:
        """An item without a box groups the boxes under it, as a heading does."""
        if block.parent:
            self._groups.add(block.parent.line)
        text = block.parent.text if block.parent else self._aim(block.headings)
        if text not in self._line_under:
            title = one_line(text).rstrip(":") if block.parent else text
            if not title:
                return None
            name = title.casefold()
            new = RecordDraft(
                QUESTLINES, block.line, content_key(name), {"title": title}, by_title=True
            )
            self._line_under[text] = self.questlines.setdefault(name, new)
        return self._line_under[text].key

    def _owner(self, block: Block) -> RecordDraft | None:
        parent = block.parent
        while parent and parent.line not in self._owners:
            parent = parent.parent
        return self._owners[parent.line] if parent else None


def _entries(block: Block) -> list[tuple[int, str]]:
    """A block's text, cut where a line begins with a box that Markdown took for running text."""
    if block.kind not in ("item", "paragraph"):
        return [(block.line, block.text)]
    entries: list[tuple[int, list[str]]] = []
    for line, text in enumerate(block.text.split("\n"), block.line):
        if not entries or _BOX.match(text):
            entries.append((line, []))
        entries[-1][1].append(text)
    return [(line, " ".join(parts)) for line, parts in entries]


def _aim(headings: tuple[str, ...]) -> str:
    return next((one_line(one) for one in reversed(headings) if not _NO_AIM.fullmatch(one)), "")


def _wait_for(draft: RecordDraft, prerequisite: RecordDraft, line: int) -> None:
    """What was cancelled blocks nothing in a checklist, but an abandoned quest would."""
    if draft.table is not QUESTS or prerequisite.table is not QUESTS:
        draft.cannot_map("A link to or from a recurring item.", line)
    elif prerequisite.columns["state"] != "abandoned":
        draft.after.append(DraftLink(line, prerequisite.key))


def _add_detail(quest: RecordDraft, text: str) -> None:
    label, said = found.groups() if (found := _LABELLED.fullmatch(text)) else ("Note", text)
    if label == "Objective":
        quest.add_text(said)
    elif label == "Outcome" and quest.columns.get("outcome"):
        quest.columns["outcome"] = said
    else:
        quest.add_note(said if label == "Note" else text)
