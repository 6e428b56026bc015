"""Tool input for the forms whose fields aren't that input as they stand.

A form names its builder by the function's name. A duty is the pages' word for a repeatable.
"""

import re
from itertools import pairwise

from ghostpaw_core import clock
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import PostedFields
from ghostpaw_core.web.forms.posted import tool_input
from ghostpaw_questlog._changes.editing import fit_spoken_rule
from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.calendar_words import TIME_IN_PHRASE, normalize_phrase
from ghostpaw_questlog._entities.shared.typed_titles import split_line, split_title
from ghostpaw_questlog._web.site import site
from ghostpaw_questlog._web.tag_field import split_tags
from ghostpaw_questlog._web.time_fields import changed_times, is_changed

_FIRST_TIME = "_day.repeatableQuest.anchorAt"
_FIRST_HOUR = "_hour.repeatableQuest.anchorAt"


@site.builder
def with_times(form: PostedFields) -> Json:
    """The form's plain fields, and its times, each joined from a day and an hour."""
    return tool_input(PostedFields([*form.multi_items(), *changed_times(form)]))


@site.builder
def new_quest(form: PostedFields) -> Json:
    data = with_times(form)
    data.setdefault("quest", {})["tags"] = split_tags(form.get("_tags", ""))
    return data


@site.builder
def quick_quest(form: PostedFields) -> Json:
    """One line with `+tag` and `due:`, as `add` reads it in a terminal."""
    title, tags, due = split_title(split_line(form.get("quest.title", "")), [], None)
    quest: Json = {"title": title, "tags": tags}
    due_at = spoken_times.parse_when_or_none(due or "", "due:", clock.now())
    if due_at:
        quest["dueAt"] = due_at.isoformat()
    return {"quest": quest}


@site.builder
def with_plan(form: PostedFields) -> Json:
    """Make a quest of each line. In order, each waits for the one before."""
    titles = _nonblank_lines(form, "_titles")
    quests: list[Json] = [
        {"title": title, "key": f"step {index}"} for index, title in enumerate(titles)
    ]
    if "_in_order" in form:
        for earlier, later in pairwise(quests):
            later["blockedBy"] = [earlier["key"]]
    return with_times(form) | {"quests": quests}


@site.builder
def abandonment(form: PostedFields) -> Json:
    """Choose the action by whether any follow-ups were written."""
    followups = [{"title": title} for title in _nonblank_lines(form, "_titles")]
    if followups:
        return {"action": "abandon_and_spawn_followups", "followups": followups}
    return {"action": "abandon"}


@site.builder
def tag_lines(form: PostedFields) -> Json:
    return {"tagNames": split_tags(form.get("_tags", ""))}


@site.builder
def with_spans(form: PostedFields) -> Json:
    """A quest's times, with its estimate and reminders."""
    return with_times(form) | _parse_spans(form)


@site.builder
def duty(form: PostedFields) -> Json:
    """A repeatable's times and rule. A rule in words, as in the terminal, skips no short month."""
    data = with_times(form)
    fields = data.setdefault("repeatableQuest", {})
    rule_text = form.get("_rule", "")
    if is_changed(form, "_rule") or (rule_text and is_changed(form, _FIRST_TIME)):
        fields["rrule"] = spoken_rhythms.parse_rhythm(rule_text, "The rule")
        if "=" not in rule_text:
            fields |= _fit_to_first_day(fields, form)
    is_time_cleared = is_changed(form, _FIRST_HOUR) and not form.get(_FIRST_HOUR)
    if is_time_cleared and not is_changed(form, "_rule"):
        # Clearing the time also takes it out of a rule that names it.
        fields["allDay"] = True
    return data


@site.builder
def duty_details(form: PostedFields) -> Json:
    data = tool_input(form)
    if is_changed(form, "_tags"):
        data.setdefault("repeatableQuest", {})["tags"] = split_tags(form["_tags"])
    return data


@site.builder
def duty_times(form: PostedFields) -> Json:
    return {"repeatableQuest": _parse_spans(form)}


@site.builder
def one_more_reward(form: PostedFields) -> Json:
    data = tool_input(form)
    return {"rewards": [*data.get("rewards", ()), data.get("reward", {})], "reward": None}


def _fit_to_first_day(fields: Json, form: PostedFields) -> Json:
    """A rule in words, and the first time if its day was chosen, as the terminal takes them."""
    today = clock.to_local(clock.now()).date()
    day = clock.parse(form.get(_FIRST_TIME) or today.isoformat(), "anchorAt")
    rule, first_day = fit_spoken_rule(fields["rrule"], day)
    if not (is_changed(form, _FIRST_TIME) and fields.get("anchorAt")):
        return {"rrule": rule}
    _, separator, hour = fields["anchorAt"].partition("T")
    return {"rrule": rule, "anchorAt": f"{first_day}{separator}{hour}"}


def _parse_spans(form: PostedFields) -> Json:
    """The lengths of time that the form has, each named `_span.` and its field."""
    spans: Json = {}
    for name, text in form.items():
        if name.startswith("_span.") and is_changed(form, name):
            field = name.removeprefix("_span.")
            if text.strip():
                spans[field] = spoken_times.parse_distance(text, field)
            else:
                spans[field] = None
    if is_changed(form, "_reminders"):
        spans |= _parse_reminders(form["_reminders"])
    return spans


def _parse_reminders(text: str) -> Json:
    """Each is a length such as `15m`, or a moment if it has a day and a time."""
    seconds_before = []
    moments = []
    for phrase in text.split(","):
        if not phrase.strip():
            continue
        if _has_day_and_time(phrase):
            moments.append(spoken_times.parse_when(phrase, "reminders", clock.now()).isoformat())
        else:
            seconds_before.append(-spoken_times.parse_distance(phrase, "reminders", "before"))
    return {"reminders": seconds_before, "remindersAt": moments}


def _has_day_and_time(phrase: str) -> bool:
    """Whether the phrase holds a time of day, and more than that."""
    phrase = normalize_phrase(phrase)
    return bool(re.search(TIME_IN_PHRASE, phrase)) and not re.fullmatch(TIME_IN_PHRASE, phrase)


def _nonblank_lines(form: PostedFields, name: str) -> list[str]:
    return [line for line in form.get(name, "").split("\n") if line.strip()]
