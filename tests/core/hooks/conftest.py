import pytest

from tests.core.hooks.support import git


@pytest.fixture
def app(tmp_path, monkeypatch):
    """A repository with one file."""
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    folder = tmp_path / "app"
    (folder / "src").mkdir(parents=True)
    (folder / "src/pay.py").write_text("def charge_card(): ...\n")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Begin")
    return folder


@pytest.fixture
def worktree(app, tmp_path):
    git(app, "worktree", "add", tmp_path / "second")
    return tmp_path / "second"
