import pytest

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import scope


def test_the_current_scope_is_the_default_for_reads_and_writes(db, monkeypatch):
    assert (scope.resolve_for_writing(db, None), scope.resolve_for_reading(db, None)) == (
        None,
        None,
    )
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    assert (scope.resolve_for_writing(db, None), scope.resolve_for_reading(db, None)) == (
        "shop",
        "shop",
    )
    assert (scope.resolve_for_writing(db, "Global"), scope.resolve_for_reading(db, "all")) == (
        None,
        None,
    )
    with pytest.raises(InvalidInputError, match="for reading"):
        scope.resolve_for_writing(db, "all")


def test_folders_with_one_name_are_different_scopes(db, tmp_path, monkeypatch):
    first, second = (
        scope.resolve_for_writing(db, str(tmp_path / parent / "app")) for parent in "ab"
    )
    assert first != second
    assert first.startswith("app-")
    assert scope.resolve_for_writing(db, first) == first
    (tmp_path / "a" / "app").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a" / "app")
    assert scope.resolve_for_reading(db, ".") == first
