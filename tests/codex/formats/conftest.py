from contextlib import closing

import pytest

from ghostpaw_codex import connect


@pytest.fixture
def db():
    with closing(connect()) as connection:
        yield connection
