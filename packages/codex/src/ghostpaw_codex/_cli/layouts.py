"""The tools' replies, laid out for a person at a terminal."""

import re
from collections.abc import Callable, Iterable, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ghostpaw_core.cli.terminal import console, plain_text, print_data, print_origin
from ghostpaw_core.text import format_count, printable
from ghostpaw_core.tools import Envelope
from ghostpaw_core.tools.envelope import Json

_COLOURS = {
    "strong": "green",
    "fading": "yellow",
    "faint": "red",
    "possible_conflict": "red",
    "duplicate": "yellow",
    "related": "dim",
}
_BAR_WIDTH = 20
# The marks of a word diff: "[-100-] {+500+}".
_REMOVED = r"\[-(.+?)-\]"
_ADDED = r"\{\+(.+?)\+\}"


def print_overview_section(view: str, envelope: Envelope) -> None:
    """One part of the overview. A list with nothing in it is left out."""
    if view == "status":
        _print_status(envelope)
    elif envelope["data"]["total"]:
        console().print()
        LAYOUTS[view](envelope)


def _print_write_result(envelope: Envelope) -> None:
    console().print(plain_text(envelope["summary"], "bold green"))
    data = envelope.get("data") or {}
    if "belief" in data:
        _print_grid([_belief_cells(data["belief"])])
    _print_guards_of_belief(data)
    _print_neighbours(data.get("proximity", ()))
    if any(warning["code"] == "very_near" for warning in envelope.get("warnings", ())):
        _print_answer_commands(envelope["next"])


def _print_answer_commands(steps: Iterable[Json]) -> None:
    """The commands for the calls that a reply suggests for a pair."""
    rows = []
    for step in steps:
        given = step["suggestedInput"]
        if step["tool"] == "dismiss_proximity":
            command = f"dismiss {given['beliefA']} {given['beliefB']}"
        elif given.get("action") == "forget":
            command = f"forget {given['beliefId']} --successor {given['successorId']}"
        else:
            continue
        rows.append((Text(step["message"], "dim"), Text(f"ghostpaw-codex {command}")))
    console().print()
    _print_grid(rows)


def _print_beliefs(envelope: Envelope) -> None:
    _print_list(envelope, map(_belief_cells, envelope["data"]["items"]))
    if maybe := envelope["data"].get("maybe"):
        console().print(Text("\nMaybe", "bold"))
        _print_grid(_cells_with_note(item, _note(item["date"])) for item in maybe)


def _cells_with_note(belief: Json, note: Text) -> Sequence[RenderableType]:
    line = plain_text(belief["claim"]) + note
    if "leftItsFile" in belief:
        line += Text(" · ") + _state_text(belief)
    return _id_cell(belief), line


def _print_flags(envelope: Envelope) -> None:
    rows = (
        _cells_with_note(item, _note(_describe_flags(item), "yellow"))
        for item in envelope["data"]["items"]
    )
    _print_list(envelope, rows)


def _print_pairs(envelope: Envelope) -> None:
    rows: list[Sequence[RenderableType]] = []
    for item in envelope["data"]["items"]:
        if rows:
            rows.append(("", ""))
        for belief, side in ((item["other"], _REMOVED), (item, _ADDED)):
            text = _underline_differences(belief["claim"], item, side)
            if "date" in belief:
                text += _note(belief["date"])
            if branch := _describe_branch(belief):
                text += _note(branch, "yellow")
            rows.append((_id_cell(belief), text))
    _print_list(envelope, rows)


def _print_log(envelope: Envelope) -> None:
    def cells(event: Json) -> Sequence[RenderableType]:
        ids = " → ".join(f"#{event[key]}" for key in ("beliefId", "otherId") if key in event)
        when = Text(event["at"][:16].replace("T", " "), "dim")
        return (
            when,
            plain_text(event["type"]),
            Text(ids, "cyan"),
            plain_text(event.get("claim", "")),
        )

    _print_list(envelope, map(cells, envelope["data"]["items"]))


def _print_status(envelope: Envelope) -> None:
    data = envelope["data"]
    console().print(plain_text(envelope["summary"], "bold"))
    if data["active"]:
        rows = [
            (Text(name, "dim"), _bar(count / data["active"], _COLOURS[name]) + f" {count:,}")
            for name, count in data["byStrength"].items()
        ]
        for label, key in (("sources", "bySource"), ("categories", "byCategory")):
            counts = (f"{count:,} {name}" for name, count in data[key].items() if count)
            rows.append((Text(label, "dim"), Text(", ".join(counts))))
        _print_grid(rows)


def _print_detail(envelope: Envelope) -> None:
    data = envelope["data"]
    belief = data["belief"]
    _print_grid([(_id_cell(belief), Text(printable(belief["claim"]), "bold"))])
    console().print()
    evidence = format_count(belief["evidence"], "piece") + " of evidence"
    kind = f"{belief['category']}, {belief['source']}"
    if "pinned" in belief:
        kind += ", pinned"
    if "private" in belief:
        kind += ", private"
    facts = {
        "state": _state_text(belief),
        "kind": plain_text(kind),
        "certainty": _bar(belief["certainty"], "cyan") + f" {belief['certainty']:.0%}, {evidence}",
        "freshness": _bar(belief["freshness"], "cyan")
        + f" {belief['freshness']:.0%}, verified {belief['verifiedAt'][:10]}",
        "flags": plain_text(_describe_flags(belief), "yellow"),
        "elsewhere": plain_text(_describe_branch(belief), "yellow"),
        "cues": plain_text("; ".join(belief.get("cues", ()))),
        "files": plain_text(", ".join(belief.get("files", ()))),
        "provenance": plain_text(belief.get("provenance", "")),
        "scope": plain_text(belief.get("scope", "")),
        "deferred to": plain_text(belief.get("deferredUntil", "")[:10]),
    }
    _print_grid((Text(name, "dim"), value) for name, value in facts.items() if value)
    print_origin(data)
    _print_guards_of_belief(data)
    if len(data["lineage"]) > 1:
        title = "\nHistory"
        if "earlierVersions" in data:
            title += f" (and {data['earlierVersions']:,} earlier)"
        console().print(Text(title, "bold"))
        _print_grid(
            (
                _id_cell(item),
                Text(item["createdAt"][:10], "dim"),
                _colour_diff(item.get("diff", item["claim"])),
            )
            for item in data["lineage"]
        )
    _print_neighbours(data["proximity"])


def _print_guard_list(envelope: Envelope) -> None:
    console().print(plain_text(envelope["summary"], "bold"))
    _print_grid(
        (Text(f"#{item['beliefId']}", "cyan"), _guard_text(item) + _note(item["claim"], ""))
        for item in envelope["data"]["items"]
    )


def _print_guards_of_belief(data: Json) -> None:
    if guards := data.get("guards"):
        title = "\nGuards"
        if "status" in data["belief"]:
            title += ", which have ended with it"
        console().print(Text(title, "bold"))
        _print_grid((_guard_text(guard),) for guard in guards)


def _guard_text(guard: Json) -> Text:
    text = plain_text(f"before `{guard['before']}`")
    if "strict" in guard:
        text += ", strict"
    if "waiting" in guard:
        text += Text(", waiting to be accepted", "yellow")
    counts = {"ranBefore": "ran {} before", "stopped": "stopped {}", "ranSince": "ran {} since"}
    if "ranSince" not in guard:
        counts["letThrough"] = "let through {}"
    for key, phrase in counts.items():
        if key in guard:
            text += Text(" · " + phrase.format(format_count(guard[key], "time")), "dim")
    return text


def _print_neighbours(near: Sequence[Json]) -> None:
    if near:
        console().print(Text("\nNear it", "bold"))
        _print_grid(
            (
                _id_cell(item),
                Text(_with_spaces(item["relation"]), _COLOURS[item["relation"]]),
                _underline_differences(item["claim"], item, _REMOVED),
            )
            for item in near
        )


def _print_list(envelope: Envelope, rows: Iterable[Sequence[RenderableType]]) -> None:
    console().print(plain_text(envelope["summary"], "bold"))
    _print_grid(rows)
    more = envelope["data"]["total"] - len(envelope["data"]["items"])
    if more:
        console().print(Text(f"… and {more:,} more; --limit shows up to 100.", "dim"))


def _belief_cells(belief: Json) -> Sequence[RenderableType]:
    notes = [belief["category"], belief["source"], f"{belief['certainty']:.0%}"]
    if belief.get("date"):
        notes.append(belief["date"])
    if "pinned" in belief:
        notes.append("pinned")
    if "private" in belief:
        notes.append("private")
    if belief.get("project"):
        notes.append(belief["project"])
    line = plain_text(belief["claim"]) + _note(" · ".join(notes) + " ·") + " "
    line += _state_text(belief)
    if "flags" in belief:
        line += Text(" ") + plain_text(f"· {_describe_flags(belief)}", "yellow")
    if "via" in belief:
        line += Text(f" · replaced #{belief['via']}", "dim")
    if rivals := belief.get("conflictsWith"):
        line += Text(f" · may conflict with {', '.join(f'#{key}' for key in rivals)}", "red")
    if branch := _describe_branch(belief):
        line += Text(" ") + plain_text(f"· {branch}", "yellow")
    return _id_cell(belief), line


def _describe_branch(belief: Json) -> str:
    if other := belief.get("onAnotherBranch"):
        return f"on branch {other['branch']}, #{other['id']} says: {other['claim']}"
    if branch := belief.get("onlyReplacedOnBranch"):
        return f"replaced only on branch {branch}; it still holds here"
    if "fromBranch" not in belief:
        return ""
    text = f"from branch {belief['fromBranch']}"
    for held in belief.get("stillHoldsHere", ()):
        text += f"; here, #{held['id']} still holds: {held['claim']}"
    return text


def _state_text(belief: Json) -> Text:
    if "supersededBy" in belief:
        return Text(f"superseded by #{belief['supersededBy']}", "magenta")
    if "leftItsFile" in belief:
        return Text("left its file", "magenta")
    state = belief.get("status") or belief["strength"]
    return Text(state, _COLOURS.get(state, "magenta"))


def _colour_diff(marked: str) -> Text:
    text = plain_text(marked)
    text.highlight_regex(_REMOVED, "red")
    text.highlight_regex(_ADDED, "green")
    return text


def _underline_differences(claim: str, row: Json, side: str) -> Text:
    """The claim, with those of its words underlined that the other claim lacks."""
    text = plain_text(claim)
    if row.get("relation") != "related":
        text.highlight_words(re.findall(side, row.get("differs", "")), "bold underline")
    return text


def _print_grid(rows: Iterable[Sequence[RenderableType]]) -> None:
    """Rows whose last cell wraps."""
    all_rows = list(rows)
    if all_rows:
        grid = Table.grid(padding=(0, 2))
        for _ in all_rows[0][:-1]:
            grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for row in all_rows:
            grid.add_row(*row)
        console().print(grid)


def _bar(share: float, colour: str) -> Text:
    filled = round(share * _BAR_WIDTH)
    return Text.assemble(("█" * filled, colour), ("░" * (_BAR_WIDTH - filled), "dim"))


def _id_cell(record: Json) -> Text:
    return Text(f"#{record['id']}", "cyan")


def _note(text: str, style: str = "dim") -> Text:
    """A second line on a terminal. In a pipe, a record stays on one."""
    return Text("\n" if console().is_terminal else "  ") + plain_text(text, style)


def _describe_flags(belief: Json) -> str:
    descriptions = []
    for flag in belief.get("flags", ()):
        description = _with_spaces(flag)
        if flag == "source_changed":
            description += f" ({', '.join(belief.get('changedFiles', ()))})"
        descriptions.append(description)
    return ", ".join(descriptions)


def _with_spaces(name: str) -> str:
    return name.replace("_", " ")


LAYOUTS: dict[str, Callable[[Envelope], None]] = {
    "written": _print_write_result,
    "detail": _print_detail,
    "beliefs": _print_beliefs,
    "flags": _print_flags,
    "conflicts": _print_pairs,
    "pairs": _print_pairs,
    "guards": _print_guard_list,
    "log": _print_log,
    "status": _print_status,
    "trends": lambda envelope: print_data(envelope["summary"], envelope["data"]),
}
