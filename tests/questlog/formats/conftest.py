from contextlib import closing

import pytest

from ghostpaw_questlog import connect


@pytest.fixture
def db():
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def other():
    with closing(connect(":memory:")) as connection:
        yield connection
