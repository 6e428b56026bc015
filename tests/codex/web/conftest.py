from contextlib import closing

import pytest

import ghostpaw_codex
from tests.support import serving


@pytest.fixture
def db():
    """The file that `address` serves."""
    with closing(ghostpaw_codex.connect()) as connection:
        yield connection


@pytest.fixture
def address(db):
    with serving("codex") as printed:
        yield printed
