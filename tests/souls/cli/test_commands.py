import json
import re

import pytest

from ghostpaw_souls import _brief, ether, read, write
from ghostpaw_souls._cli.ether_commands import _register_wanted_defaults
from tests.souls.catalogues import ROWS, as_csv
from tests.souls.support import FORMATTING, add_traits
from tests.support import run_cli


def printed(*args, status=0):
    result = run_cli("souls", *args)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr if status else result.stdout


def test_a_person_observes_and_reads_a_soul(db):
    printed("create", "Reviewer", "I read [red]closely[/red].", "--description", "Reviews code")
    # On the commands' own clock, as only what comes after a trait can be a lapse from it.
    write.add_trait(db, 1, principle="Be brief.", provenance="Seen.")
    printed("observe", "reviewer", FORMATTING[0], "--source", "CI", "--contradicts", 1)
    assert re.search(r"1 +Reviewer +1 +1/10 +1 +gathering", printed("list"))
    sheet = printed("show", "Reviewer")
    for shown in ("Level 1", "[red]closely", "Be brief.", "lapse from trait 1", "2 more obs"):
        assert shown in sheet
    assert printed("render", "Reviewer") == read.render_soul(db, 1) + "\n"
    assert "Added trait 1" in printed("history", "Reviewer")
    assert "+- Be brief." in printed("diff", "Reviewer", 1, 2)
    assert json.loads(printed("list", "--json"))["data"]["total"] == 1
    assert "No soul has the name 'Nobody'" in printed("render", "Nobody", status=1)


def test_a_person_fills_the_ether_and_manifests_from_it(db, tmp_path):
    (tmp_path / "own.csv").write_bytes(as_csv([*ROWS, ("Mute", "")]))
    printed("ether", "add-source", "own", tmp_path / "own.csv")
    printed("ether", "add-source", "gone", tmp_path / "gone.csv")
    report = printed("ether", "refresh", status=1)
    for said in ("Can't refresh gone", f"own: {len(ROWS)} entries", "skipped 1 row"):
        assert said in report
    assert "failed: " in printed("ether", "sources")
    assert "Removed gone" in printed("ether", "remove-source", "gone")
    assert "unchanged" in printed("ether", "refresh", "own")
    assert "[bold]Markup[/bold]" in printed("ether", "search", "escape", "codes")
    assert ROWS[1][1] in printed("ether", "show", 2)
    printed("ether", "manifest", 2, "--name", "Bard")
    assert printed("brief") == read.render_soul(db, "Bard") + "\n"


@pytest.mark.parametrize(
    ("own", "asked", "count"),
    [([], None, 2), (["own"], None, 1), (["own"], "awesome-chatgpt-prompts", 2), ([], "own", 0)],
)
def test_public_sources_are_added_only_when_wanted(catalogue, tmp_path, own, asked, count):
    for source_id in own:
        ether.register(catalogue, source_id, tmp_path / "own.csv")
    _register_wanted_defaults(catalogue, asked)
    assert len(ether.list_sources(catalogue)) == count


def test_the_brief_is_the_named_soul_or_the_only_one(db, monkeypatch):
    assert "No soul" in _brief.brief(db, 9_000)
    write.create_soul(db, name="One", essence="I am first.")
    assert _brief.brief(db, 9_000) == "# One\n\nI am first."
    write.create_soul(db, name="Two", essence="I am second.")
    assert "Choose one" in _brief.brief(db, 9_000)
    monkeypatch.setenv("GHOSTPAW_SOUL", "two")
    assert _brief.brief(db, 9_000).startswith("# Two")
    assert printed("brief", "--soul", "One").startswith("# One")
    monkeypatch.setenv("GHOSTPAW_SOUL", "Three")
    assert "No soul has the name 'Three'" in _brief.brief(db, 9_000)


def test_the_brief_keeps_to_its_size_and_says_what_it_cut(db):
    soul = write.create_soul(db, name="Long", essence="I go on. " * 30)
    add_traits(db, soul, *(f"Rule {n} " + "is long. " * 10 for n in range(3)))
    whole = read.render_soul(db, soul.id)
    assert all(len(_brief.brief(db, size)) <= size for size in range(1, len(whole) + 1, 7))
    assert _brief.brief(db, len(whole)) == whole
    shorter = _brief.brief(db, len(whole) - 1)
    assert soul.essence in shorter
    assert "1 trait left out" in shorter
    assert "The essence was cut" in _brief.brief(db, 200)
