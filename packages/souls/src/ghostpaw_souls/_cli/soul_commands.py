"""The commands for looking at souls and observing them."""

from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.brief import with_notes
from ghostpaw_core.cli import Cli, agent_commands, data_commands
from ghostpaw_core.tools import Envelope, success
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.service import OWN_EXPORT_FORMAT
from ghostpaw_souls import _brief, read
from ghostpaw_souls._database import list_brief_notes
from ghostpaw_souls._database.exchange import TRANSFER
from ghostpaw_souls._entities.shards.shard import Stance
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._product import PRODUCT
from ghostpaw_souls.tools import _inspect as inspect_tool
from ghostpaw_souls.tools import _manage as manage_tool
from ghostpaw_souls.tools import _observe as observe_tool
from ghostpaw_souls.tools import _review as review_tool
from ghostpaw_souls.tools._shared import soul_data

cli = Cli(PRODUCT)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The soul's name or id.")]
SoulOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Default: $GHOSTPAW_SOUL, or the one in use.")
]
Limit = Annotated[int, typer.Option(min=1, max=100, help="The most rows to show.")]
ShardIds = Annotated[list[int], typer.Argument(metavar="ID...", help="The observations' ids.")]
Skip = Annotated[int, typer.Option(min=0, help="Rows to skip.")]


@cli.app.command("list")
def list_souls(
    dormant: Annotated[bool, typer.Option("--dormant", help="List the retired ones.")] = False,
    limit: Limit = 100,
    skip: Skip = 0,
) -> None:
    """List the souls, and which are ready to change."""
    from ghostpaw_souls._cli import layouts

    view = review_tool.list_dormant if dormant else review_tool.list_active
    cli.exit_with_summary(cli.run_action(view, limit=limit, cursor=skip), layouts.print_roster)


@cli.app.command()
def show(name: Name) -> None:
    """Show a soul's character sheet, with its evidence."""
    from ghostpaw_core.cli import terminal
    from ghostpaw_souls._cli import layouts

    envelope = cli.run_action(inspect_tool.inspect, soul_id=name, include_evidence=True)

    def print_sheet(data: Json) -> None:
        # The reply has only excerpts of the texts, and a sheet shows them whole.
        with cli.open_database() as db:
            soul = read.get_soul(db, data["profile"]["id"])
            traits = read.list_traits(db, soul.id)
        layouts.print_sheet(soul, traits, data["profile"], data["evidence"])
        terminal.print_origin(data)

    cli.exit_with_summary(envelope, print_sheet)


@cli.app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    essence: Annotated[str, typer.Argument(metavar="ESSENCE", help="Who it is and how it thinks.")],
    description: Annotated[str | None, typer.Option(help="One line about it.")] = None,
) -> None:
    """Found a soul."""
    cli.exit_with_summary(
        cli.run_action(manage_tool.create, name=name, essence=essence, description=description)
    )


@cli.app.command()
def use(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A name or id.")] = None,
    everywhere: Annotated[
        bool, typer.Option("--global", help="For every project that has no soul of its own.")
    ] = False,
    none: Annotated[bool, typer.Option("--none", help="Undo the choice.")] = False,
) -> None:
    """Make a soul this project's identity. Without a name, say which one is."""
    scope = "global" if everywhere else None
    if name and none:
        raise typer.BadParameter("Give a name or --none, not both.")
    if name:
        envelope = cli.run_action(manage_tool.use, soul_id=name, scope=scope)
    elif none:
        envelope = cli.run_action(manage_tool.use_none, scope=scope)
    else:
        envelope = _soul_in_use_reply(scope)
    cli.exit_with_summary(envelope)


def _soul_in_use_reply(scope: str | None) -> Envelope:
    with cli.open_database() as db:
        soul = read.get_soul_in_use(db, scope=scope)
    if soul is None:
        return success("No soul is chosen. `use NAME` chooses one.")
    if soul.dormant:
        summary = f"{short_name(soul)} is chosen, but dormant, so agents get no soul."
        return success(f"{summary} `use NAME` chooses another.", soul_data(soul))
    return success(f"{short_name(soul)} is in use.", soul_data(soul))


@cli.app.command()
def render(
    name: Name,
    provenance: Annotated[
        bool, typer.Option("--provenance", help="Add each trait's evidence.")
    ] = False,
    version: Annotated[int | None, typer.Option(min=1, help="A past version.")] = None,
    max_chars: Annotated[
        int | None, typer.Option(min=1, help="Drop the weakest traits to fit.")
    ] = None,
) -> None:
    """Print a soul's system prompt."""
    with cli.open_database() as db:
        prompt = read.fit_soul(db, name, max_chars, include_provenance=provenance, version=version)
    data = {"renderedIdentity": prompt.text, "droppedTraitIds": prompt.dropped_trait_ids or None}
    envelope = success("The prompt.", data, warnings=inspect_tool.size_warnings(prompt))
    cli.exit_with_summary(envelope, lambda _: cli.print_text(prompt.text))


@cli.app.command()
def observe(
    name: Name,
    content: Annotated[str, typer.Argument(metavar="TEXT", help="What happened.")],
    source: Annotated[str, typer.Option(help="The channel that it came through.")] = "user",
    tag: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    sealed: Annotated[bool, typer.Option("--sealed", help="Hide it until revealed.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Keep it from the team.")] = False,
    supports: Annotated[
        int | None, typer.Option(metavar="TRAIT", help="The id of a trait that was followed.")
    ] = None,
    contradicts: Annotated[
        int | None, typer.Option(metavar="TRAIT", help="The id of a trait that wasn't: a lapse.")
    ] = None,
    same_as: Annotated[
        int | None, typer.Option(metavar="ID", help="An earlier observation of the same mistake.")
    ] = None,
) -> None:
    """Record an observation of a soul, in this project."""
    if supports is not None and contradicts is not None:
        raise typer.BadParameter("Give --supports or --contradicts, not both.")
    stance: Stance | None = None
    trait_id = None
    if supports is not None:
        stance = "supports"
        trait_id = supports
    elif contradicts is not None:
        stance = "contradicts"
        trait_id = contradicts
    envelope = cli.run_action(
        observe_tool.drop,
        content=content,
        source=source,
        soul_ids=[name],
        tags=tag,
        sealed=sealed,
        private=private,
        stance=stance,
        trait_id=trait_id,
        same_as=same_as,
    )
    cli.exit_with_summary(envelope, lambda _: cli.print_text(_format_questions(envelope)))


def _format_questions(envelope: Envelope) -> str:
    """The summary, and the nearest traits and themes, each with the command that states it."""
    lines = [envelope["summary"]]
    for step in envelope.get("next", ()):
        call = step["suggestedInput"]
        if step["tool"] != "observe_soul":
            continue
        command = f"observe_soul --action {call['action']} --shard-ids {call['shardIds'][0]}"
        if "sameAs" in call:
            command += f" --same-as {call['sameAs']}"
        else:
            command += f" --stance {call['stance']} --trait-id {call['traitId']}"
        lines += [f"{step['message']}:", f"  ghostpaw-souls {command}"]
    return "\n".join(lines)


@cli.app.command()
def share(shard_ids: ShardIds) -> None:
    """Let private observations go to their project's team."""
    cli.exit_with_summary(cli.run_action(observe_tool.share, shard_ids=shard_ids))


@cli.app.command()
def unshare(shard_ids: ShardIds) -> None:
    """Make observations private."""
    cli.exit_with_summary(cli.run_action(observe_tool.unshare, shard_ids=shard_ids))


@cli.app.command()
def move(
    shard_ids: ShardIds,
    project: Annotated[str, typer.Argument(help="A name, a folder such as `.`, or global.")],
) -> None:
    """File observations in another project."""
    cli.exit_with_summary(cli.run_action(observe_tool.move, shard_ids=shard_ids, scope=project))


@cli.app.command()
def history(name: Name, limit: Limit = 100, skip: Skip = 0) -> None:
    """List a soul's versions, newest first."""
    from ghostpaw_souls._cli import layouts

    cli.exit_with_summary(
        cli.run_action(review_tool.list_history, soul_id=name, limit=limit, cursor=skip),
        layouts.print_history,
    )


@cli.app.command()
def diff(
    name: Name,
    old: Annotated[int, typer.Argument(metavar="A", help="A version's number.")],
    new: Annotated[int | None, typer.Argument(metavar="[B]", help="Default: the current.")] = None,
) -> None:
    """Show what changed between two versions."""
    from ghostpaw_souls._cli import layouts

    with cli.open_database() as db:
        soul = read.get_soul(db, name)
        if new is None:
            new = soul.version
        changes = read.diff_versions(db, soul.id, old, new)
    if changes:
        cli.exit_with_summary(success("The prompts differ.", {"diff": changes}), layouts.print_diff)
    else:
        cli.exit_with_summary(success("The two versions have the same prompt.", {"diff": changes}))


@cli.app.command(rich_help_panel=agent_commands.PANEL)
def brief(
    soul: SoulOption = None,
    max_chars: Annotated[
        int, typer.Option("--max-chars", "--maxChars", min=1)
    ] = _brief.BRIEF_CHARS,
) -> None:
    """Print the identity that an agent should take on as it starts."""
    with cli.open_database() as db:
        text = with_notes(
            lambda room: _brief.brief(db, room, soul), list_brief_notes(db), max_chars
        )
        cli.print_brief(text, max_chars)


@cli.app.command(rich_help_panel=data_commands.PANEL)
def export(
    format: Annotated[
        str, typer.Option(help="jsonl holds everything; markdown and subagent hold one soul.")
    ] = "jsonl",
    soul: SoulOption = None,
    all_projects: data_commands.AllProjects = False,
) -> None:
    """Write your data to standard output."""
    is_own_format = format == OWN_EXPORT_FORMAT
    if is_own_format and soul:
        raise limits.invalid_field(
            "--soul", f"is for one soul's prompt; a {OWN_EXPORT_FORMAT} export holds everything"
        )
    if all_projects and not is_own_format:
        raise limits.invalid_field("--all", f"is for a {OWN_EXPORT_FORMAT} export")
    only = soul
    if is_own_format:
        only = data_commands.choose_export_scope(cli, format, all_projects)
    with cli.open_database() as db:
        TRANSFER.export(db, cli.output(is_json=is_own_format), format=format, only=only)
