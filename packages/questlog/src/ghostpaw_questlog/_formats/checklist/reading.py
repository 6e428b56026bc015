"""A Markdown checklist: each box is a quest, and the heading above it is its questline."""

import re

from ghostpaw_core import limits
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.markdown import Block, blocks
from ghostpaw_questlog._formats.checklist import BOXES
from ghostpaw_questlog._formats.checklist.marks import read_marks
from ghostpaw_questlog._formats.draft import Draft, Keys, Link, digest
from ghostpaw_questlog._formats.saving import save
from ghostpaw_questlog._records.tables import QUESTLINES, QUESTS

_BOX = re.compile(
    r"(?:(?:[-*+•]|\d+[.)])\s*)?(\[\s*[xX✓✔/-]?\s*\](?!\()|[☐☑☒]\ufe0f?)\s*(.*)",
)
_STATES = {box.strip(): state for state, box in BOXES.items()} | {"☐": "open"}
_OUTCOMES = {"done": "Ticked in the checklist.", "abandoned": "Cancelled in the checklist."}
_LABELLED = re.compile(r"(Objective|Outcome|Note): (.+)", re.DOTALL)
# Headings that say what the file is, or how far its items are.
_NO_AIM = re.compile(
    r"\W*(my )?(to[ -]?dos?( list)?|tasks?( list)?|checklist|questlog|inbox|backlog|open|doing"
    r"|in progress|done|completed)\W*",
    re.IGNORECASE,
)


def load(job: ImportJob) -> None:
    checklist = _Checklist(job)
    for block in job.track("Reading", blocks(job.source.text)):
        with job.at(block.line):
            checklist.read(block)
    if not checklist.quests:
        raise limits.invalid(job.source.name, "has no checklist items, such as `- [ ] Buy milk`")
    checklist.place_other_text()
    save(job, [*checklist.questlines.values(), *checklist.quests])


class _Checklist:
    def __init__(self, job: ImportJob) -> None:
        self._job, self._keys = job, Keys()
        self._typed = job.source.text.split("\n")
        self.quests: list[Draft] = []
        self.questlines: dict[str, Draft] = {}
        # By the line of the list item that holds the quest.
        self._owners: dict[int, Draft] = {}
        self._other: list[Block] = []
        self._groups: set[int] = set()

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

    def place_other_text(self) -> None:
        """A paragraph under a questline's heading describes it."""
        for block in self._other:
            line = self.questlines.get((_aim(block) or "").casefold())
            if line and block.kind == "paragraph":
                line.add_text(block.text)
            elif block.line not in self._groups:
                self._job.cannot_map(block.line, "Text that is no checklist item.")

    def _quest(self, block: Block, line: int, box: str, text: str, above: Draft | None) -> Draft:
        state = _STATES.get(box.strip("[]\ufe0f").strip(), "done")
        draft = Draft(QUESTS, line, "", {"state": state, "outcome": _OUTCOMES.get(state)})
        with self._job.at(line):
            read_marks(draft, one_line(text), self._typed[line - 1], self._job.now)
        draft.questline = above.questline if above else self._questline(block)
        identity = (draft.questline, draft.columns["title"], draft.columns.get("due_at"))
        draft.key, draft.by_title = self._keys.of(*identity), True
        if above and state != "abandoned":
            above.after.append(Link(line, draft.key))
        self.quests.append(draft)
        return draft

    def _questline(self, block: Block) -> str | None:
        """An item without a box groups the boxes under it, as a heading does."""
        if block.parent:
            self._groups.add(block.parent.line)
        title = one_line(block.parent.text).rstrip(":") if block.parent else _aim(block)
        if not title:
            return None
        name = title.casefold()
        new = Draft(QUESTLINES, block.line, digest(name), {"title": title}, by_title=True)
        return self.questlines.setdefault(name, new).key

    def _owner(self, block: Block) -> Draft | None:
        parent = block.parent
        while parent and parent.line not in self._owners:
            parent = parent.parent
        return self._owners[parent.line] if parent else None


def _entries(block: Block) -> list[tuple[int, str]]:
    """A block's text, cut where a line begins with a box that Markdown took for running text."""
    if block.kind not in ("item", "paragraph"):
        return [(block.line, block.text)]
    entries: list[tuple[int, str]] = []
    for line, text in enumerate(block.text.split("\n"), block.line):
        if entries and not _BOX.match(text):
            entries[-1] = entries[-1][0], f"{entries[-1][1]} {text}"
        else:
            entries.append((line, text))
    return entries


def _aim(block: Block) -> str | None:
    aims = (one_line(one) for one in reversed(block.headings) if not _NO_AIM.fullmatch(one))
    return next(aims, None)


def _add_detail(quest: Draft, text: str) -> None:
    label, said = found.groups() if (found := _LABELLED.fullmatch(text)) else ("Note", text)
    if label == "Objective":
        quest.add_text(said)
    elif label == "Outcome" and quest.columns["outcome"]:
        quest.columns["outcome"] = said
    else:
        quest.add_note(said if label == "Note" else text)
