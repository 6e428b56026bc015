from contextlib import closing

import pytest

import ghostpaw_souls
from ghostpaw_souls import ether, write
from ghostpaw_souls.ether import _sources
from tests.souls.catalogues import CatalogueServer
from tests.souls.support import START


@pytest.fixture(autouse=True)
def _no_public_sources(monkeypatch, tmp_path):
    """In this process, the default sources are files that don't exist."""
    for source_id in _sources.DEFAULT_SOURCES:
        monkeypatch.setitem(_sources.DEFAULT_SOURCES, source_id, str(tmp_path / source_id))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def _own_folder(monkeypatch, tmp_path):
    """The tools file observations under the current folder, which must not be this repository."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def db():
    with closing(ghostpaw_souls.connect()) as connection:
        yield connection


@pytest.fixture
def catalogue():
    with closing(ether.connect()) as connection:
        yield connection


@pytest.fixture
def soul(db):
    return write.create_soul(
        db,
        name="Reviewer",
        essence="I look for the purpose first.",
        description="Reviews code",
        now=START,
    )


@pytest.fixture
def server():
    with CatalogueServer() as running:
        yield running
