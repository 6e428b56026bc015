"""The commands through which an agent finds and calls a product's tools."""

import json
import sys
from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.tools import Tool, failure
from ghostpaw_core.tools.envelope import dumps

PANEL = "For agents"

_USAGE = 2
_MAX_INPUT_CHARS = 32 * 1024 * 1024

ToolName = Annotated[str, typer.Argument(metavar="TOOL")]


def register(cli: Runner) -> None:
    _register_discovery(cli)
    product, command = cli.product, cli.app.command

    @command(rich_help_panel=PANEL)
    def call(
        name: ToolName,
        given: Annotated[
            str, typer.Argument(metavar="JSON", help="- reads standard input.")
        ] = "{}",
    ) -> None:
        """Call a tool with JSON input."""
        tool = _tool(cli, name)
        try:
            parsed = _parsed(sys.stdin.read(_MAX_INPUT_CHARS + 1) if given == "-" else given)
        except InvalidInputError as error:
            cli.reply(failure(error), _USAGE)
        cli.reply(cli.call(tool, parsed))

    @command(rich_help_panel=PANEL)
    def mcp() -> None:
        """Serve the tools over MCP, on standard input and output."""
        from ghostpaw_core.mcp import serve

        serve(product, cli.db_path)

    @cli.default_command(PANEL)
    def brief(
        max_chars: Annotated[int, typer.Option("--max-chars", "--maxChars", min=1)] = (
            product.brief_chars
        ),
    ) -> None:
        """Print what an agent should know as it starts."""
        with cli.database() as db:
            cli.print_brief(product.brief(db, max_chars, Caller.COMMAND), max_chars)


def _register_discovery(cli: Runner) -> None:
    product, command = cli.product, cli.app.command

    @command(rich_help_panel=PANEL)
    def tools() -> None:
        """List the tools."""
        if cli.piped:
            print(dumps([tool.definition for tool in product.tools]))
            return
        from ghostpaw_core.cli.terminal import print_rows

        print_rows(
            [{"tool": tool.name, "what it does": tool.description} for tool in product.tools]
        )

    @command(rich_help_panel=PANEL)
    def describe(name: ToolName) -> None:
        """Show a tool's description and input schema."""
        definition = _tool(cli, name).definition
        print(dumps(definition) if cli.piped else json.dumps(definition, indent=2))

    @command(rich_help_panel=PANEL)
    def skill(workflow: Annotated[str | None, typer.Argument()] = None) -> None:
        """Print the Agent Skill, or one of its workflows."""
        if workflow is None:
            cli.print_text(skill_text(product))
        else:
            cli.print_text(
                product.workflows[limits.choice(workflow, "workflow", product.workflows)]
            )


def _tool(cli: Runner, name: str) -> Tool:
    try:
        return cli.product.tool(name)
    except InvalidInputError as error:
        cli.reply(failure(error), _USAGE)


def _parsed(text: str) -> object:
    if len(text) > _MAX_INPUT_CHARS:
        raise limits.invalid("The input", f"has more than {_MAX_INPUT_CHARS:,} characters")
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise limits.invalid("The input", f"is not JSON: {error}") from None
