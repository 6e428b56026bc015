from contextlib import nullcontext

from ghostpaw_codex._hooks import HOOKS
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks.answers import answer_call
from tests.codex.history.support import Talk

REFUSAL = "error: unrecognized subcommand 'pytest'\n\nUsage: wrap [OPTIONS] <COMMAND>"
EDIT = object()


def converse(folder, *steps):
    """A step is a command that works, a command with its error, or `EDIT`."""
    talk = Talk(folder)
    talk.prompt("Go on")
    for step in steps:
        if step is EDIT:
            talk.edit("app.py")
        elif isinstance(step, str):
            talk.command(step)
        else:
            talk.command(*step)
    return talk


def hit_wrapper(folder, times):
    return [
        converse(folder, (f"wrap pytest tests/t{n}.py", REFUSAL), f"pytest tests/t{n}.py")
        for n in range(times)
    ]


def build_event(command, error, session):
    event = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}}
    return event | {"error": f"Exit code 2\n{error}"}


def fail(db, command="wrap pytest -k cart", error=REFUSAL, session="s"):
    event = build_event(command, error, session) | {"kind": "failure"}
    return answer_call(HOOKS, lambda: nullcontext(db), event)


def brief(db):
    return HOOKS.brief(db, 4_000, Caller.COMMAND)
