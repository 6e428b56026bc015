"""Driving the products as their users do: as processes, over MCP, and through their tools."""

import io
import json
import os
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from tests.warm_start import can_start_warm, run_warm, warm_server

ROOT = Path(__file__).parent.parent
PRODUCTS = ("codex", "questlog", "souls")
_TIMEOUT_SECONDS = 300
# The SDK's client starts a command. This one joins it to a server's two named pipes.
_RELAY = 'exec 3<&0; cat <&3 >"$0" & exec cat "$1"'


def command(product):
    """The installed command, or for a dotted name that module."""
    if "." in product:
        return [sys.executable, "-m", product]
    return [str(Path(sys.executable).with_name(f"ghostpaw-{product}"))]


def run_cli(product, *args, stdin=None, env=None, check=False, cold=False, **options):
    arguments = [*command(product), *map(str, args)]
    environment = os.environ | (env or {})
    if not cold and options.keys() <= {"cwd"} and can_start_warm(environment):
        done = run_warm(arguments, stdin or "", environment, options.get("cwd"), _TIMEOUT_SECONDS)
    else:
        done = subprocess.run(
            arguments,
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
            env=environment,
            timeout=_TIMEOUT_SECONDS,
            **options,
        )
    if check:
        done.check_returncode()
    return done


@asynccontextmanager
async def mcp_client(product, *args, mode="auto", env=None, cold=False):
    """The SDK's client on the real server process. `mode="legacy"` makes the handshake."""
    from mcp import Client, StdioServerParameters

    arguments = [*command(product), "mcp", *map(str, args)]
    environment = os.environ | (env or {})
    with ExitStack() as stack:
        if not cold and can_start_warm(environment):
            pipes = stack.enter_context(warm_server(arguments, environment, "stdin", "stdout"))
            arguments = ["/bin/sh", "-c", _RELAY, str(pipes["stdin"]), str(pipes["stdout"])]
        server = StdioServerParameters(command=arguments[0], args=arguments[1:], env=environment)
        async with Client(server, mode=mode) as client:
            yield client


async def call(client, tool, **arguments):
    """A tool's envelope, over MCP."""
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@contextmanager
def serving(product, *args, env=None, cold=False):
    """The address of the product's real `ui` process, on a free port."""
    arguments = [*command(product), "ui", "--no-browser", "--port", "0", *map(str, args)]
    environment = os.environ | (env or {})
    if not cold and can_start_warm(environment):
        with warm_server(arguments, environment, "stdout") as pipes, pipes["stdout"].open() as out:
            yield out.readline().strip()
        return
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=environment) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def copy_empty_tables(init_tables, db):
    """Leave `db` as `init_tables(db)` would, without running every migration again."""
    _empty_database(init_tables).backup(db)


@cache
def _empty_database(init_tables):
    db = sqlite3.connect(":memory:")
    init_tables(db)
    return db


def exported(export, db, **options):
    """What a product's `export` writes, as a string."""
    out = io.StringIO(newline="")
    export(db, out, **options)
    return out.getvalue()


def shown_calls(markdown):
    """The `(tool, input)` of each fenced `call` block: a tool's name, a space, and JSON."""
    blocks = re.findall(r"^ *```call\n(.*?)^ *```", markdown, re.MULTILINE | re.DOTALL)
    return [(tool, json.loads(given)) for tool, given in (b.split(maxsplit=1) for b in blocks)]


def at_once(function, arguments):
    """`function(argument)` for each argument, in processes of their own that start together."""
    context = get_context("fork")
    barrier = context.Barrier(len(arguments))
    with ProcessPoolExecutor(len(arguments), context, _arm, (barrier, function)) as pool:
        return list(pool.map(_fire, arguments))


def _arm(barrier, function):
    global _armed
    _armed = barrier, function


def _fire(argument):
    barrier, function = _armed
    barrier.wait(60)
    return function(argument)
