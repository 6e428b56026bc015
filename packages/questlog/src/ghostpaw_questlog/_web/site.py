"""The site, and the words and helpers that its templates share."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from ghostpaw_core import clock
from ghostpaw_core.sync.settings import default_author
from ghostpaw_core.web import Site, Visit
from ghostpaw_questlog import markers, read
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES
from ghostpaw_questlog._entities.shared.spoken_times import format_distance, format_length
from ghostpaw_questlog._product import PRODUCT
from ghostpaw_questlog._web.demo import fill_demo
from ghostpaw_questlog._web.tag_field import join_tags

# Around a search's matches. Templates turn them into marks, so no markup passes through the text.
HIGHLIGHT = ("\x02", "\x03")

_QUESTLINES_OFFERED = 200
# The pages' own templates for the tools' messages, by code.
_WORDING = {
    "repeatable": "duty",
    "Repeatable": "Duty",
    "take_over": "Open it to take it over.",
    "reassign": "To take it over, change its assignee.",
    "force": "Finish the blockers or remove their unlocks; or open it, and go ahead there.",
    "unknown_key": "{field} takes quest numbers, not {key!r}.",
    "use_one_of": "",
    "no_single_occurrence": "That time {problem} of {record}{hint}.",
    "skips_short_months": "Months without that day are skipped. Try “every last day”.",
}


def day_name(day: date, now: datetime) -> str:
    return clock.day_name(day, clock.local(now).date())


def hour(moment: datetime) -> str:
    """The time of day, or nothing for a moment that stands for the end of its day."""
    local = clock.local(moment)
    return "" if moment == clock.end_of(local.date()) else f"{local:%H:%M}"


def when(moment: datetime, now: datetime, whole_day: bool = False) -> str:
    day = day_name(clock.local(moment).date(), now)
    return day if whole_day else f"{day} {hour(moment)}".rstrip()


def duration(seconds: int) -> str:
    hours, minutes = divmod(max(1, round(seconds / 60)), 60)
    return " ".join([f"{hours:,} h"] * (hours > 0) + [f"{minutes} min"] * (minutes > 0))


def reminders_text(reminders: Iterable[int | datetime]) -> str:
    return ", ".join(
        format_distance(-one) if isinstance(one, int) else f"{clock.local(one):%Y-%m-%d %H:%M}"
        for one in reminders
    )


def questline_title(visit: Visit, questline_id: int) -> str:
    return str(QUESTLINES.fetch(visit.db, questline_id, hidden=True)["title"])


def questline_options(visit: Visit, chosen: int | None = None) -> dict[int | str, str]:
    """None, the questlines that take new work, and in any case the chosen one."""
    found = read.list_questlines(visit.db, limit=_QUESTLINES_OFFERED, now=visit.now)
    options: dict[int | str, str] = {"": "None"}
    options |= {line.id: line.title for line in found if line.state == "active"}
    return options | ({chosen: questline_title(visit, chosen)} if chosen else {})


site = Site(
    PRODUCT,
    Path(__file__).parent,
    {
        "Board": "/",
        "Agenda": "/agenda",
        "Quests": "/quests",
        "Questlines": "/questlines",
        "Recurring": "/repeatables",
        "Intake": "/rumors",
    },
    fill_demo,
    {
        "day_name": day_name,
        "duration": duration,
        "hour": hour,
        "join_tags": join_tags,
        "person": default_author,
        "reminders_text": reminders_text,
        "rule_in_words": spoken_rhythms.format_rhythm,
        "format_distance": format_distance,
        "format_length": format_length,
        "local": clock.local,
        "markers": markers,
        "priorities": {0: "P0, highest", 1: "P1, high", 2: "P2", 3: "P3, low", 4: "P4, lowest"},
        "questline_options": questline_options,
        "questline_title": questline_title,
        "split_at_matches": re.compile("|".join(HIGHLIGHT)).split,
        "when": when,
    },
    wording=_WORDING,
    labels={"rrule": "Rule"},
)
