import json
import subprocess
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

import ghostpaw_codex
import ghostpaw_souls
from tests.core.hooks.support import event, printed
from tests.support import PRODUCTS, command, run_cli


@pytest.mark.parametrize("name", PRODUCTS)
def test_the_first_line_of_the_instructions_says_when_to_use_the_tools(name):
    instructions = import_module(f"ghostpaw_{name}._product").PRODUCT.instructions
    first_line = instructions.splitlines()[0]
    assert first_line.startswith("Use these tools")
    assert first_line.endswith(".")
    assert len(instructions) < 2_000


@pytest.mark.parametrize("program", ["souls", "ghostpaw_core.suite"])
def test_a_chinese_brief_fits_codex_clis_bytes(program, app):
    with closing(ghostpaw_souls.connect()) as db:
        ghostpaw_souls.write.create_soul(db, name="Ada", essence='先读代码 "再" 动手。\n' * 600)
    reply = run_cli(program, "hook", "--client=codex-cli", stdin=json.dumps(event("start", app)))
    assert "先读代码" in json.loads(reply.stdout)["hookSpecificOutput"]["additionalContext"]
    assert 4_000 < len(reply.stdout.encode()) < 10_000


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        (["--client=codex-cli"], {}),
        (["--client=gemini"], {}),
        (["--client=cursor"], {}),
        ([], {"transcript_path": "/sessions/rollout-2026-12-31-1.jsonl"}),
    ],
)
def test_an_inherited_project_variable_is_ignored(options, fields, app, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    with closing(ghostpaw_codex.connect()) as db:
        for folder, claim in ((app, "We use pnpm"), (other, "Invoices go to Acme")):
            ghostpaw_codex.write.remember(db, claim, source="explicit", scope=str(folder))
    env = {"CLAUDE_PROJECT_DIR": str(other)}
    brief = printed("codex", "start", app, *options, env=env, **fields)
    assert "pnpm" in brief
    assert "Acme" not in brief


def test_a_hook_refuses_endless_input():
    with Path("/dev/zero").open("rb") as zeros:
        hook = [*command("questlog"), "hook", "prompt"]
        result = subprocess.run(hook, stdin=zeros, capture_output=True, text=True, timeout=30)
    assert (result.returncode, result.stdout) == (0, "")
    assert "larger than 32 MiB" in result.stderr
