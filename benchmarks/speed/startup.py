"""How quickly each product starts, against empty programs on the same libraries."""

import time

from benchmarks.speed.bench import EMPTY, Baseline, Bench
from benchmarks.speed.processes import command, python, server, whole_process

_SERVER_STARTS = 7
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


def measure(bench: Bench) -> None:
    for product in ("codex", "questlog", "souls"):
        bare = Baseline("bare Python", whole_process(python(EMPTY["bare Python"])))
        run = whole_process(python(f"import ghostpaw_{product}"))
        bench.time(f"import ghostpaw_{product}", run, against=bare, target=1.5)
        for flag in ("--version", "--help"):
            bench.command(f"{product} {flag}", product, flag, against="empty typer app", target=1.5)
        _time_server_start(bench, product)


def _time_server_start(bench: Bench, product: str) -> None:
    name = f"{product}: first MCP reply"
    if not bench.wants(name):
        return
    arguments = command(product, "mcp", "--db", bench.scratch / f"{product}.db")
    times = []
    baseline_times = []
    for _ in range(_SERVER_STARTS):
        times.append(_ms_until_first_reply(arguments))
        baseline_times.append(_ms_until_first_reply(python(_EMPTY_SERVER)))
    bench.record(name, times, "empty SDK server", baseline_times, target=1.25)


def _ms_until_first_reply(arguments: list[str]) -> float:
    start = time.perf_counter()
    with server(arguments):
        return (time.perf_counter() - start) * 1000
