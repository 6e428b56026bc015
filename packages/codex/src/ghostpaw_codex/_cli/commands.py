"""The commands for remembering, finding and revising beliefs."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, SOURCES
from ghostpaw_codex._product import PRODUCT
from ghostpaw_codex.tools import _search as search_tool
from ghostpaw_core import clock, limits
from ghostpaw_core.cli import Cli
from ghostpaw_core.text import kebab_case
from ghostpaw_core.tools import Envelope

cli = Cli(PRODUCT)

_DEFAULT_LIMIT = 10
_SOURCES = f"One of: {', '.join(SOURCES)}."
_CATEGORIES = f"One of: {', '.join(CATEGORIES)}."

Words = Annotated[list[str], typer.Argument(metavar="TEXT", show_default=False)]
BeliefId = Annotated[
    str, typer.Argument(metavar="ID", help="Its id or its key.", show_default=False)
]
Limit = Annotated[int | None, typer.Option("--limit", "-n", help="How many to show, up to 100.")]
BeliefIds = Annotated[
    list[str], typer.Argument(metavar="ID...", help="Their ids or keys.", show_default=False)
]
Private = Annotated[
    bool | None,
    typer.Option(
        "--private/--shared",
        help="Whether it is kept from the team. Default: preferences are.",
        show_default=False,
    ),
]
Provenance = Annotated[str | None, typer.Option(help="Where it came from.")]
Cues = Annotated[list[str] | None, typer.Option(help="When it matters. Repeatable.")]
Files = Annotated[list[str] | None, typer.Option(help="A file it is about. Repeatable.")]
Before = Annotated[
    list[str] | None,
    typer.Option(help="The start of a shell command to stop once in a conversation. Repeatable."),
]
Strict = Annotated[
    bool | None,
    typer.Option(help="Ask you before those commands, each time.", show_default=False),
]
Since = Annotated[str | None, typer.Option(help="Only what was remembered from that day on.")]
Until = Annotated[str | None, typer.Option(help="Only what was remembered up to that day.")]


@cli.app.command()
def remember(
    claim: Words,
    source: Annotated[str, typer.Option(help=_SOURCES)] = "explicit",
    category: Annotated[str | None, typer.Option(help=f"{_CATEGORIES} Default: fact.")] = None,
    certainty: Annotated[
        float | None, typer.Option(help="0.1 to 0.99. Default: by source.")
    ] = None,
    provenance: Provenance = None,
    cue: Cues = None,
    file: Files = None,
    before: Before = None,
    strict: Strict = None,
    private: Private = None,
    replaces: Annotated[
        str | None, typer.Option(metavar="ID", help="The belief that it succeeds.")
    ] = None,
) -> None:
    """Remember a claim, and see which beliefs are near it."""
    _run_tool_and_exit(
        "remember_belief",
        "written",
        claim=" ".join(claim),
        provenance=provenance,
        source=source,
        category=category,
        certainty=certainty,
        cues=cue,
        files=_resolve_shell_paths(file),
        before=before,
        strict=strict,
        private=private,
        replaces=replaces,
    )


@cli.app.command()
def search(
    query: Words,
    limit: Limit = None,
    category: Annotated[str | None, typer.Option(help=_CATEGORIES)] = None,
    source: Annotated[str | None, typer.Option(help=_SOURCES)] = None,
    as_of: Annotated[str | None, typer.Option(help="What was believed on that day.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Also ended beliefs.")] = False,
    since: Since = None,
    until: Until = None,
) -> None:
    """Find beliefs by meaning and by words."""
    # Called directly, the action spares the command pydantic's import.
    fields: dict[str, Any] = {"category": category, "source": source, "include_history": history}
    for name, when in (("as_of", as_of), ("since", since), ("until", until)):
        fields[name] = when and clock.parse(when, f"--{kebab_case(name)}")
    fields["limit"] = _DEFAULT_LIMIT if limit is None else limits.integer(limit, "--limit", 1, 100)
    show_and_exit(cli.run_action(search_tool.search, query=" ".join(query), **fields), "beliefs")


@cli.app.command()
def show(belief_id: BeliefId) -> None:
    """Show a belief with its history and the beliefs near it."""
    _run_tool_and_exit("inspect_codex_item", "detail", beliefId=belief_id)


@cli.app.command()
def review(
    view: Annotated[
        str | None, typer.Argument(help="flags, status, log, trends, beliefs, conflicts or pairs.")
    ] = None,
    limit: Limit = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """See the memory's health, its open conflicts and what needs a look; or one view."""
    if not view and (since or until):
        view = "beliefs"
    if view or cli.wants_json:
        _run_tool_and_exit(
            "review_codex",
            view or "flags",
            view=view or None,
            limit=limit,
            since=since,
            until=until,
        )
    from ghostpaw_codex._cli import layouts

    for section in ("status", "conflicts", "pairs", "flags"):
        section_limit = None if section == "status" else limit or _DEFAULT_LIMIT
        envelope = cli.call_tool(
            PRODUCT.tool("review_codex"), {"view": section, "limit": section_limit}
        )
        if not envelope["ok"]:
            cli.exit_with_summary(envelope)
        layouts.print_overview_section(section, envelope)


@cli.app.command()
def confirm(belief_id: BeliefId, provenance: Provenance = None) -> None:
    """Say that a belief still holds."""
    _run_tool_and_exit(
        "revise_belief", "written", action="confirm", beliefId=belief_id, provenance=provenance
    )


@cli.app.command()
def correct(
    belief_id: BeliefId,
    claim: Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", show_default=False)] = None,
    source: Annotated[
        str | None, typer.Option(help=f"{_SOURCES} A new claim's default: explicit.")
    ] = None,
    provenance: Provenance = None,
    category: Annotated[str | None, typer.Option(help=_CATEGORIES)] = None,
    cue: Cues = None,
    file: Files = None,
    before: Before = None,
    strict: Strict = None,
    no_guards: Annotated[bool, typer.Option("--no-guards", help="Remove its guards.")] = False,
) -> None:
    """Replace a belief's claim, keeping the old one as history; or change only its details."""
    fields: dict[str, object] = {
        "beliefId": belief_id,
        "source": source,
        "provenance": provenance,
        "category": category,
        "cues": cue,
        "files": _resolve_shell_paths(file),
        "before": before,
        "strict": strict,
    }
    if no_guards:
        if before:
            raise limits.invalid_field("--no-guards", "can't go with --before")
        fields["before"] = []
    if claim:
        fields.update(claim=" ".join(claim), source=source or "explicit")
    _run_tool_and_exit("revise_belief", "written", action="correct", **fields)


@cli.app.command()
def forget(
    belief_id: BeliefId,
    successor: Annotated[str | None, typer.Option(help="The belief that replaces it.")] = None,
) -> None:
    """Take a belief out of recall. It can be restored."""
    _run_tool_and_exit(
        "revise_belief", "written", action="forget", beliefId=belief_id, successorId=successor
    )


@cli.app.command()
def dismiss(belief_id: BeliefId, other_id: BeliefId) -> None:
    """Say that two near or conflicting beliefs both hold."""
    _run_tool_and_exit(
        "dismiss_proximity", "written", beliefA=belief_id, beliefB=other_id, permanent=True
    )


@cli.app.command()
def restore(belief_id: BeliefId) -> None:
    """Bring a forgotten belief back."""
    _run_tool_and_exit("revise_belief", "written", action="restore", beliefId=belief_id)


@cli.app.command()
def pin(belief_id: BeliefId) -> None:
    """Keep a belief in every brief. This makes it private."""
    _run_tool_and_exit("revise_belief", "written", action="pin", beliefId=belief_id)


@cli.app.command()
def unpin(belief_id: BeliefId) -> None:
    """Take a belief's pin away."""
    _run_tool_and_exit("revise_belief", "written", action="unpin", beliefId=belief_id)


@cli.app.command()
def share(belief_ids: BeliefIds) -> None:
    """Let private beliefs reach the project's team."""
    _run_tool_and_exit("revise_belief", "written", action="share", beliefIds=belief_ids)


@cli.app.command()
def unshare(belief_ids: BeliefIds) -> None:
    """Make beliefs private. Teammates keep what was synced before."""
    _run_tool_and_exit("revise_belief", "written", action="unshare", beliefIds=belief_ids)


@cli.app.command()
def move(
    belief_id: BeliefId,
    project: Annotated[str, typer.Argument(help="A name, a folder such as ., or global.")],
) -> None:
    """File a belief in another project, with its history."""
    _run_tool_and_exit("revise_belief", "written", action="move", beliefId=belief_id, scope=project)


def _resolve_shell_paths(paths: list[str] | None) -> list[str] | None:
    if not paths:
        return None
    return [_resolve_shell_path(path) for path in paths]


def _resolve_shell_path(path: str) -> str:
    """Make an existing path absolute, because the shell may be below the project's folder."""
    if Path(path).exists():
        return str(Path(path).absolute())
    return path


def _run_tool_and_exit(tool: str, layout: str, /, **fields: object) -> NoReturn:
    show_and_exit(cli.call_tool(PRODUCT.tool(tool), fields), layout)


def show_and_exit(envelope: Envelope, layout: str) -> NoReturn:
    def render(_: object) -> None:
        from ghostpaw_codex._cli import layouts

        layouts.LAYOUTS[layout](envelope)

    cli.exit_with_summary(envelope, render)
