"""The dates, priority and tags in a checklist item, in our spelling and in Obsidian's."""

import re
from datetime import datetime

from ghostpaw_questlog._formats.draft import Draft
from ghostpaw_questlog._intake import spoken
from ghostpaw_questlog._records import fields

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
# Only a date with its year means the same on whatever day the file is read.
_DATE = (
    r"\d{4}-\d\d-\d\dT[\d:+Z-]+|(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}})(?:,? (?:at )?\d\d?:\d\d(?: ?[ap]m)?)?"
)
_LABELS = {
    "due_at": r"@?\bdue|📅",
    "scheduled_start_at": r"@?\bscheduled|⏳",
    "not_before_at": r"@?\bwait|🛫",
    "resolved_at": r"@done|✅",
}
_TIMES = {
    column: re.compile(
        rf"(?P<open>[(\[])?(?:{label})\ufe0f?:{{0,2}} ?(?P<inner>\()?(?P<date>{_DATE})"
        r"(?(inner)\))(?(open)[)\]])",
        re.IGNORECASE,
    )
    for column, label in _LABELS.items()
}
_PRIORITY = re.compile(r"\(priority ([0-4])\)|([🔺⏫🔼🔽⏬])\ufe0f?", re.IGNORECASE)
_SIGNS = {"🔺": 0, "⏫": 1, "🔼": 1, "🔽": 3, "⏬": 4}
_TAG = re.compile(r"#[^\W\d][\w/-]*")
_UNREAD = re.compile(r"\bdue:|[(@]due\b|📅|🔁", re.IGNORECASE)


def read_marks(draft: Draft, text: str, typed: str, now: datetime) -> None:
    """Set the draft's fields from `text`, and its title from what is left."""
    title = text
    for column, pattern in _TIMES.items():
        if found := pattern.search(title):
            when = spoken.when(found["date"], "The date", now)
            draft.columns[column] = fields.first_ms(when, column)
            if column == "due_at":
                draft.columns[column] = fields.last_ms(when, column)
            elif column == "scheduled_start_at" and fields.is_day(when):
                draft.columns |= {"all_day": 1, "scheduled_end_at": fields.last_ms(when, column)}
            title = _without(found)
    if found := _PRIORITY.search(title):
        draft.columns["priority"] = int(found[1]) if found[1] else _SIGNS[found[2]]
        title = _without(found)
    words = title.split()
    # In the middle of a sentence, or escaped, a hash is only text.
    while len(words) > 1 and _TAG.fullmatch(words[-1]) and f"\\{words[-1]}" not in typed:
        draft.tags.insert(0, words.pop()[1:])
    draft.columns["title"] = " ".join(words) or text
    if _UNREAD.search(title):
        draft.cannot_map("A recurrence, or a date without its year: it stays in the title.")


def _without(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()].rstrip(' ,-–—')} {found.string[found.end() :]}"
