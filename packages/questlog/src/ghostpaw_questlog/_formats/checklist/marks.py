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
# Only a date with its year means the same on whatever day the file is read.
_DATE = (
    r"\d{4}-\d\d-\d\dT[\d:+Z-]+|(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}})(?!\d)(?:,? (?:at )?\d\d?:\d\d(?: ?[ap]m)?)?"
)
_LABELS = {
    "due_at": r"@?\bdue|[📅📆🗓]",
    "scheduled_start_at": r"@?\bscheduled|[⏳⌛]",
    "not_before_at": r"@?\bwait|\bstart(?=::)|🛫",
    "resolved_at": r"@done|\b(?:completion|cancelled)(?=::)|[✅❌]",
    "created_at": r"\bcreated(?=::)|➕",
}
_TIMES = {
    column: re.compile(
        rf"(?P<open>[(\[])?(?:{label})\ufe0f?:{{0,2}} ?(?P<inner>\()?(?P<date>{_DATE})"
        r"(?(inner)\))(?(open) ?[)\]])",
        re.IGNORECASE,
    )
    for column, label in _LABELS.items()
}
_LEVELS = {"highest": 0, "high": 1, "medium": 1, "normal": 2, "none": 2, "low": 3, "lowest": 4}
_SIGNS = {"🔺": 0, "⏫": 1, "🔼": 1, "🔽": 3, "⏬": 4}
_PRIORITIES = _LEVELS | _SIGNS | {str(level): level for level in range(5)}
_PRIORITY = re.compile(
    rf"[(\[]priority(?::: ?| )([0-4]|{'|'.join(_LEVELS)}) ?[)\]]|([{''.join(_SIGNS)}])\ufe0f?",
    re.IGNORECASE | re.ASCII,
)
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_BLOCK_ID = re.compile(r" \^[a-zA-Z0-9-]+$")
_UNREAD = re.compile(
    r"\bdue:|[(@]due\b|[📅📆🗓🛫🔁🆔]|[(\[][\w -]{1,30}::|[⏳⌛➕]\ufe0f? ?(?:\d|today|tomorrow)",
    re.IGNORECASE,
)


def _field(sign: str, name: str, value: str) -> re.Pattern[str]:
    """A field of Obsidian Tasks. With words after its value, a sign is only text."""
    then_a_mark = r"(?= ?(?:$|[#^(\[@🆔⛔🔁🏁]))"
    by_sign, by_name = (
        rf"{sign}\ufe0f? ?({value}){then_a_mark}",
        rf"[(\[]{name}:: ?({value}) ?[)\]]",
    )
    return re.compile(f"{by_sign}|{by_name}", re.IGNORECASE)


_ID = _field("🆔", "id", r"[\w-]++")
_AFTER = _field("⛔", "dependsOn", r"[\w-]++(?: ?, ?[\w-]++)*+")
_REPEAT = _field("🔁", "repeat", r"[a-z0-9][a-z0-9, !:-]{0,200}?")
_ON_COMPLETION = _field("🏁", "onCompletion", "keep|delete")


@dataclass
class Marks:
    """What an item's text says. `times` are by column, and `id` and `after` are the file's own."""

    title: str
    times: dict[str, When] = field(default_factory=dict)
    priority: int | None = None
    tags: list[str] = field(default_factory=list)
    id: str | None = None
    after: list[str] = field(default_factory=list)
    rrule: str | None = None
    after_completion: bool = False
    unread: list[str] = field(default_factory=list)

    def take(self, pattern: re.Pattern[str]) -> str | None:
        """Cut a mark out of the title, and return its value."""
        if found := pattern.search(self.title):
            before, after = self.title[: found.start()], self.title[found.end() :]
            self.title = one_line(f"{before.rstrip(' ,-–—')} {after}")
        return found and (found.groupdict().get("date") or found[1] or found[2])


def read_marks(text: str, typed: str, now: datetime) -> Marks:
    """`text` is on one line. `typed` is that line in the file, which shows what was escaped."""
    marks = Marks(text)
    for column, pattern in _TIMES.items():
        if said := marks.take(pattern):
            marks.times[column] = spoken_times.parse_when(said, "The date", now)
    marks.priority = _PRIORITIES.get((marks.take(_PRIORITY) or "").lower())
    marks.id = marks.take(_ID)
    marks.after = re.findall(r"[\w-]+", marks.take(_AFTER) or "")
    if (marks.take(_ON_COMPLETION) or "").lower() == "delete":
        marks.unread.append("Deleting on completion: a finished quest is kept.")
    _take_rhythm(marks)
    words = (marks.title if marks.title == text else _BLOCK_ID.sub("", marks.title)).split()
    # In the middle of a sentence, or escaped, a hash is only text.
    escaped = set(re.findall(r"\\(#[\w/-]+)", typed))
    while len(words) > 1 and _TAG.fullmatch(words[-1]) and words[-1] not in escaped:
        marks.tags.append(words.pop()[1:])
    marks.tags.reverse()
    if _UNREAD.search(marks.title):
        marks.unread.append(
            "A field, recurrence or date that can't be read: it stays in the title."
        )
    marks.title = " ".join(words) or text
    return marks


def _take_rhythm(marks: Marks) -> None:
    title = marks.title
    if said := marks.take(_REPEAT):
        said, when_done = re.subn(r",? when done$", "", said.lower())
        try:
            marks.rrule = parse_rule(spoken_rhythms.parse_rhythm(said, "")).text
            marks.after_completion = bool(when_done)
        except InvalidInputError:
            marks.title = title
