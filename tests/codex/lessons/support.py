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
