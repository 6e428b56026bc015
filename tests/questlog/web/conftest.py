from contextlib import closing

import pytest

import ghostpaw_questlog
from tests.support import serving


@pytest.fixture
def db():
    """The file that `address` serves."""
    with closing(ghostpaw_questlog.connect()) as connection:
        yield connection


@pytest.fixture
def address(db):
    with serving("questlog") as printed:
        yield printed
