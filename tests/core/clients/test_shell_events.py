import json
from contextlib import closing

import pytest

from ghostpaw_codex._database import SCHEMA
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import Objection, load_client, read_event
from ghostpaw_core.hooks.answers import answer_call, answer_event
from ghostpaw_core.hooks.context import Hooks
from ghostpaw_core.setup.hook_entries import set_hooks
from ghostpaw_core.setup.jsonc import JsonDocument
from ghostpaw_core.storage import open_database

HOOKS = Hooks(
    SCHEMA,
    lambda *_: "",
    handlers={
        "command": lambda context: Objection("deny", f"Not {context.event.command}"),
        "failure": lambda context: f"{context.event.command}: {context.event.error}",
    },
)
MAKE = {"tool_input": {"command": "make"}}


def open_db():
    return closing(open_database(SCHEMA, ":memory:"))


def answer(client, kind, fields):
    event = read_event(load_client(client), kind, fields)
    return answer_event(HOOKS, open_db, event, Caller.COMMAND)


def gemini_result(text):
    content = f"<untrusted_context>\n{text}\nProcess Group PGID: 7\n</untrusted_context>"
    return {"tool_name": "run_shell_command", **MAKE, "tool_response": {"llmContent": content}}


def test_each_client_gets_a_denial_in_its_own_shape():
    output = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": "Not make",
    }
    for client in ("claude-code", "codex-cli"):
        reply = answer(client, "command", {"tool_name": "Bash", **MAKE})
        assert json.loads(reply) == {"hookSpecificOutput": output}
    reply = answer_call(HOOKS, open_db, {"kind": "command", "command": "make"})
    assert json.loads(reply) == {"hookSpecificOutput": output}
    reply = answer("gemini", "command", {"tool_name": "run_shell_command", **MAKE})
    assert json.loads(reply) == {"decision": "deny", "reason": "Not make"}
    reply = json.loads(answer("cursor", "command", {"command": "make"}))
    assert reply == {"permission": "deny", "user_message": "Not make", "agent_message": "Not make"}


@pytest.mark.parametrize(
    ("client", "fields"),
    [
        ("claude-code", {"tool_name": "Bash", **MAKE, "error": "No rule"}),
        ("cursor", {"tool_name": "Shell", **MAKE, "error_message": "No rule"}),
        ("gemini", gemini_result("Output: No rule\nExit Code: 2")),
    ],
)
def test_a_failure_comes_with_its_command_and_error(client, fields):
    assert "make: No rule" in answer(client, "failure", fields)


@pytest.mark.parametrize(
    ("client", "kind", "fields"),
    [
        ("codex-cli", "command", {"tool_name": "apply_patch", **MAKE}),
        ("claude-code", "command", {"tool_name": "Bash", "tool_input": {"command": 7}}),
        ("claude-code", "failure", {**MAKE, "error": "Stopped", "is_interrupt": True}),
        ("cursor", "failure", {**MAKE, "error_message": "No", "failure_type": "permission_denied"}),
        ("gemini", "failure", gemini_result("Output: a log with\nExit Code: 2\nin it")),
    ],
)
def test_other_events_reach_no_handler(client, kind, fields):
    assert answer(client, kind, fields) == ""


def test_setup_keeps_two_kinds_that_share_an_event():
    document = JsonDocument("")
    commands = {"file": "x hook file", "failure": "x hook failure"}
    for _ in range(2):
        set_hooks(document, load_client("gemini"), commands, "x hook")
    entries = document.get(("hooks", "AfterTool"))
    assert [entry["hooks"][0]["command"] for entry in entries] == list(commands.values())
