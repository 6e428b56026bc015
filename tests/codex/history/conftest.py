import os
from contextlib import closing

import pytest

from ghostpaw_codex import connect
from tests.core.projects.support import repository
from tests.transcripts import START


@pytest.fixture
def db():
    """A file, as history lies beside one."""
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def shop(tmp_path):
    """It was made before the transcripts' dates, or their conversations wouldn't be its own."""
    folder = repository(tmp_path / "shop", commit=False)
    os.utime(folder / ".git/description", (START.timestamp(),) * 2)
    return folder
