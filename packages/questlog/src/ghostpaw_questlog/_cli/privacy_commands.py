"""The commands that decide who has a record: the team, only you, or nobody."""

import re
import sys
from typing import Annotated, NoReturn

import typer

from ghostpaw_core.cli import Cli
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.text import one_line, printable
from ghostpaw_core.tools import Envelope, no_op
from ghostpaw_questlog._cli.arguments import AnyId, ForceEnd, parse_record_name
from ghostpaw_questlog.tools import _organize as organize_tool
from ghostpaw_questlog.tools import _retire as retire_tool
from ghostpaw_questlog.tools._inputs import ItemTarget

ErasedId = Annotated[
    str, typer.Argument(metavar="ID", help="As for `hide`, or note n5 or reward w3, as in `show`.")
]
WithQuests = Annotated[
    bool, typer.Option("--with-quests", help="Also what belongs to a questline or a rumor.")
]

# Such as "n5" or "w3".
_PART_ID = re.compile(r"([nw])([0-9]{1,15})")


def register(cli: Cli) -> None:
    @cli.app.command()
    def share(record: AnyId) -> None:
        """Let a private record reach its project's team, with what was private because of it."""
        cli.exit_with_summary(
            cli.run_action(organize_tool.share, target=_parse_target(cli, record))
        )

    @cli.app.command()
    def unshare(record: AnyId, force: ForceEnd = False) -> None:
        """Make a record private, with all that belongs to it."""
        target = _parse_target(cli, record)
        cli.exit_with_summary(cli.run_action(organize_tool.unshare, target=target, force=force))

    @cli.app.command()
    def erase(
        record: ErasedId,
        with_quests: WithQuests = False,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go.")] = False,
        yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask.")] = False,
        force: ForceEnd = False,
    ) -> None:
        """Erase a record for good, here and by sync on other copies."""
        target = _parse_erased_target(cli, record)
        if dry_run or not yes:
            preview = cli.run_action(
                retire_tool.erase, target=target, include_quests=with_quests, dry_run=True
            )
            if dry_run or not preview["ok"]:
                _exit_with_preview(cli, preview)
            _ask_to_erase(cli, preview)
        envelope = cli.run_action(
            retire_tool.erase, target=target, include_quests=with_quests, force=force
        )
        cli.exit_with_summary(envelope)


def _parse_target(cli: Cli, text: str) -> ItemTarget:
    kind, record_id = parse_record_name(text, cli=cli)
    return {"kind": kind, "id": record_id}


def _parse_erased_target(cli: Cli, text: str) -> retire_tool.RetiredTarget:
    match = _PART_ID.fullmatch(text.strip().lower())
    if not match:
        kind, record_id = parse_record_name(text, cli=cli)
        return {"kind": kind, "id": record_id}
    if match[1] == "n":
        return {"kind": "note", "id": int(match[2])}
    return {"kind": "reward", "id": int(match[2])}


def _format_preview(preview: Envelope) -> str:
    lines = [preview["summary"]]
    for row in preview["data"]["records"]:
        title = printable(one_line(row["title"]))
        lines.append(f"  {row['kind'].removesuffix('_quest')} {row['id']}: {title}")
    return "\n".join(lines)


def _exit_with_preview(cli: Cli, preview: Envelope) -> NoReturn:
    cli.exit_with_summary(preview, lambda _: cli.print_text(_format_preview(preview)))


def _ask_to_erase(cli: Cli, preview: Envelope) -> None:
    """Returns only if a person at a terminal agrees."""
    if cli.is_piped or not sys.stdin.isatty():
        question = f"{preview['summary']} It can't be undone: add --yes to go ahead."
        raise ClarificationError(question, missing=["--yes"])
    cli.print_text(_format_preview(preview))
    for warning in preview.get("warnings", ()):
        cli.print_text(printable(warning["message"]))
    if not typer.confirm("Erase for good?"):
        cli.exit_with_summary(no_op("Nothing was erased."))
