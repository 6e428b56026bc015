"""Beliefs that are tied to files, and what happens when those change."""

import pytest

from ghostpaw_codex import read, write
from ghostpaw_codex._brief import render_brief

CLAIM = "`verify_token()` checks sessions, unlike oldLogin"


@pytest.fixture
def auth(project):
    (file := project / "src" / "auth.py").parent.mkdir()
    file.write_text("def verify_token(): ...\n")
    return file


def flagged(db):
    return {each.id: each.changed_files for each in read.list_flags(db)}


@pytest.mark.parametrize(
    "given",
    [
        {"files": ["src/auth.py"]},
        {"files": ["./src/../src/auth.py"]},
        {"provenance": "src/auth.py:12"},
        {"provenance": "Read in `src/auth.py`, and in missing.py."},
    ],
)
def test_a_belief_is_flagged_while_its_file_lacks_what_it_names(db, use, auth, given):
    use("remember_belief", claim=CLAIM, source="observed", **given)
    assert use("inspect_codex_item", beliefId=1)["data"]["belief"]["files"] == ["src/auth.py"]
    auth.write_text("import os\n\ndef verify_token(): return 1\n")
    assert flagged(db) == {}
    auth.write_text("def verify_token_v2(): ...\n")
    for reply in (use("search_codex", query="sessions"), use("review_codex")):
        [row] = reply["data"]["items"]
        assert (row["flags"][0], row["changedFiles"]) == ("source_changed", ["src/auth.py"])
    assert "[1, source changed]" in render_brief(db, 4000)
    auth.write_text("def verify_token(): ...\n")
    assert flagged(db) == {}
    auth.unlink()
    assert flagged(db) == {1: ("src/auth.py",)}


def test_confirming_or_correcting_answers_the_flag(db, hold, auth):
    hold(CLAIM, CLAIM + " did", files=["src/auth.py"])
    auth.write_text("def check_token(): ...\n")
    write.confirm_belief(db, 1)
    write.correct_belief(db, 2, "`check_token()` checks sessions")
    assert flagged(db) == {}
    auth.write_text("")
    assert list(flagged(db)) == [3]


def test_a_path_must_be_in_the_project_and_a_missing_one_is_named(db, use, project):
    given = {"claim": CLAIM, "source": "observed"}
    error = use("remember_belief", "error", files=["../x.py"], **given)["error"]
    assert "outside the project" in error["message"]
    [warning] = use("remember_belief", files=["typo.py"], **given)["warnings"]
    assert (warning["code"], flagged(db)) == ("file_not_found", {})


def test_the_beliefs_about_a_file_include_those_about_its_folders(db, hold, auth):
    hold(CLAIM, files=["src/auth.py"])
    hold("Sources are typed", files=["src/"])
    hold("Docs are short", files=["docs"])
    hold("Other sources aren't", files=["src"], scope="blog")
    for path in (auth, "src/auth.py"):
        assert {each.id for each in read.list_file_beliefs(db, path)} == {1, 2}


def test_a_global_belief_knows_its_file_from_anywhere(db, hold, auth, monkeypatch):
    hold(CLAIM, files=["src/auth.py"], scope="global")
    monkeypatch.delenv("GHOSTPAW_SCOPE")
    assert [each.id for each in read.list_file_beliefs(db, auth)] == [1]
    auth.unlink()
    assert list(flagged(db)) == [1]


@pytest.mark.parametrize("name", ["HTTPClient", "`Session.close`", "`Session::open(url)`"])
def test_a_name_is_missed_also_where_the_claim_qualifies_it(db, hold, auth, name):
    auth.write_text("class HTTPClient: ...\nclass Session:\n    def close(self): ...\n")
    hold(f"{name} is thread-safe", files=["src/auth.py"])
    assert flagged(db) == {}
    auth.write_text("class Client: ...\n")
    assert list(flagged(db)) == [1]
