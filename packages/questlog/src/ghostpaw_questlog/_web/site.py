"""The site, and the words and helpers that its templates share."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from ghostpaw_core import clock
from ghostpaw_core.caller import Caller
from ghostpaw_core.sync.settings import default_author
from ghostpaw_core.web import GroupPages, Site, Visit
from ghostpaw_questlog import markers, read
from ghostpaw_questlog._entities.claims.presence import get_holder, identify_claim
from ghostpaw_questlog._entities.claims.stepping_in import is_held_by_another
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, QUESTS
from ghostpaw_questlog._entities.shared.spoken_times import format_distance, format_length
from ghostpaw_questlog._product import PRODUCT
from ghostpaw_questlog._views.missed_slots import is_slot_missed
from ghostpaw_questlog._web.demo import fill_demo
from ghostpaw_questlog._web.reply_links import list_reply_links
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
    "release_or_force": "Load the page again, and tick the box to step in.",
    "name_or_force": "Open it to take it from them.",
    "unknown_key": "{field} takes quest numbers, not {key!r}.",
    "use_one_of": "",
    "no_single_occurrence": "That time {problem} of {record}{hint}.",
    "skips_short_months": "Months without that day are skipped. Try “every last day”.",
}


def day_name(day: date, now: datetime) -> str:
    return clock.day_name(day, clock.to_local(now).date())


def format_hour(moment: datetime) -> str:
    """The time of day, or nothing for a moment that stands for the end of its day."""
    local = clock.to_local(moment)
    if moment == clock.end_of(local.date()):
        return ""
    return f"{local:%H:%M}"


def format_when(moment: datetime, now: datetime, whole_day: bool = False) -> str:
    day = day_name(clock.to_local(moment).date(), now)
    if whole_day:
        return day
    return f"{day} {format_hour(moment)}".rstrip()


def format_duration(seconds: int) -> str:
    """As in "2 h 30 min", and at least a minute."""
    total_minutes = max(1, round(seconds / 60))
    hours, minutes = divmod(total_minutes, 60)
    parts = []
    if hours:
        parts.append(f"{hours:,} h")
    if minutes:
        parts.append(f"{minutes} min")
    return " ".join(parts)


def reminders_text(reminders: Iterable[int | datetime]) -> str:
    phrases = []
    for reminder in reminders:
        if isinstance(reminder, int):
            phrases.append(format_distance(-reminder))
        else:
            phrases.append(f"{clock.to_local(reminder):%Y-%m-%d %H:%M}")
    return ", ".join(phrases)


def questline_title(visit: Visit, questline_id: int) -> str:
    return str(QUESTLINES.fetch(visit.db, questline_id, hidden=True)["title"])


def questline_options(visit: Visit, chosen: int | None = None) -> dict[int | str, str]:
    """A menu of "None", the questlines that take new work, and in any case the chosen one."""
    options: dict[int | str, str] = {"": "None"}
    for questline in read.list_questlines(visit.db, limit=_QUESTLINES_OFFERED, now=visit.now):
        if questline.state == "active":
            options[questline.id] = questline.title
    if chosen:
        options[chosen] = questline_title(visit, chosen)
    return options


def is_held_by_someone_else(visit: Visit, quest_id: int) -> bool:
    row = QUESTS.fetch(visit.db, quest_id, hidden=True)
    return is_held_by_another(visit.db, row, worker_for(Caller.PERSON))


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
        "format_duration": format_duration,
        "format_hour": format_hour,
        "get_holder": get_holder,
        "identify_claim": identify_claim,
        "is_held_by_someone_else": is_held_by_someone_else,
        "is_slot_missed": is_slot_missed,
        "join_tags": join_tags,
        "list_reply_links": list_reply_links,
        "person": default_author,
        "reminders_text": reminders_text,
        "rule_in_words": spoken_rhythms.format_rhythm,
        "format_distance": format_distance,
        "format_length": format_length,
        "local": clock.to_local,
        "markers": markers,
        "priorities": {0: "P0, highest", 1: "P1, high", 2: "P2", 3: "P3, low", 4: "P4, lowest"},
        "questline_options": questline_options,
        "questline_title": questline_title,
        "split_at_matches": re.compile("|".join(HIGHLIGHT)).split,
        "format_when": format_when,
    },
    wording=_WORDING,
    labels={"rrule": "Rule"},
    group_pages={
        "quest": GroupPages("/quests/{id}", "/quests?view=resolved", "quest", "/search"),
        "questline": GroupPages("/questlines/{id}", "/questlines", "questline", "/search"),
        "repeatable_quest": GroupPages(
            "/repeatables/{id}", "/repeatables", "repeatable_quest", "/search"
        ),
        "rumor": GroupPages("/rumors/{id}", "/rumors", "rumor", "/search"),
    },
)
