from contextlib import closing

import pytest

from ghostpaw_codex import connect
from tests.core.projects.support import repository


@pytest.fixture
def db():
    """A file, as history lies beside one."""
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", commit=False)
