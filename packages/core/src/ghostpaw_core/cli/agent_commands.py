"""The commands through which an agent finds and calls a product's tools."""

import json
import sys
from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.hooks.counting import count_brief
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.tools import Tool, failure
from ghostpaw_core.tools.envelope import dumps

PANEL = "For agents"

_USAGE_ERROR_STATUS = 2
_MAX_INPUT_CHARS = 32 * 1024 * 1024

ToolName = Annotated[str, typer.Argument(metavar="TOOL")]


def add_commands(cli: Runner) -> None:
    cli.add_command("tools", bind(list_tools, cli), PANEL)
    cli.add_command("describe", bind(describe_tool, cli), PANEL)
    cli.add_command("skill", bind(print_skill, cli), PANEL)
    cli.add_command("call", bind(call_tool, cli), PANEL)
    cli.add_command("mcp", bind(serve_mcp, cli), PANEL)
    if not cli.has_command("brief"):
        _add_brief_command(cli)


def list_tools(cli: Runner) -> None:
    """List the tools."""
    tools = cli.product.tools
    if cli.is_piped:
        print(dumps([tool.definition for tool in tools]))
        return
    from ghostpaw_core.cli.terminal import print_rows

    print_rows([{"tool": tool.name, "what it does": tool.description} for tool in tools])


def describe_tool(cli: Runner, name: ToolName) -> None:
    """Show a tool's description and input schema."""
    definition = _find_tool_or_exit(cli, name).definition
    if cli.is_piped:
        print(dumps(definition))
    else:
        print(json.dumps(definition, indent=2))


def print_skill(cli: Runner, workflow: Annotated[str | None, typer.Argument()] = None) -> None:
    """Print the Agent Skill, or one of its workflows."""
    if workflow is None:
        cli.print_text(skill_text(cli.product))
    else:
        workflows = cli.product.workflows
        cli.print_text(workflows[limits.choice(workflow, "workflow", workflows)])


def call_tool(
    cli: Runner,
    name: ToolName,
    text: Annotated[str, typer.Argument(metavar="JSON", help="- reads standard input.")] = "{}",
) -> None:
    """Call a tool with JSON input."""
    tool = _find_tool_or_exit(cli, name)
    if text == "-":
        text = sys.stdin.read(_MAX_INPUT_CHARS + 1)
    try:
        arguments = _parse_input(text)
    except InvalidInputError as error:
        cli.exit_with_data(failure(error), _USAGE_ERROR_STATUS)
    cli.exit_with_data(cli.call_tool(tool, arguments))


def serve_mcp(cli: Runner) -> None:
    """Serve the tools over MCP, on standard input and output."""
    from ghostpaw_core.mcp import serve

    serve(cli.product, cli.db_path)


def _add_brief_command(cli: Runner) -> None:
    """It is declared here, as its default depends on the product."""
    max_chars_option = typer.Option("--max-chars", "--maxChars", min=1)

    def brief(max_chars: Annotated[int, max_chars_option] = cli.product.brief_chars) -> None:
        """Print what an agent should know as it starts."""
        with cli.open_database() as db:
            text = cli.product.brief(db, max_chars, Caller.COMMAND)
            cli.print_brief(text, max_chars)
            if cli.is_piped:
                count_brief(cli.product.hooks, db, text)

    cli.add_command("brief", brief, PANEL)


def _find_tool_or_exit(cli: Runner, name: str) -> Tool:
    try:
        return cli.product.tool(name)
    except InvalidInputError as error:
        cli.exit_with_data(failure(error), _USAGE_ERROR_STATUS)


def _parse_input(text: str) -> object:
    if len(text) > _MAX_INPUT_CHARS:
        raise limits.invalid_field("The input", f"has more than {_MAX_INPUT_CHARS:,} characters")
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise limits.invalid_field("The input", f"is not JSON: {error}") from None
