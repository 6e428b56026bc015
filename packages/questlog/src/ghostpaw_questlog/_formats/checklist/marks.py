"""The dates, priority, links and tags in a checklist item, in our spelling and in Obsidian's."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import one_line
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.times import When

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# Such as `2027-04-05T09:00Z`, `5.4.2027` or `April 5, 2027 at 9:00 am`. The year is needed, or the
# meaning would depend on the day on which the file is read.
_DATE = (
    r"\d{4}-\d\d-\d\dT[\d:+Z-]+|(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}})(?!\d)(?:,? (?:at )?\d\d?:\d\d(?: ?[ap]m)?)?"
)
_TIME_LABELS = {
    "due_at": r"@?\bdue|[📅📆🗓]",
    "scheduled_start_at": r"@?\bscheduled|[⏳⌛]",
    "not_before_at": r"@?\bwait|\bstart(?=::)|🛫",
    "resolved_at": r"@done|\b(?:completion|cancelled)(?=::)|[✅❌]",
    "created_at": r"\bcreated(?=::)|➕",
}
# A label and a date, such as `(due 2027-04-05)`, `@due(2027-04-05)` or `[due:: 2027-04-05]`.
_TIME_MARKS = {
    column: re.compile(
        rf"(?P<open>[(\[])?(?:{label})\ufe0f?:{{0,2}} ?(?P<inner>\()?(?P<date>{_DATE})"
        r"(?(inner)\))(?(open) ?[)\]])",
        re.IGNORECASE,
    )
    for column, label in _TIME_LABELS.items()
}
_PRIORITY_WORDS = {
    "highest": 0,
    "high": 1,
    "medium": 1,
    "normal": 2,
    "none": 2,
    "low": 3,
    "lowest": 4,
}
_PRIORITY_SIGNS = {"🔺": 0, "⏫": 1, "🔼": 1, "🔽": 3, "⏬": 4}
_PRIORITIES = _PRIORITY_WORDS | _PRIORITY_SIGNS | {str(level): level for level in range(5)}
# Such as `(priority 1)`, `[priority:: high]` or one of the signs.
_PRIORITY = re.compile(
    rf"[(\[]priority(?::: ?| )([0-4]|{'|'.join(_PRIORITY_WORDS)}) ?[)\]]"
    rf"|([{''.join(_PRIORITY_SIGNS)}])\ufe0f?",
    re.IGNORECASE | re.ASCII,
)
_TAG = re.compile(r"#[^\W\d][\w/-]*")
# Such as `\#home`.
_ESCAPED_TAG = re.compile(r"\\(#[\w/-]+)")
# Obsidian's anchor at the end of a line, such as ` ^a1b2`.
_BLOCK_ID = re.compile(r" \^[a-zA-Z0-9-]+$")
# What looks like a mark and wasn't read as one, such as `due: soon` or `[owner:: me]`.
_UNREAD_MARK = re.compile(
    r"\bdue:|[(@]due\b|[📅📆🗓🛫🔁🆔]|[(\[][\w -]{1,30}::|[⏳⌛➕]\ufe0f? ?(?:\d|today|tomorrow)",
    re.IGNORECASE,
)


def _field_pattern(sign: str, name: str, value: str) -> re.Pattern[str]:
    """A field of Obsidian Tasks: `SIGN value` or `[name:: value]`.

    A sign counts only if another mark or the end of the line follows its value.
    """
    then_a_mark = r"(?= ?(?:$|[#^(\[@🆔⛔🔁🏁]))"
    by_sign = rf"{sign}\ufe0f? ?({value}){then_a_mark}"
    by_name = rf"[(\[]{name}:: ?({value}) ?[)\]]"
    return re.compile(f"{by_sign}|{by_name}", re.IGNORECASE)


_ID = _field_pattern("🆔", "id", r"[\w-]++")
_AFTER = _field_pattern("⛔", "dependsOn", r"[\w-]++(?: ?, ?[\w-]++)*+")
_REPEAT = _field_pattern("🔁", "repeat", r"[a-z0-9][a-z0-9, !:-]{0,200}?")
_ON_COMPLETION = _field_pattern("🏁", "onCompletion", "keep|delete")


@dataclass
class Marks:
    """What an item's text says. `times` are by column. `id` and `after` are ids within the file."""

    title: str
    times: dict[str, When] = field(default_factory=dict)
    priority: int | None = None
    tags: list[str] = field(default_factory=list)
    id: str | None = None
    after: list[str] = field(default_factory=list)
    rrule: str | None = None
    after_completion: bool = False
    problems: list[str] = field(default_factory=list)

    def take(self, pattern: re.Pattern[str]) -> str | None:
        """Cut a mark out of the title, and return its value."""
        match = pattern.search(self.title)
        if match is None:
            return None
        before = self.title[: match.start()].rstrip(" ,-–—")
        after = self.title[match.end() :]
        self.title = one_line(f"{before} {after}")
        if "date" in pattern.groupindex:
            return match["date"]
        # The other patterns have a group for each of their two spellings.
        return match[1] or match[2]


def read_marks(text: str, source_line: str, now: datetime) -> Marks:
    """`text` is the item on one line. Only `source_line`, from the file, shows what was escaped."""
    marks = Marks(text)
    for column, pattern in _TIME_MARKS.items():
        if date_text := marks.take(pattern):
            marks.times[column] = spoken_times.parse_when(date_text, "The date", now)
    if priority := marks.take(_PRIORITY):
        marks.priority = _PRIORITIES.get(priority.lower())
    marks.id = marks.take(_ID)
    if ids := marks.take(_AFTER):
        marks.after = re.findall(r"[\w-]+", ids)
    on_completion = marks.take(_ON_COMPLETION) or ""
    if on_completion.lower() == "delete":
        marks.problems.append("Deleting on completion: a finished quest is kept.")
    _take_rhythm(marks)
    if _UNREAD_MARK.search(marks.title):
        marks.problems.append(
            "A field, recurrence or date that can't be read: it stays in the title."
        )
    # In an item without any mark, what looks like a block id is only text.
    if marks.title != text:
        marks.title = _BLOCK_ID.sub("", marks.title)
    _take_tags(marks, source_line)
    if not marks.title:
        marks.title = text
    return marks


def _take_rhythm(marks: Marks) -> None:
    """A rhythm that we can't read stays in the title."""
    whole_title = marks.title
    rhythm = marks.take(_REPEAT)
    if not rhythm:
        return
    rhythm, when_done_count = re.subn(r",? when done$", "", rhythm.lower())
    try:
        marks.rrule = parse_rule(spoken_rhythms.parse_rhythm(rhythm, "")).text
        marks.after_completion = when_done_count > 0
    except InvalidInputError:
        marks.title = whole_title


def _take_tags(marks: Marks, source_line: str) -> None:
    """Tags stand at the end. In the middle of a sentence, or escaped, a hash is only text."""
    escaped = set(_ESCAPED_TAG.findall(source_line))
    words = marks.title.split()
    while len(words) > 1 and _TAG.fullmatch(words[-1]) and words[-1] not in escaped:
        marks.tags.append(words.pop().removeprefix("#"))
    marks.tags.reverse()
    marks.title = " ".join(words)
