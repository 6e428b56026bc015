from contextlib import closing

import pytest

from ghostpaw_codex import connect, write
from tests.core.projects.support import repository


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = repository(tmp_path / "shop", commit=False)
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))
    return folder


@pytest.fixture
def db(shop):
    """With history on for every project."""
    with closing(connect()) as connection:
        write.turn_history_on(connection, scope="all")
        yield connection
