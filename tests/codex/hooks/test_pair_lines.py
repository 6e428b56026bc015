from contextlib import closing

import pytest

from ghostpaw_codex import connect, write
from tests.core.hooks.support import told


@pytest.mark.parametrize(
    ("other", "between"),
    [("Lint with ruff", " | compare [2, 20"), ("Never lint with flake8", " vs [2, 20")],
)
def test_a_belief_comes_with_its_unjudged_partner_once(app, other, between):
    (app / "setup.cfg").touch()
    with closing(connect()) as db:
        write.remember(db, "Lint with flake8", files=["setup.cfg"], scope=str(app))
        write.remember(db, other, scope=str(app))
    read_file = {"tool_name": "Read", "tool_input": {"file_path": str(app / "setup.cfg")}}
    [line] = told("codex", "file", app, **read_file).splitlines()[1:]
    assert f"Lint with flake8{between}" in line
    assert line.endswith(other)
    assert ("conflict" in line) == ("vs" in between)
    assert told("codex", "prompt", app, prompt="lint this with flake8") == ""

    assert other in told("codex", "start", app, session_id="s2")
    assert told("codex", "prompt", app, prompt="lint this with flake8", session_id="s2") == ""
    assert other in told("codex", "prompt", app, prompt="is flake8 our lint?", session_id="s3")
