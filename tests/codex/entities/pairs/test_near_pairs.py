"""Very near beliefs, from the question in a reply to the verdict."""

import io
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_codex import connect, export, import_file, init_codex_tables, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._schema import INDEXES, MIGRATIONS
from ghostpaw_core.clock import to_ms
from ghostpaw_core.storage import Schema
from tests.core.sync.support import Copy
from tests.support import run_cli

FLAKE8 = "Lint with flake8"
RUFF = "Lint with ruff"
THEN = datetime(2025, 1, 10, 12, tzinfo=UTC)
LATER = THEN + timedelta(days=30)
TOGETHER = f"[1, fading, 2025-01-10] {FLAKE8} | compare [2, 2025-02-09] {RUFF}"


def pairs(db, **options):
    return [(pair.older.claim, pair.newer.claim) for pair in read.list_near_pairs(db, **options)]


def change_linter(db):
    write.remember(db, FLAKE8, now=THEN)
    write.remember(db, RUFF, now=LATER)


@pytest.mark.parametrize(("answer", "held"), [(0, [RUFF]), (1, [RUFF, FLAKE8])])
def test_the_reply_asks_and_either_answer_ends_the_pair(
    either_embedder, db, hold, use, answer, held
):
    hold(FLAKE8)
    reply = use("remember_belief", claim=RUFF, source="explicit")
    [question] = reply["warnings"]
    assert question["message"] == f"Does belief 2 replace 1, “{FLAKE8}”, or do both hold?"
    listing = use("review_codex", view="pairs")
    assert (listing["data"]["total"], listing["next"]) == (1, reply["next"])
    assert not read.list_conflicts(db)

    step = reply["next"][answer]
    use(step["tool"], **step["suggestedInput"])
    assert pairs(db, now=datetime(2500, 1, 1, tzinfo=UTC)) == []
    assert [belief.claim for belief in read.list_beliefs(db)] == held
    assert "compare" not in render_brief(db, 4000)


def test_no_call_ends_a_global_belief_for_one_projects(hold, use):
    hold(FLAKE8, scope="global")
    reply = use("remember_belief", claim=RUFF, source="explicit", scope="shop")
    assert [step["tool"] for step in reply["next"]] == ["dismiss_proximity"]


def test_another_projects_belief_is_neither_asked_about_nor_given(db, hold, use, monkeypatch):
    hold(FLAKE8, scope="lab")
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    assert "flake8" not in str(
        use("remember_belief", claim=RUFF, source="explicit", scope="global")
    )
    assert "flake8" not in render_brief(db, 4000)
    assert pairs(db, scope="lab") == [(FLAKE8, RUFF)]


def test_the_brief_gives_both_once_with_their_dates_or_neither(db, hold):
    change_linter(db)
    hold("Tea is free", "Dogs are welcome", "The retro happens in the kitchen", now=LATER)
    whole = render_brief(db, 4000, now=LATER)
    assert TOGETHER in whole
    assert (whole.count("Lint"), whole.count("conflict")) == (2, 0)
    for size in range(100, len(whole), 9):
        brief = render_brief(db, size, now=LATER)
        assert (FLAKE8 in brief) == (RUFF in brief)


def test_a_long_claim_keeps_its_own_line(db, hold):
    rest = ", and " + " and ".join(f"mind the {word * 9}" for word in ("ab", "cd", "ef") * 3)
    hold(FLAKE8 + rest, RUFF + rest)
    brief = render_brief(db, 4000)
    assert "| compare" in brief
    assert f"[2] {RUFF}{rest}" in brief


def test_a_belief_is_in_two_pairs_at_most_and_the_newest_is_in_one(db):
    tools = ["flake8", "pylint", "pyflakes", "biome", "oxlint", "ruff"]
    for day, tool in enumerate(tools):
        written = write.remember_and_compare(db, f"Lint with {tool}", now=THEN + timedelta(day))
    claims = [claim for pair in pairs(db) for claim in pair]
    assert max(map(claims.count, claims)) == claims.count(RUFF) == len(written[0].very_near) == 2


@pytest.mark.parametrize("is_piped", [False, True])
def test_lines_of_one_file_are_no_pair(db, hold, tmp_path, is_piped):
    file = tmp_path / "rules.md"
    file.write_text(f"# Checks\n- {FLAKE8}\n- Lint with pylint\n")
    import_file(db, io.BytesIO(file.read_bytes()) if is_piped else file, format="markdown")
    assert pairs(db) == []
    hold(RUFF)
    assert len(pairs(db)) == 2


def test_the_pairs_and_verdicts_are_the_same_after_a_sync_or_an_import(tmp_path, other):
    desk, laptop = copies = [Copy("codex", tmp_path / name / "c.db") for name in ("a", "b")]
    desk.remember(FLAKE8, now=THEN)
    laptop.remember(RUFF, now=LATER)
    both = [desk.remember(claim).id for claim in ("Format with black", "Format with isort")]
    desk.dismiss_proximity_pair(*both, permanent=True)
    for copy in copies:
        copy.add_place("mine", str(tmp_path / "place"), all=True, author="ann")
    for copy in copies * 2:
        copy.sync()
    with (tmp_path / "export.jsonl").open("w", encoding="utf-8") as file:
        export(desk.db, file)
    import_file(other, tmp_path / "export.jsonl")
    for db in (desk.db, laptop.db, other):
        assert pairs(db, compare_pending=False) == [(FLAKE8, RUFF)]
        db.close()


def test_an_upgraded_file_has_its_pairs_in_the_first_brief(plain_connection):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ghostpaw_codex._entities.pairs.comparison_queue.get_embedder", None)
        db = plain_connection
        Schema("codex", MIGRATIONS[:2], INDEXES).install(db)
        db.executemany(
            """INSERT INTO codex_beliefs
                (source, category, certainty, evidence, created_at, verified_at, claim, claim_key)
            VALUES ('explicit', 'fact', 0.9, 1, :at, :at, :claim, lower(:claim))""",
            [{"claim": FLAKE8, "at": to_ms(THEN)}, {"claim": RUFF, "at": to_ms(LATER)}],
        )
        db.execute("DELETE FROM codex_uncompared")
        init_codex_tables(db)
        assert TOGETHER in render_brief(db, 4000, now=LATER)


def test_a_person_is_shown_the_commands_that_answer():
    with closing(connect()) as db:
        write.remember(db, FLAKE8)
        shown = run_cli("codex", "remember", RUFF, env={"COLUMNS": "200"}).stdout
        assert "forget 1 --successor 2" in shown
        assert "dismiss 2 1" in shown
        assert FLAKE8 in run_cli("codex", "review").stdout
        assert run_cli("codex", "dismiss", 2, 1).returncode == 0
        assert pairs(db) == []


def test_a_conflict_s_newer_belief_is_the_later_one_whatever_its_id(db):
    write.remember(db, "The rate limit is 500 requests a minute")
    [written] = write.remember_and_compare(
        db, "The rate limit is 100 requests a minute", now=datetime(2020, 1, 1, tzinfo=UTC)
    )
    [conflict] = read.list_conflicts(db)
    assert (conflict.older.id, conflict.newer.id) == (2, 1)
    [rival] = written.near
    assert read.propose_settlement(rival.relation, written.belief, rival).kept_id == 1
