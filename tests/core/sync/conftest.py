import pytest

from tests.core.sync.support import Copy


@pytest.fixture
def machine(tmp_path):
    """Make a copy in a folder of its own, by default with a place for everything."""
    made = []

    def machine(product, name, *, place=True):
        made.append(copy := Copy(product, tmp_path / name / f"{product}.db"))
        if place:
            copy.add_place("mine", str(tmp_path / "place"), all=True, author=name)
        return copy

    yield machine
    for copy in made:
        copy.db.close()
