"""How results look in a terminal."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from ghostpaw_core.cli.terminal import console, plain_text
from ghostpaw_core.text import camel_case, clip, format_count, printable
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.report.advice import describe_lapses, describe_role
from ghostpaw_souls._views.report.findings import Lapses
from ghostpaw_souls.ether import Entry

_SHEET_WIDTH = 100
_ESSENCE_CHARS = 1_200
_ENTRY_NAME_CHARS = 40
_ENTRY_DESCRIPTION_CHARS = 100
_THEMES_SHOWN = 6
_BAR_CELLS = 10
_RELATION_STYLES = {"novel": "cyan", "reinforcing": "green", "contradicting": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_roster(data: Json) -> None:
    table = _plain_table(
        _number_column("id"),
        _text_column("name", "bold"),
        _number_column("level"),
        _number_column("traits"),
        _number_column("pending"),
        Column("state", no_wrap=True),
        _text_column("description", "dim"),
    )
    for row in data["items"]:
        table.add_row(
            str(row["id"]),
            plain_text(row["name"]),
            str(row["level"]),
            f"{row['activeTraits']}/{row['traitLimit']}",
            str(row.get("pendingShards", "")),
            _roster_state(row),
            plain_text(row.get("description", "")),
        )
    _print_page(table, data, "No souls here. `create` founds one, and so does `ether manifest`.")


def print_sheet(soul: Soul, traits: Sequence[Trait], profile: Json, evidence: Json) -> None:
    parts: list[RenderableType] = []
    if soul.description:
        parts += [plain_text(soul.description, "italic"), ""]
    parts.append(_stats_grid(soul, profile))
    parts += _section("Essence", _essence_text(soul))
    if traits:
        parts += _section("Traits", _traits_grid(traits, profile, evidence))
    if evidence["clusters"]:
        parts += _section("Themes", _themes_grid(evidence["clusters"]))
    if evidence["suggestedActions"]:
        parts += _section("Next", _bullet_list(evidence["suggestedActions"]))
    panel = Panel(
        Group(*parts),
        title=Text.assemble(
            plain_text(soul.name, "bold"), (f"  Level {soul.level}", "bold yellow")
        ),
        subtitle=Text(f"soul {soul.id}, version {soul.version}", "dim"),
        title_align="left",
        subtitle_align="right",
        border_style="magenta",
        padding=(1, 2),
        width=min(console().width, _SHEET_WIDTH),
    )
    console().print(panel)


def print_history(data: Json) -> None:
    table = _plain_table(
        _number_column("version"),
        _number_column("level"),
        Column("when", style="dim", no_wrap=True),
        _text_column("change"),
    )
    for row in data["items"]:
        reason = plain_text(row["reason"])
        if row.get("forced"):
            reason = Text.assemble(reason, (" (forced)", "bold red"))
        table.add_row(str(row["version"]), str(row["level"]), _format_to_minute(row["at"]), reason)
    _print_page(table, data, "No versions here.")


def print_diff(data: Json) -> None:
    for line in printable(data["diff"]).split("\n"):
        console().print(Text(line, _DIFF_STYLES.get(line[:1], "")), soft_wrap=True)


def print_entries(data: Json) -> None:
    table = _plain_table(
        _number_column("id"),
        _text_column("name", "bold"),
        _number_column("size"),
        _text_column("about", "dim"),
    )
    for row in data["items"]:
        name = clip(row["name"], _ENTRY_NAME_CHARS)
        description = clip(row["description"], _ENTRY_DESCRIPTION_CHARS)
        table.add_row(
            str(row["id"]), plain_text(name), f"{row['chars']:,}", plain_text(description)
        )
    _print_page(table, data, "No prompt matches.")


def print_entry_heading(entry: Entry) -> None:
    facts = f"entry {entry.id}, {entry.source_id}"
    if entry.category:
        facts += f", {entry.category}"
    console().print(Text.assemble(plain_text(entry.name, "bold"), "  ", plain_text(facts, "dim")))
    if entry.description:
        console().print(plain_text(entry.description, "italic"))
    console().print()


def print_sources(data: Json) -> None:
    table = _plain_table(
        _text_column("id", "bold"),
        _number_column("entries"),
        _text_column("refreshed"),
        _text_column("location"),
    )
    for row in data["items"]:
        state = plain_text(_format_to_minute(row.get("refreshedAt", "never")))
        if error := row.get("lastError"):
            state = Text.assemble(state, " ", plain_text(f"(failed: {error})", "red"))
        table.add_row(
            plain_text(row["id"]), f"{row['entryCount']:,}", state, plain_text(row["location"])
        )
    _print_page(table, data, "No sources. `ether refresh` adds the two public catalogues.")


def print_lines(texts: Iterable[str]) -> None:
    for text in texts:
        console().print(plain_text(text))


def show_spinner(label: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal."""
    return console(stderr=True).status(label)


def _roster_state(row: Json) -> Text:
    if row.get("crystallizationReady"):
        return Text("✦ ready", "bold yellow")
    if "retiredAt" in row:
        return Text("dormant", "dim")
    return Text("gathering", "dim")


def _essence_text(soul: Soul) -> Text:
    text = Text(printable(clip(soul.essence, _ESSENCE_CHARS)))
    if len(soul.essence) > _ESSENCE_CHARS:
        text.append(f"\n`render` prints all {len(soul.essence):,} characters.", "dim")
    return text


def _stats_grid(soul: Soul, profile: Json) -> Table:
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(), padding=(0, 2))
    grid.add_row("Health", _health_bar(profile))
    grid.add_row("Slots", _slots_bar(len(profile["traits"]), soul.trait_limit))
    grid.add_row("Evidence", format_count(profile["pendingShards"], "pending shard"))
    grid.add_row("Gate", _gate_state(soul, profile))
    return grid


def _health_bar(profile: Json) -> Text:
    if profile.get("founding"):
        return Text("Not observed yet", "dim")
    health = profile["health"]
    full_count = round(health * _BAR_CELLS)
    empty_count = _BAR_CELLS - full_count
    return Text.assemble(("█" * full_count, "green"), ("░" * empty_count, "dim"), f"  {health:.0%}")


def _slots_bar(used_count: int, limit: int) -> Text:
    free_count = limit - used_count
    label = f"  {used_count} of {limit}"
    return Text.assemble(("◆" * used_count, "cyan"), ("◇" * free_count, "dim"), label)


def _gate_state(soul: Soul, profile: Json) -> Text:
    if soul.dormant:
        return Text("Dormant: it can't be changed.", "dim")
    if profile.get("founding"):
        return Text("Open: it is being founded.", "green")
    if profile["crystallizationReady"]:
        return Text("✦ Ready to change", "bold yellow")
    return Text(f"Closed. It needs {'; '.join(profile['missing'])}.")


def _traits_grid(traits: Sequence[Trait], profile: Json, evidence: Json) -> Table:
    stale_ids = {row["id"] for row in profile["traits"] if row.get("stale")}
    lapses_by_id = {row["id"]: row.get("lapses") for row in evidence["traits"]}
    grid = Table.grid(
        _number_column("", "dim"), Column(ratio=1), _number_column(""), padding=(0, 2), expand=True
    )
    for trait in traits:
        wording = Text.assemble(
            plain_text(trait.principle), "\n", plain_text(trait.provenance, "dim")
        )
        lapses = _lapses_from_json(lapses_by_id.get(trait.id))
        wording.append(f"\n{describe_lapses(lapses)}", "yellow" if lapses else "dim")
        citation_style = "cyan" if trait.citations else "dim"
        status = Text.assemble((f"{trait.citations} cited", citation_style))
        if trait.id in stale_ids:
            status.append("\nstale", "yellow")
        grid.add_row(str(trait.id), wording, status)
    return grid


def _lapses_from_json(data: Json | None) -> Lapses | None:
    if data is None:
        return None
    values: Json = {field.name: data.get(camel_case(field.name)) for field in fields(Lapses)}
    return Lapses(**values)


def _themes_grid(themes: Sequence[Json]) -> Table:
    grid = Table.grid(_number_column(""), Column(ratio=1), padding=(0, 2), expand=True)
    for theme in themes[:_THEMES_SHOWN]:
        role = describe_role(theme.get("role"), theme.get("traitId"))
        shards = format_count(theme.get("size", len(theme["shardIds"])), "shard")
        sources = format_count(theme["sourceCount"], "source")
        examples = theme["examples"] or ["(In other projects. `--scope all` quotes them.)"]
        description = Text.assemble(
            plain_text(examples[0]),
            "\n",
            (role, _RELATION_STYLES[theme["relation"]]),
            (f", {shards} from {sources}", "dim"),
        )
        if theme.get("suggested"):
            description.append("; only suggested by their words", "dim")
        if "exampleProjects" in theme:
            description.append(plain_text(f"; quoted from {theme['exampleProjects'][0]}", "dim"))
        grid.add_row(f"{theme['weight']:.1f}", description)
    if len(themes) > _THEMES_SHOWN:
        grid.add_row("", Text("Lighter themes are left out.", "dim"))
    return grid


def _bullet_list(texts: Iterable[str]) -> Table:
    grid = Table.grid(padding=(0, 1))
    for text in texts:
        grid.add_row("•", Text(text))
    return grid


def _section(title: str, body: RenderableType) -> list[RenderableType]:
    return ["", Rule(Text(title, "bold"), align="left", style="dim"), body]


def _plain_table(*columns: Column) -> Table:
    return Table(*columns, box=None, header_style="dim", pad_edge=False)


def _number_column(header: str, style: str = "") -> Column:
    return Column(header, style=style, justify="right", no_wrap=True)


def _text_column(header: str, style: str = "") -> Column:
    return Column(header, style=style, overflow="fold")


def _format_to_minute(iso: str) -> str:
    return iso[: len("2027-03-22T09:00")].replace("T", " ")


def _print_page(table: Table, data: Json, if_empty: str) -> None:
    if data["items"]:
        console().print(table)
    else:
        console().print(if_empty)
    if cursor := data.get("nextCursor"):
        console().print(Text(f"{data['total']:,} in all; --skip {cursor} shows the next.", "dim"))
