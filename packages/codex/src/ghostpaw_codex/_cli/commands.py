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

_SOURCES = f"One of: {', '.join(SOURCES)}."
_CATEGORIES = f"One of: {', '.join(CATEGORIES)}."

Words = Annotated[list[str], typer.Argument(metavar="TEXT", show_default=False)]
BeliefId = Annotated[
    str, typer.Argument(metavar="ID", help="Its id or its key.", show_default=False)
]
Limit = Annotated[int | None, typer.Option("--limit", "-n", help="How many to show, up to 100.")]
Provenance = Annotated[str | None, typer.Option(help="Where it came from.")]
Since = Annotated[str | None, typer.Option(help="Only what was remembered from that day on.")]
Until = Annotated[str | None, typer.Option(help="Only what was remembered up to that day.")]


@cli.app.command()
def remember(
    claim: Words,
    source: Annotated[str, typer.Option(help=_SOURCES)] = "explicit",
    category: Annotated[str, typer.Option(help=_CATEGORIES)] = "fact",
    certainty: Annotated[
        float | None, typer.Option(help="0.1 to 0.99. Default: by source.")
    ] = None,
    provenance: Provenance = None,
    cue: Annotated[list[str] | None, typer.Option(help="When it matters. Repeatable.")] = None,
    file: Annotated[list[str] | None, typer.Option(help="A file it is about. Repeatable.")] = None,
) -> None:
    """Remember a claim, and see which beliefs are near it."""
    # A shell's paths start where it stands, which may be below the project's folder.
    files = file and [str(Path(each).absolute()) if Path(each).exists() else each for each in file]
    given: dict[str, object] = {"source": source, "category": category, "certainty": certainty}
    given |= {"cues": cue, "files": files}
    _run("remember_belief", "written", claim=" ".join(claim), provenance=provenance, **given)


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
    given: dict[str, Any] = {"category": category, "source": source, "include_history": history}
    for name, when in (("as_of", as_of), ("since", since), ("until", until)):
        given[name] = when and clock.parse(when, f"--{kebab_case(name)}")
    given["limit"] = 10 if limit is None else limits.integer(limit, "--limit", 1, 100)
    _show(cli.run(search_tool.search, query=" ".join(query), **given), "beliefs")


@cli.app.command()
def show(belief_id: BeliefId) -> None:
    """Show a belief with its history and the beliefs near it."""
    _run("inspect_codex_item", "detail", beliefId=belief_id)


@cli.app.command()
def review(
    view: Annotated[
        str | None, typer.Argument(help="flags, status, log, trends, beliefs or conflicts.")
    ] = None,
    limit: Limit = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """See the memory's health, its open conflicts and what needs a look; or one view."""
    view = view or ("beliefs" if since or until else None)
    if view or cli.wants_json:
        _run("review_codex", view or "flags", view=view, limit=limit, since=since, until=until)
    from ghostpaw_codex._cli import layouts

    for each in ("status", "conflicts", "flags"):
        window = None if each == "status" else limit or 10
        envelope = cli.call(PRODUCT.tool("review_codex"), {"view": each, "limit": window})
        if not envelope["ok"]:
            cli.show(envelope)
        layouts.print_overview_section(each, envelope)


@cli.app.command()
def confirm(belief_id: BeliefId, provenance: Provenance = None) -> None:
    """Say that a belief still holds."""
    _run("revise_belief", "written", action="confirm", beliefId=belief_id, provenance=provenance)


@cli.app.command()
def correct(belief_id: BeliefId, claim: Words, provenance: Provenance = None) -> None:
    """Replace a belief's claim, keeping the old one as history."""
    given = {"beliefId": belief_id, "claim": " ".join(claim), "provenance": provenance}
    _run("revise_belief", "written", action="correct", source="explicit", **given)


@cli.app.command()
def forget(
    belief_id: BeliefId,
    successor: Annotated[str | None, typer.Option(help="The belief that replaces it.")] = None,
) -> None:
    """Take a belief out of recall. It can be restored."""
    _run("revise_belief", "written", action="forget", beliefId=belief_id, successorId=successor)


@cli.app.command()
def restore(belief_id: BeliefId) -> None:
    """Bring a forgotten belief back."""
    _run("revise_belief", "written", action="restore", beliefId=belief_id)


@cli.app.command()
def pin(belief_id: BeliefId) -> None:
    """Keep a belief in every brief."""
    _run("revise_belief", "written", action="pin", beliefId=belief_id)


@cli.app.command()
def unpin(belief_id: BeliefId) -> None:
    """Take a belief's pin away."""
    _run("revise_belief", "written", action="unpin", beliefId=belief_id)


@cli.app.command()
def move(
    belief_id: BeliefId,
    project: Annotated[str, typer.Argument(help="A name, a folder such as ., or global.")],
) -> None:
    """File a belief in another project, with its history."""
    _run("revise_belief", "written", action="move", beliefId=belief_id, scope=project)


def _run(tool: str, layout: str, /, **given: object) -> NoReturn:
    _show(cli.call(PRODUCT.tool(tool), given), layout)


def _show(envelope: Envelope, layout: str) -> NoReturn:
    def render(_: object) -> None:
        from ghostpaw_codex._cli import layouts

        layouts.LAYOUTS[layout](envelope)

    cli.show(envelope, render)
