"""Tool input for the forms whose fields aren't that input as they stand."""

from itertools import pairwise

from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import Typed
from ghostpaw_core.web.forms import tool_input
from ghostpaw_questlog._web.site import site


@site.builder
def with_times(typed: Typed) -> Json:
    """Join each time's day and optional hour. One left as it was shown isn't sent."""
    changed = []
    for name in typed.getlist("_times"):
        day, hour = (typed.get(f"_{part}.{name}", "") for part in ("day", "hour"))
        if f"{day} {hour}" != typed.get(f"_shown.{name}"):
            changed.append((f"{name}?", f"{day}T{hour}" if hour else day))
    return tool_input(Typed([*typed.multi_items(), *changed]))


@site.builder
def with_plan(typed: Typed) -> Json:
    """Make a quest of each line. In order, each waits for the one before."""
    titles = _lines(typed, "_titles")
    quests: list[Json] = [{"title": title, "key": f"step {at}"} for at, title in enumerate(titles)]
    if "_in_order" in typed:
        for earlier, later in pairwise(quests):
            later["blockedBy"] = [earlier["key"]]
    return with_times(typed) | {"quests": quests}


@site.builder
def abandonment(typed: Typed) -> Json:
    if followups := [{"title": title} for title in _lines(typed, "_titles")]:
        return {"action": "abandon_and_spawn_followups", "followups": followups}
    return {"action": "abandon"}


@site.builder
def tag_lines(typed: Typed) -> Json:
    """By lines, so that a tag with a comma in it survives."""
    return {"tagNames": _lines(typed, "_tags")}


def _lines(typed: Typed, name: str) -> list[str]:
    return [line for line in typed.get(name, "").split("\n") if line.strip()]
