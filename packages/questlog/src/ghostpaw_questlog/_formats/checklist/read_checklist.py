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
from ghostpaw_questlog._formats.checklist.marks import Marks, read_marks
from ghostpaw_questlog._formats.draft import (
    RESOLVED_STATES,
    DraftLink,
    KeyMaker,
    RecordDraft,
    content_key,
)
from ghostpaw_questlog._formats.saving import save_drafts

# A box and its text, such as `- [x] Buy milk` or `☐ Buy milk`, but not the link `[x](url)`.
_BOX = re.compile(
    r"(?:(?:[-*+•]|\d+[.)])\s*)?(?P<box>\[\s*+[xX✓✔/-]?\s*+\](?!\()|[☐☑☒]\ufe0f?)\s*(?P<text>.*)",
)
_BLOCKS_WITH_BOXES = ("item", "paragraph")
# Any other sign in a box means done.
_STATES_BY_SIGN = {sign.strip(): state for state, sign in BOXES.items()} | {"☐": "open"}
_MOST_LINKS_PER_ID = 20
_LABELLED_DETAIL = re.compile(r"(Objective|Outcome|Note): (.+)", re.DOTALL)
# Headings such as "To do" or "Done", which name no questline.
_GENERIC_HEADING = re.compile(
    r"\W*(my )?(to[ -]?dos?( list)?|tasks?( list)?|checklist|questlog|inbox|backlog|open|doing"
    r"|in progress|done|completed)\W*",
    re.IGNORECASE,
)


def load(job: ImportJob) -> None:
    checklist = _Checklist(job)
    for block in job.with_progress("Reading", parse_blocks(job.source.text)):
        with job.at_line(block.line):
            checklist.read_block(block)
    if not checklist.items:
        raise limits.invalid_field(
            job.source.name, "has no checklist items, such as `- [ ] Buy milk`"
        )
    checklist.link_by_ids()
    checklist.place_other_text()
    save_drafts(job, [*checklist.questlines.values(), *checklist.items], has_lasting_ids=False)


class _Checklist:
    def __init__(self, job: ImportJob) -> None:
        self._job = job
        self._keys = KeyMaker()
        self._source_lines = job.source.text.split("\n")
        # The quests and repeatables.
        self.items: list[RecordDraft] = []
        self.questlines: dict[str, RecordDraft] = {}
        self._items_by_line: dict[int, RecordDraft] = {}
        self._items_by_id: dict[str, list[RecordDraft]] = defaultdict(list)
        self._awaited_ids: list[tuple[RecordDraft, str]] = []
        self._other_text: list[Block] = []
        # The lines of the list items that have no box, and group those under them.
        self._group_lines: set[int] = set()
        # Both save work, as one long heading may stand over many items.
        self._questline_heading = cache(_questline_heading)
        self._questlines_by_text: dict[str, RecordDraft] = {}

    def read_block(self, block: Block) -> None:
        if block.kind == "heading":
            return
        parent = self._find_parent_item(block)
        for line, text in _split_at_boxes(block):
            match = _BOX.fullmatch(text)
            if match and block.kind in _BLOCKS_WITH_BOXES:
                if match["text"].strip():
                    self._add_item(block, line, match, parent)
                else:
                    self._job.skip(line, "A box without text.")
            elif parent:
                _add_detail(parent, text)
            else:
                self._other_text.append(block._replace(line=line, text=text))

    def link_by_ids(self) -> None:
        for draft, item_id in self._awaited_ids:
            if item_id not in self._items_by_id:
                draft.cannot_map(f"A link to {clip(item_id, 60)!r}, which isn't in the file.")
                continue
            for prerequisite in self._items_by_id[item_id][:_MOST_LINKS_PER_ID]:
                _add_prerequisite(draft, prerequisite, draft.line)

    def place_other_text(self) -> None:
        """A paragraph under a questline's heading describes it. Other text is reported."""
        for block in self._other_text:
            questline = self._questlines_by_text.get(self._questline_heading(block.headings))
            if questline and block.kind == "paragraph":
                questline.add_text(block.text)
            elif block.line not in self._group_lines:
                self._job.cannot_map(block.line, "Text that is no checklist item.")

    def _add_item(
        self, block: Block, line: int, match: re.Match[str], parent: RecordDraft | None
    ) -> None:
        sign = match["box"].strip("[]\ufe0f").strip()
        with self._job.at_line(line):
            text = limits.text(one_line(match["text"]), "The item", limits.LONG_TEXT)
            marks = read_marks(text, self._source_lines[line - 1], self._job.now)
            drafts = self._drafts_of_item(line, _STATES_BY_SIGN.get(sign, "done"), marks)
        questline = parent.questline if parent else self._find_or_add_questline(block)
        for draft in drafts:
            draft.questline = questline
            if draft.table is QUESTS:
                draft.by_title = True
                due = draft.columns.get("due_at")
                draft.key = self._keys.from_content(questline, marks.title, due)
            else:
                draft.key = self._keys.from_content(questline, marks.title, "recurs")
        self.items += drafts

        # Of a quest and a repeatable, links go to the quest, and indented text to the repeatable.
        self._items_by_line[line] = drafts[-1]
        if parent:
            _add_prerequisite(parent, drafts[0], line)
        if marks.id:
            self._items_by_id[marks.id].append(drafts[0])
        for item_id in marks.after:
            self._awaited_ids.append((drafts[0], item_id))

    def _drafts_of_item(self, line: int, state: str, marks: Marks) -> list[RecordDraft]:
        quest = quest_draft(line, state, marks)
        # Obsidian leaves the rhythm on each finished occurrence, which doesn't recur itself.
        if not marks.rrule or state in RESOLVED_STATES:
            return [quest]
        repeatable = repeatable_draft(line, marks, marks.rrule, self._job.now)
        if begins_off_its_rule(repeatable, marks):
            return [quest, repeatable]
        return [repeatable]

    def _find_or_add_questline(self, block: Block) -> str | None:
        """The key of a block's questline: the item without a box above it, or else its heading."""
        if block.parent:
            self._group_lines.add(block.parent.line)
            text = block.parent.text
        else:
            text = self._questline_heading(block.headings)
        if text not in self._questlines_by_text:
            title = one_line(text).rstrip(":") if block.parent else text
            if not title:
                return None
            name = title.casefold()
            questline = RecordDraft(
                QUESTLINES, block.line, content_key(name), {"title": title}, by_title=True
            )
            self._questlines_by_text[text] = self.questlines.setdefault(name, questline)
        return self._questlines_by_text[text].key

    def _find_parent_item(self, block: Block) -> RecordDraft | None:
        ancestor = block.parent
        while ancestor:
            if ancestor.line in self._items_by_line:
                return self._items_by_line[ancestor.line]
            ancestor = ancestor.parent
        return None


def _split_at_boxes(block: Block) -> list[tuple[int, str]]:
    """A block's text, cut where a line begins with a box that Markdown took for running text."""
    if block.kind not in _BLOCKS_WITH_BOXES:
        return [(block.line, block.text)]
    pieces: list[tuple[int, list[str]]] = []
    for line, text in enumerate(block.text.split("\n"), block.line):
        if not pieces or _BOX.match(text):
            pieces.append((line, []))
        _, texts = pieces[-1]
        texts.append(text)
    return [(line, " ".join(texts)) for line, texts in pieces]


def _questline_heading(headings: tuple[str, ...]) -> str:
    """The innermost heading that isn't generic. Empty if there is none."""
    for heading in reversed(headings):
        if not _GENERIC_HEADING.fullmatch(heading):
            return one_line(heading)
    return ""


def _add_prerequisite(draft: RecordDraft, prerequisite: RecordDraft, line: int) -> None:
    """What was cancelled blocks nothing in a checklist, but an abandoned quest would."""
    if draft.table is not QUESTS or prerequisite.table is not QUESTS:
        draft.cannot_map("A link to or from a recurring item.", line)
    elif prerequisite.columns["state"] != "abandoned":
        draft.after.append(DraftLink(line, prerequisite.key))


def _add_detail(item: RecordDraft, text: str) -> None:
    """Text under an item is a note, unless its label makes it the objective or the outcome."""
    match = _LABELLED_DETAIL.fullmatch(text)
    if match is None:
        item.add_note(text)
        return
    label, detail = match.groups()
    if label == "Objective":
        item.add_text(detail)
    elif label == "Note":
        item.add_note(detail)
    elif item.columns.get("outcome"):
        item.columns["outcome"] = detail
    else:
        # Only a resolved quest can have an outcome.
        item.add_note(text)
