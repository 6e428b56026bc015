"""How results look in a terminal."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from ghostpaw_core.cli.terminal import console, plain
from ghostpaw_core.text import camel_case, clip, format_count, printable
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.report.advice import describe_lapses, describe_role
from ghostpaw_souls._views.report.findings import Lapses
from ghostpaw_souls.ether import Entry

_SHEET_WIDTH = 100
_ESSENCE_CHARS = 1_200
_THEMES_SHOWN = 6
_BAR_CELLS = 10
_RELATION_STYLES = {"novel": "cyan", "reinforcing": "green", "contradicting": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_roster(data: Json) -> None:
    table = _table(
        _number("id"),
        _words("name", "bold"),
        *map(_number, ("level", "traits", "pending")),
        Column("state", no_wrap=True),
        _words("description", "dim"),
    )
    for row in data["items"]:
        state = "dormant" if "retiredAt" in row else "gathering"
        table.add_row(
            str(row["id"]),
            plain(row["name"]),
            str(row["level"]),
            f"{row['activeTraits']}/{row['traitLimit']}",
            str(row.get("pendingShards", "")),
            Text("✦ ready", "bold yellow")
            if row.get("crystallizationReady")
            else Text(state, "dim"),
            plain(row.get("description", "")),
        )
    _print_page(table, data, "No souls here. `create` founds one, and so does `ether manifest`.")


def print_sheet(soul: Soul, traits: Sequence[Trait], profile: Json, evidence: Json) -> None:
    essence = Text(printable(clip(soul.essence, _ESSENCE_CHARS)))
    if len(soul.essence) > _ESSENCE_CHARS:
        essence.append(f"\n`render` prints all {len(soul.essence):,} characters.", "dim")
    stale = {trait["id"] for trait in profile["traits"] if trait.get("stale")}
    parts: list[RenderableType] = (
        [plain(soul.description, "italic"), ""] if soul.description else []
    )
    parts += [_stats(soul, profile), *_section("Essence", essence)]
    if traits:
        lapses = {each["id"]: each["lapses"] for each in evidence["traits"] if "lapses" in each}
        parts += _section("Traits", _traits(traits, stale, lapses))
    if evidence["clusters"]:
        parts += _section("Themes", _themes(evidence["clusters"]))
    if steps := evidence["suggestedActions"]:
        bullets = Table.grid(padding=(0, 1))
        for step in steps:
            bullets.add_row("•", Text(step))
        parts += _section("Next", bullets)
    panel = Panel(
        Group(*parts),
        title=Text.assemble(plain(soul.name, "bold"), (f"  Level {soul.level}", "bold yellow")),
        subtitle=Text(f"soul {soul.id}, version {soul.version}", "dim"),
        title_align="left",
        subtitle_align="right",
        border_style="magenta",
        padding=(1, 2),
        width=min(console().width, _SHEET_WIDTH),
    )
    console().print(panel)


def print_history(data: Json) -> None:
    table = _table(_number("version"), _number("level"), Column("when", style="dim", no_wrap=True))
    table.add_column("change", overflow="fold")
    for row in data["items"]:
        mark = Text(" (forced)" if row.get("forced") else "", "bold red")
        reason = Text.assemble(plain(row["reason"]), mark)
        table.add_row(str(row["version"]), str(row["level"]), _minute(row["at"]), reason)
    _print_page(table, data, "No versions here.")


def print_diff(data: Json) -> None:
    for line in printable(data["diff"]).split("\n"):
        console().print(Text(line, _DIFF_STYLES.get(line[:1], "")), soft_wrap=True)


def print_entries(data: Json) -> None:
    table = _table(_number("id"), _words("name", "bold"), _number("size"), _words("about", "dim"))
    for row in data["items"]:
        size, about = f"{row['chars']:,}", plain(clip(row["description"], 100))
        table.add_row(str(row["id"]), plain(clip(row["name"], 40)), size, about)
    _print_page(table, data, "No prompt matches.")


def print_entry_heading(entry: Entry) -> None:
    facts = ", ".join(filter(None, [f"entry {entry.id}", entry.source_id, entry.category]))
    console().print(Text.assemble(plain(entry.name, "bold"), "  ", plain(facts, "dim")))
    if entry.description:
        console().print(plain(entry.description, "italic"))
    console().print()


def print_sources(data: Json) -> None:
    table = _table(
        _words("id", "bold"), _number("entries"), _words("refreshed"), _words("location")
    )
    for row in data["items"]:
        state = plain(_minute(row.get("refreshedAt", "never")))
        if error := row.get("lastError"):
            state = Text.assemble(state, " ", plain(f"(failed: {error})", "red"))
        table.add_row(plain(row["id"]), f"{row['entryCount']:,}", state, plain(row["location"]))
    _print_page(table, data, "No sources. `ether refresh` adds the two public catalogues.")


def print_lines(texts: Iterable[str]) -> None:
    for text in texts:
        console().print(plain(text))


def show_spinner(label: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal."""
    return console(stderr=True).status(label)


def _stats(soul: Soul, profile: Json) -> Table:
    health, used = profile["health"], len(profile["traits"])
    filled = round(health * _BAR_CELLS)
    bar = Text.assemble(("█" * filled, "green"), ("░" * (_BAR_CELLS - filled), "dim"))
    slots = Text.assemble(("◆" * used, "cyan"), ("◇" * (soul.trait_limit - used), "dim"))
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(), padding=(0, 2))
    measured = Text.assemble(bar, f"  {health:.0%}")
    grid.add_row("Health", Text("Not observed yet", "dim") if profile.get("founding") else measured)
    grid.add_row("Slots", Text.assemble(slots, f"  {used} of {soul.trait_limit}"))
    grid.add_row("Evidence", format_count(profile["pendingShards"], "pending shard"))
    grid.add_row("Gate", _gate(soul, profile))
    return grid


def _gate(soul: Soul, profile: Json) -> Text:
    if soul.dormant:
        return Text("Dormant: it can't be changed.", "dim")
    if profile.get("founding"):
        return Text("Open: it is being founded.", "green")
    if profile["crystallizationReady"]:
        return Text("✦ Ready to change", "bold yellow")
    return Text(f"Closed. It needs {'; '.join(profile['missing'])}.")


def _traits(traits: Sequence[Trait], stale: set[int], lapses: dict[int, Json]) -> Table:
    grid = Table.grid(_number("", "dim"), Column(ratio=1), _number(""), padding=(0, 2), expand=True)
    for trait in traits:
        cited = Text(f"{trait.citations} cited", "cyan" if trait.citations else "dim")
        wording = Text.assemble(plain(trait.principle), "\n", plain(trait.provenance, "dim"))
        if seen := lapses.get(trait.id):
            given: Json = {each.name: seen.get(camel_case(each.name)) for each in fields(Lapses)}
            record = Lapses(**given)
            wording.append(f"\n{describe_lapses(record)}", "yellow")
        flag = Text("\nstale" if trait.id in stale else "", "yellow")
        grid.add_row(str(trait.id), wording, Text.assemble(cited, flag))
    return grid


def _themes(clusters: Sequence[Json]) -> Table:
    grid = Table.grid(_number(""), Column(ratio=1), padding=(0, 2), expand=True)
    for theme in clusters[:_THEMES_SHOWN]:
        relation = theme["relation"]
        bearing = describe_role(theme.get("role"), theme.get("traitId"))
        shards = format_count(theme.get("size", len(theme["shardIds"])), "shard")
        facts = f", {shards} from {format_count(theme['sourceCount'], 'source')}"
        example = plain(theme["examples"][0])
        about = Text.assemble(example, "\n", (bearing, _RELATION_STYLES[relation]), (facts, "dim"))
        grid.add_row(f"{theme['weight']:.1f}", about)
    if clusters[_THEMES_SHOWN:]:
        grid.add_row("", Text("Lighter themes are left out.", "dim"))
    return grid


def _section(title: str, body: RenderableType) -> list[RenderableType]:
    return ["", Rule(Text(title, "bold"), align="left", style="dim"), body]


def _table(*columns: Column) -> Table:
    return Table(*columns, box=None, header_style="dim", pad_edge=False)


def _number(header: str, style: str = "") -> Column:
    return Column(header, style=style, justify="right", no_wrap=True)


def _words(header: str, style: str = "") -> Column:
    return Column(header, style=style, overflow="fold")


def _minute(iso: str) -> str:
    return iso[: len("2027-03-22T09:00")].replace("T", " ")


def _print_page(table: Table, data: Json, empty: str) -> None:
    console().print(table if data["items"] else empty)
    if cursor := data.get("nextCursor"):
        console().print(Text(f"{data['total']:,} in all; --skip {cursor} shows the next.", "dim"))
