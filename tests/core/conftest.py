from contextlib import closing

import pytest

from tests.core.notebook import PRODUCT


@pytest.fixture(autouse=True)
def path(monkeypatch, tmp_path):
    file = tmp_path / "data" / "notebook.db"
    monkeypatch.setenv("GHOSTPAW_NOTEBOOK_DB", str(file))
    return file


@pytest.fixture
def db():
    with closing(PRODUCT.connect()) as connection:
        yield connection
