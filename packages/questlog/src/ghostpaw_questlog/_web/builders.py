"""Tool input for the forms whose fields aren't that input as they stand."""

import re
from itertools import pairwise

from ghostpaw_core import clock
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import PostedFields
from ghostpaw_core.web.forms import tool_input
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.repeatables.rrule import clamp_to_month_end
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.calendar_words import CLOCK, normalize_phrase
from ghostpaw_questlog._web.site import site
from ghostpaw_questlog._web.tag_field import split_tags
from ghostpaw_questlog._web.time_fields import changed_times, is_changed

_FIRST_TIME = "_day.repeatableQuest.anchorAt"


@site.builder
def with_times(typed: PostedFields) -> Json:
    return tool_input(PostedFields([*typed.multi_items(), *changed_times(typed)]))


@site.builder
def new_quest(typed: PostedFields) -> Json:
    given = with_times(typed)
    given.setdefault("quest", {})["tags"] = split_tags(typed.get("_tags", ""))
    return given


@site.builder
def with_plan(typed: PostedFields) -> Json:
    """Make a quest of each line. In order, each waits for the one before."""
    titles = _lines(typed, "_titles")
    quests: list[Json] = [{"title": title, "key": f"step {at}"} for at, title in enumerate(titles)]
    if "_in_order" in typed:
        for earlier, later in pairwise(quests):
            later["blockedBy"] = [earlier["key"]]
    return with_times(typed) | {"quests": quests}


@site.builder
def abandonment(typed: PostedFields) -> Json:
    if followups := [{"title": title} for title in _lines(typed, "_titles")]:
        return {"action": "abandon_and_spawn_followups", "followups": followups}
    return {"action": "abandon"}


@site.builder
def tag_lines(typed: PostedFields) -> Json:
    return {"tagNames": split_tags(typed.get("_tags", ""))}


@site.builder
def with_spans(typed: PostedFields) -> Json:
    """A quest's times, with its estimate and reminders."""
    return with_times(typed) | _spans(typed)


@site.builder
def duty(typed: PostedFields) -> Json:
    """A rule in words, which like the terminal's skips no month for being too short."""
    given = with_times(typed)
    fields = given.setdefault("repeatableQuest", {})
    said = typed.get("_rule", "")
    if is_changed(typed, "_rule") or (said and is_changed(typed, _FIRST_TIME)):
        fields["rrule"] = spoken_rhythms.parse_rhythm(said, "The rule")
        first = typed.get(_FIRST_TIME) or clock.local(clock.now()).date().isoformat()
        if "=" not in said:
            fields["rrule"] = clamp_to_month_end(fields["rrule"], clock.parse(first, "anchorAt"))
    return given


@site.builder
def duty_details(typed: PostedFields) -> Json:
    given = tool_input(typed)
    if is_changed(typed, "_tags"):
        given.setdefault("repeatableQuest", {})["tags"] = split_tags(typed["_tags"])
    return given


@site.builder
def duty_times(typed: PostedFields) -> Json:
    return {"repeatableQuest": _spans(typed)}


@site.builder
def one_more_reward(typed: PostedFields) -> Json:
    given = tool_input(typed)
    return {"rewards": [*given.get("rewards", ()), given.get("reward", {})], "reward": None}


def _spans(typed: PostedFields) -> Json:
    """The lengths of time that the form has, each named `_span.` and its field."""
    spans: Json = {
        field: spoken_times.parse_distance(said, field) if said.strip() else None
        for name, said in typed.items()
        if (field := name.removeprefix("_span.")) != name and is_changed(typed, name)
    }
    if is_changed(typed, "_reminders"):
        spans |= _reminders(typed["_reminders"])
    return spans


def _reminders(text: str) -> Json:
    """Each is a length such as `15m`, or a moment if it has a day and a time."""
    ahead, moments = [], []
    for said in filter(str.strip, text.split(",")):
        if re.search(CLOCK, normalize_phrase(said)) and not re.fullmatch(
            CLOCK, normalize_phrase(said)
        ):
            moments.append(spoken_times.parse_when(said, "reminders", clock.now()).isoformat())
        else:
            ahead.append(-spoken_times.parse_distance(said, "reminders", "before"))
    return {"reminders": ahead, "remindersAt": moments}


def _lines(typed: PostedFields, name: str) -> list[str]:
    return [line for line in typed.get(name, "").split("\n") if line.strip()]
