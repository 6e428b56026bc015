"""Events as the clients were seen to send them, given to the real commands."""

import json
import subprocess

from tests.support import run_cli

_EVENTS = {
    "start": {"hook_event_name": "SessionStart", "source": "startup"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "permission_mode": "default"},
    "file": {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_use_id": "toolu_1"},
    "subagent": {"hook_event_name": "SubagentStart", "agent_id": "a1", "agent_type": "Explore"},
    "stop": {"hook_event_name": "Stop", "stop_hook_active": False},
    "compact": {"hook_event_name": "PreCompress", "trigger": "manual"},
}


def event(kind, folder, **fields):
    common = {"session_id": "s1", "transcript_path": "/none.jsonl", "cwd": str(folder)}
    return common | _EVENTS[kind] | fields


def printed(product, kind, folder, *options, env=None, **fields):
    words = [] if kind == "start" else [kind]
    given = json.dumps(event(kind, folder, **fields))
    done = run_cli(product, "hook", *words, *options, stdin=given, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def told(product, kind, folder, **fields):
    """What Claude Code's model gets."""
    text = printed(product, kind, folder, **fields)
    return text if kind == "start" else context(text, _EVENTS[kind]["hook_event_name"])


def context(text, name):
    if not text:
        return ""
    ((key, output),) = json.loads(text).items()
    assert (key, output.pop("hookEventName")) == ("hookSpecificOutput", name)
    assert list(output) == ["additionalContext"]
    return output["additionalContext"]


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *map(str, args)], cwd=folder, check=True, capture_output=True)
