"""How quickly each product starts, against empty programs on the same libraries."""

import time

from benchmarks.speed.bench import Baseline, Bench
from benchmarks.speed.processes import command, python, server, whole_process

EMPTY_APP = """
import typer
app = typer.Typer(add_completion=False)
@app.command()
def main(version: bool = False):
    print("0")
app()
"""

_EMPTY_SERVER = """
import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
async def main():
    server = Server("empty")
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
anyio.run(main)
"""

_STARTS = 15


def measure(bench: Bench) -> None:
    for product in ("codex", "questlog", "souls"):
        for flag in ("--version", "--help"):
            empty = Baseline("empty typer app", whole_process(python(EMPTY_APP, flag)))
            run = whole_process(command(product, flag))
            bench.time(f"{product} {flag}", run, against=empty, target=1.5, repeats=_STARTS)
        if bench.wants(name := f"{product}: first MCP reply"):
            ours = command(product, "mcp", "--db", bench.scratch / f"{product}.db")
            pairs = [(_first_reply(ours), _first_reply(python(_EMPTY_SERVER))) for _ in range(7)]
            own, bare = map(list, zip(*pairs, strict=True))
            bench.record(name, own, "empty SDK server", bare, 1.25)


def _first_reply(arguments: list[str]) -> float:
    start = time.perf_counter()
    with server(arguments):
        return (time.perf_counter() - start) * 1000
