from contextlib import ExitStack, closing

import pytest

from ghostpaw_questlog import add_place, connect


@pytest.fixture
def copy(tmp_path):
    """Open a file of its own, with a folder place for each project, or with "own" for all."""
    with ExitStack() as stack:

        def open_copy(name, *places):
            db = stack.enter_context(closing(connect(tmp_path / f"{name}.db")))
            for place in places:
                folder = tmp_path / "places" / place
                folder.mkdir(parents=True, exist_ok=True)
                if place == "own":
                    add_place(db, place, str(folder), all=True, author=name)
                else:
                    add_place(db, place, str(folder), scope=place, author=name)
            return db

        yield open_copy
