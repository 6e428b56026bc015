"""The tools' replies, laid out for a person at a terminal."""

import re
from collections.abc import Callable, Iterable, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ghostpaw_core.cli.terminal import console, plain, print_data, print_origin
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
_REMOVED, _ADDED = r"\[-(.+?)-\]", r"\{\+(.+?)\+\}"


def print_overview_section(view: str, envelope: Envelope) -> None:
    """One part of the overview. A list with nothing in it is left out."""
    if view == "status":
        _status(envelope)
    elif envelope["data"]["total"]:
        console().print()
        LAYOUTS[view](envelope)


def _written(envelope: Envelope) -> None:
    console().print(plain(envelope["summary"], "bold green"))
    _print_grid([_belief_cells(envelope["data"]["belief"])])
    _near(envelope["data"].get("proximity", ()))


def _beliefs(envelope: Envelope) -> None:
    _listed(envelope, map(_belief_cells, envelope["data"]["items"]))
    if maybe := envelope["data"].get("maybe"):
        console().print(Text("\nMaybe", "bold"))
        _print_grid((_id(each), plain(each["claim"]) + _note(each["date"])) for each in maybe)


def _flags(envelope: Envelope) -> None:
    rows = (
        (_id(item), plain(item["claim"]) + _note(_spoken_flags(item), "yellow"))
        for item in envelope["data"]["items"]
    )
    _listed(envelope, rows)


def _conflicts(envelope: Envelope) -> None:
    rows: list[Sequence[RenderableType]] = []
    for item in envelope["data"]["items"]:
        rows += [("", "")] if rows else []
        rows.append((_id(item["other"]), _with_marks(item["other"]["claim"], item, _REMOVED)))
        rows.append((_id(item), _with_marks(item["claim"], item, _ADDED)))
    _listed(envelope, rows)


def _log(envelope: Envelope) -> None:
    def cells(event: Json) -> Sequence[RenderableType]:
        ids = " → ".join(f"#{event[key]}" for key in ("beliefId", "otherId") if key in event)
        when = Text(event["at"][:16].replace("T", " "), "dim")
        return when, plain(event["type"]), Text(ids, "cyan"), plain(event.get("claim", ""))

    _listed(envelope, map(cells, envelope["data"]["items"]))


def _status(envelope: Envelope) -> None:
    data = envelope["data"]
    console().print(plain(envelope["summary"], "bold"))
    if data["active"]:
        rows = [
            (Text(name, "dim"), _bar(count / data["active"], _COLOURS[name]) + f" {count:,}")
            for name, count in data["byStrength"].items()
        ]
        for label, key in (("sources", "bySource"), ("categories", "byCategory")):
            counts = (f"{count:,} {name}" for name, count in data[key].items() if count)
            rows.append((Text(label, "dim"), Text(", ".join(counts))))
        _print_grid(rows)


def _detail(envelope: Envelope) -> None:
    data, belief = envelope["data"], envelope["data"]["belief"]
    _print_grid([(_id(belief), Text(printable(belief["claim"]), "bold"))])
    console().print()
    evidence = format_count(belief["evidence"], "piece") + " of evidence"
    facts = {
        "state": _state(belief),
        "kind": plain(
            f"{belief['category']}, {belief['source']}" + ", pinned" * ("pinned" in belief)
        ),
        "certainty": _bar(belief["certainty"], "cyan") + f" {belief['certainty']:.0%}, {evidence}",
        "freshness": _bar(belief["freshness"], "cyan")
        + f" {belief['freshness']:.0%}, verified {belief['verifiedAt'][:10]}",
        "flags": plain(_spoken_flags(belief), "yellow"),
        "cues": plain("; ".join(belief.get("cues", ()))),
        "files": plain(", ".join(belief.get("files", ()))),
        "provenance": plain(belief.get("provenance", "")),
        "scope": plain(belief.get("scope", "")),
        "deferred to": plain(belief.get("deferredUntil", "")[:10]),
    }
    _print_grid((Text(name, "dim"), value) for name, value in facts.items() if value)
    print_origin(data)
    if len(data["lineage"]) > 1:
        earlier = f" (and {data['earlierVersions']:,} earlier)" if "earlierVersions" in data else ""
        console().print(Text(f"\nHistory{earlier}", "bold"))
        _print_grid(
            (_id(each), Text(each["createdAt"][:10], "dim"), _diff(each.get("diff", each["claim"])))
            for each in data["lineage"]
        )
    _near(data["proximity"])


def _near(near: Sequence[Json]) -> None:
    if near:
        console().print(Text("\nNear it", "bold"))
        _print_grid(
            (
                _id(each),
                Text(_spoken(each["relation"]), _COLOURS[each["relation"]]),
                _with_marks(each["claim"], each, _REMOVED),
            )
            for each in near
        )


def _listed(envelope: Envelope, rows: Iterable[Sequence[RenderableType]]) -> None:
    console().print(plain(envelope["summary"], "bold"))
    _print_grid(rows)
    if more := envelope["data"]["total"] - len(envelope["data"]["items"]):
        console().print(Text(f"… and {more:,} more; --limit shows up to 100.", "dim"))


def _belief_cells(belief: Json) -> Sequence[RenderableType]:
    notes = [
        belief["category"],
        belief["source"],
        f"{belief['certainty']:.0%}",
        belief.get("date"),
        "pinned" if "pinned" in belief else None,
        belief.get("project"),
    ]
    line = plain(belief["claim"]) + _note(" · ".join(filter(None, notes)) + " ·") + " "
    line += _state(belief)
    if "flags" in belief:
        line += Text(" ") + plain(f"· {_spoken_flags(belief)}", "yellow")
    if "via" in belief:
        line += Text(f" · replaced #{belief['via']}", "dim")
    if rivals := belief.get("conflictsWith"):
        line += Text(f" · may conflict with {', '.join(f'#{key}' for key in rivals)}", "red")
    return _id(belief), line


def _state(belief: Json) -> Text:
    if "supersededBy" in belief:
        return Text(f"superseded by #{belief['supersededBy']}", "magenta")
    state = belief.get("status") or belief["strength"]
    return Text(state, _COLOURS.get(state, "magenta"))


def _diff(marked: str) -> Text:
    text = plain(marked)
    text.highlight_regex(_REMOVED, "red")
    text.highlight_regex(_ADDED, "green")
    return text


def _with_marks(claim: str, row: Json, side: str) -> Text:
    """The claim, with those of its words underlined that the other claim lacks."""
    text = plain(claim)
    if row.get("relation") != "related":
        text.highlight_words(re.findall(side, row.get("differs", "")), "bold underline")
    return text


def _print_grid(rows: Iterable[Sequence[RenderableType]]) -> None:
    """Rows whose last cell wraps."""
    listed = list(rows)
    if listed:
        grid = Table.grid(padding=(0, 2))
        for _ in listed[0][:-1]:
            grid.add_column(no_wrap=True)
        grid.add_column(overflow="fold")
        for row in listed:
            grid.add_row(*row)
        console().print(grid)


def _bar(share: float, colour: str) -> Text:
    filled = round(share * _BAR_WIDTH)
    return Text.assemble(("█" * filled, colour), ("░" * (_BAR_WIDTH - filled), "dim"))


def _id(record: Json) -> Text:
    return Text(f"#{record['id']}", "cyan")


def _note(text: str, style: str = "dim") -> Text:
    """A second line on a terminal. In a pipe, a record stays on one."""
    return Text("\n" if console().is_terminal else "  ") + plain(text, style)


def _spoken_flags(belief: Json) -> str:
    files = {"source_changed": f" ({', '.join(belief.get('changedFiles', ()))})"}
    return ", ".join(_spoken(flag) + files.get(flag, "") for flag in belief.get("flags", ()))


def _spoken(name: str) -> str:
    return name.replace("_", " ")


LAYOUTS: dict[str, Callable[[Envelope], None]] = {
    "written": _written,
    "detail": _detail,
    "beliefs": _beliefs,
    "flags": _flags,
    "conflicts": _conflicts,
    "log": _log,
    "status": _status,
    "trends": lambda envelope: print_data(envelope["summary"], envelope["data"]),
}
