"""Private beliefs, between real copies: Ann's, her second machine's, and her teammate Bob's."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_codex import InvalidInputError
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from tests.core.sync.support import Copy
from tests.released.support import LATEST, released_file
from tests.support import exported

TERSE = "The user wants terse answers"
FRIDAYS = "Deploys go out on Fridays"
MONDAYS = "Deploys go out on Mondays"


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def join(tmp_path):
    """Make a copy that has the team's place, and on request the place of Ann's machines."""
    copies = []

    def join(name, *, is_anns=False):
        copy = Copy("codex", tmp_path / name / "codex.db")
        copies.append(copy)
        copy.add_place("team", str(tmp_path / "team"), scope="shop", author=name)
        if is_anns:
            copy.add_place("mine", str(tmp_path / "mine"), all=True, author=name)
        return copy

    yield join
    for copy in copies:
        assert copy.doctor().healthy
        copy.db.close()


@pytest.fixture
def ann(join):
    return join("ann", is_anns=True)


@pytest.fixture
def bob(join):
    return join("bob")


@pytest.fixture
def published(tmp_path):
    return lambda: "".join(file.read_text() for file in (tmp_path / "team").rglob("ann*.jsonl"))


def sync(*copies, place="team"):
    for copy in (*copies, *copies):
        copy.sync(place)


def claims(copy):
    return sorted(belief.claim for belief in copy.list_beliefs(scope="all"))


def pins(copy):
    return [belief.claim for belief in copy.list_pinned()]


def id_of(copy, claim):
    [belief] = [belief for belief in copy.list_beliefs(scope="all") if belief.claim == claim]
    return belief.id


def warning_codes(envelope):
    return [warning["code"] for warning in envelope.get("warnings", ())]


def write_file(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def test_what_is_personal_reaches_my_other_machine_and_no_teammate(ann, bob, join):
    ann.remember(TERSE, category="preference")
    ann.pin_belief(ann.remember("Never push on Sundays").id)
    ann.remember("I am looking for another job", private=True)
    ann.remember("My sandbox is on port 5544", provenance="CLAUDE.local.md:3")
    ann.remember("My editor is Helix", provenance="(see ~/.claude/CLAUDE.md)")
    ann.remember("The team indents with tabs", category="preference", private=False)
    ann.remember(FRIDAYS)
    sync(ann, bob)
    assert claims(bob) == [FRIDAYS, "The team indents with tabs"]

    laptop = join("laptop", is_anns=True)
    sync(ann, laptop, place="mine")
    assert claims(laptop) == claims(ann)
    sync(laptop, bob)
    assert len(claims(bob)) == 2


def test_sharing_gives_the_pin_and_the_present_wording_only(ann, bob, published):
    first = ann.remember("Bob's deploys always break", cues=["releasing"])
    ann.pin_belief(first.id)
    second = ann.correct_belief(first.id, FRIDAYS)
    assert second.private
    reply = ann.use("revise_belief", action="share", beliefId=second.id)
    assert reply["summary"] == f"Belief {second.id} is shared. The team gets the pin too."
    assert ann.use("revise_belief", action="share", beliefId=second.id)["outcome"] == "no_op"
    sync(ann, bob)
    assert pins(bob) == [FRIDAYS]
    assert "always break" not in published()
    assert not ann.correct_belief(second.id, MONDAYS).private


def test_pinning_also_withholds_the_earlier_versions(ann, bob):
    ann.pin_belief(ann.correct_belief(ann.remember(FRIDAYS).id, MONDAYS).id)
    sync(ann, bob)
    assert not bob.list_beliefs(include_history=True)


@pytest.mark.parametrize("is_shared_again", [False, True])
def test_a_teammates_correction_does_not_replace_what_i_pinned(ann, bob, is_shared_again):
    belief = ann.remember(FRIDAYS)
    sync(ann, bob)
    bob.correct_belief(id_of(bob, FRIDAYS), MONDAYS)
    bob.sync("team")
    assert "private" in warning_codes(ann.use("revise_belief", action="pin", beliefId=belief.id))
    if is_shared_again:
        ann.share_belief(belief.id)
    sync(ann, bob)
    assert pins(ann) == [FRIDAYS]
    assert claims(ann) == [FRIDAYS, MONDAYS]
    if not is_shared_again:
        assert (pins(bob), claims(bob)) == ([], [MONDAYS])
        reply = ann.use("review_codex", view="conflicts")
        assert [step["tool"] for step in reply["next"]] == ["dismiss_proximity"]


def test_nor_does_it_by_way_of_my_other_machine(ann, bob, join):
    laptop = join("laptop", is_anns=True)
    belief = ann.remember(FRIDAYS)
    sync(ann, laptop, place="mine")
    sync(ann, bob)
    bob.correct_belief(id_of(bob, FRIDAYS), MONDAYS)
    ann.pin_belief(belief.id)
    sync(bob, laptop)
    sync(laptop, ann, place="mine")
    sync(ann, laptop, bob)
    assert pins(ann) == pins(laptop) == [FRIDAYS]
    assert (pins(bob), claims(bob)) == ([], [MONDAYS])


def test_a_correction_into_a_preference_leaves_the_team_its_belief(ann, bob, published):
    belief = ann.remember(FRIDAYS)
    sync(ann, bob)
    reply = ann.use(
        "revise_belief", action="correct", beliefId=belief.id, claim=TERSE, category="preference"
    )
    assert reply["data"]["belief"]["private"]
    assert "private" in warning_codes(reply)
    sync(ann, bob)
    assert (claims(ann), claims(bob)) == ([TERSE], [FRIDAYS])
    assert TERSE not in published()


@pytest.mark.parametrize("target", ["mine", "theirs", "new"])
def test_the_teams_twin_gets_nothing_of_my_private_belief(ann, bob, published, target):
    mine = ann.remember(FRIDAYS, private=True, provenance="my diary", cues=["skipping work"])
    bob.remember(FRIDAYS)
    sync(ann, bob)
    ids = {"mine": mine.id, "theirs": max(belief.id for belief in ann.list_beliefs())}
    assert ids["mine"] != ids["theirs"]
    ann.dismiss_proximity_pair(*ids.values())

    if target == "new":
        merged = ann.merge_beliefs(ids.values(), "We deploy on Fridays")
    else:
        merged = ann.merge_beliefs(ids.values(), successor_id=ids[target])
    assert merged.private
    sync(ann, bob)
    [theirs] = bob.list_beliefs()
    assert (theirs.claim, theirs.evidence, theirs.provenance) == (FRIDAYS, 1, None)
    assert "diary" not in published()
    assert "skipping" not in published()


def test_a_verdict_on_a_private_belief_is_not_in_the_teams_log(ann, bob):
    ann.dispute_beliefs(ann.remember(FRIDAYS).id, ann.remember(MONDAYS, private=True).id)
    sync(ann, bob)
    assert [event.type for event in bob.list_log()] == ["created"]


@pytest.mark.parametrize(
    "details", [{"private": True}, {"category": "preference", "cues": ["skipping work"]}]
)
def test_repeating_a_claim_privately_publishes_nothing(ann, bob, details):
    ann.remember(FRIDAYS)
    reply = ann.use("remember_belief", claim=FRIDAYS, source="explicit", **details)
    assert reply["data"]["belief"]["private"]
    ann.use("remember_belief", claim=FRIDAYS, source="explicit", private=False)
    sync(ann, bob)
    assert claims(bob) == []


def test_a_belief_that_moves_in_leaves_its_earlier_wordings_behind(ann, bob, published):
    first = ann.remember("Acme deploys on Fridays", scope="acme")
    ann.correct_belief(first.id, FRIDAYS)
    ann.move_belief(first.id, "shop")
    sync(ann, bob)
    assert claims(bob) == [FRIDAYS]
    assert "Acme" not in published()


@pytest.mark.parametrize("how", ["move", "correct", "unshare"])
def test_what_has_left_the_team_is_not_erased_for_it(ann, bob, how):
    belief = ann.correct_belief(ann.remember(MONDAYS).id, FRIDAYS)
    sync(ann, bob)
    if how == "move":
        ann.move_belief(belief.id, "acme")
    elif how == "correct":
        belief = ann.correct_belief(belief.id, TERSE, scope="acme")
    else:
        ann.unshare_belief(belief.id)
    ann.delete_belief(belief.id)
    sync(ann, bob)
    assert claims(ann) == []
    assert claims(bob) == [FRIDAYS]
    assert bob.list_beliefs(include_history=True).total == 2


def test_a_teammates_erasure_spares_my_private_version(ann, bob):
    first = ann.remember(FRIDAYS, private=True, provenance="my diary")
    ann.correct_belief(first.id, FRIDAYS.lower(), private=False)
    sync(ann, bob)
    bob.delete_belief(id_of(bob, FRIDAYS.lower()))
    sync(bob, ann)
    assert [belief.id for belief in ann.list_beliefs(include_history=True)] == [first.id]


def settle(copy, how, loser, winner):
    if how == "forget":
        return copy.use("revise_belief", action="forget", beliefId=loser.id, successorId=winner.id)
    if how == "merge":
        return copy.use(
            "revise_belief", action="merge", beliefIds=[loser.id], successorId=winner.id
        )
    return copy.use("remember_belief", claim=winner.claim, source="explicit", replaces=loser.id)


@pytest.mark.parametrize("how", ["forget", "merge", "replaces"])
@pytest.mark.parametrize("is_pin_shared", [False, True])
def test_the_winner_gets_the_pin_and_the_team_only_one_that_it_had(ann, bob, how, is_pin_shared):
    loser = ann.pin_belief(ann.remember(FRIDAYS).id)
    if is_pin_shared:
        ann.share_belief(loser.id)
    winner = ann.remember(MONDAYS)
    sync(ann, bob)
    reply = settle(ann, how, loser, winner)
    assert ("private" in warning_codes(reply)) != is_pin_shared
    sync(ann, bob)
    assert [belief.id for belief in ann.list_pinned()] == [winner.id]
    assert claims(ann) == claims(bob) == [MONDAYS]
    assert pins(bob) == [MONDAYS] * is_pin_shared


def test_changed_details_reach_the_team_unless_they_are_private(ann, bob, published):
    belief = ann.remember(FRIDAYS, cues=["shipping"])
    sync(ann, bob)
    ann.correct_belief(belief.id, category="procedure", cues=["releasing"])
    sync(ann, bob)
    assert ann.correct_belief(belief.id, category="preference", cues=["my day off"]).private
    sync(ann, bob)
    theirs = bob.get_belief_detail(id_of(bob, FRIDAYS))
    assert (theirs.category, theirs.cues) == ("procedure", ("releasing",))
    assert "day off" not in published()


def test_forgetting_the_teams_belief_for_a_private_one_warns(ann):
    ids = {"beliefId": ann.remember(FRIDAYS).id}
    ids["successorId"] = ann.remember(MONDAYS, private=True).id
    reply = ann.use("revise_belief", action="forget", **ids)
    assert warning_codes(reply) == ["successor_not_shared"]


def test_a_project_without_a_team_gets_no_warning(ann):
    reply = ann.use("remember_belief", claim=TERSE, source="explicit", private=True, scope="acme")
    assert reply["data"]["belief"]["private"]
    assert warning_codes(reply) == []
    with pytest.raises(InvalidInputError, match="private"):
        ann.remember(TERSE, private="no")


@pytest.mark.parametrize(
    ("path", "is_private"),
    [
        ("shop/CLAUDE.local.md", True),
        (".claude/CLAUDE.md", True),
        (".claude/projects/-home-ann-shop/memory/deploys.md", True),
        ("backup/projects/-home-ann-shop/memory/MEMORY.md", True),
        (".codex/AGENTS.md", True),
        (".gemini/GEMINI.md", True),
        (".cursor/rules/mine.mdc", True),
        ("configured/AGENTS.md", True),
        ("shop/CLAUDE.md", False),
        ("shop/.claude/CLAUDE.md", False),
        (".codex/worktrees/1/shop/AGENTS.md", False),
    ],
)
def test_an_import_of_a_personal_file_is_private(ann, bob, home, monkeypatch, path, is_private):
    monkeypatch.setenv("CODEX_HOME", str(home / "configured"))
    report = ann.import_file(write_file(home / path, f"- {FRIDAYS}\n"))
    assert ("private" in [warning.code for warning in report.warnings]) == is_private
    sync(ann, bob)
    assert (claims(bob) == []) == is_private


def test_a_personal_file_is_known_through_a_link(ann, home):
    target = write_file(home / "dotfiles/claude/CLAUDE.md", f"- {FRIDAYS}\n")
    (home / ".claude").symlink_to(target.parent)
    ann.import_file(target)
    assert ann.list_beliefs()[0].private


def test_an_edited_file_keeps_private_what_was_or_becomes_so(ann, home):
    file = write_file(home / "AGENTS.md", f"- {FRIDAYS}\n- The logo is blue\n- Tea is at four\n")
    ann.import_file(file)
    ann.unshare_belief(id_of(ann, FRIDAYS))
    file.write_text(f"- {MONDAYS}\n- Tea is at four\n# Preferences\n- The logo is blue\n")
    ann.import_file(file, update=True)
    shared = [belief.claim for belief in ann.list_beliefs() if not belief.private]
    assert shared == ["Tea is at four"]


def test_the_markdown_export_keeps_the_mark(ann, bob, home):
    ann.remember(FRIDAYS, private=True)
    ann.remember(TERSE, category="preference")
    ann.remember("The team indents with tabs", category="preference", private=False)
    ann.share_belief(ann.pin_belief(ann.remember("Never push on Sundays").id).id)
    text = exported(ann.package.export, ann.db, format="markdown")
    bob.import_file(write_file(home / "MEMORY.md", text))
    assert [belief.claim for belief in bob.list_beliefs() if belief.private] == [FRIDAYS, TERSE]


@pytest.mark.parametrize(
    ("provenance", "seen"),
    [
        ("HOME/clients/acme/notes.md:3; the wiki", "[masked]/notes.md:3; the wiki"),
        ("see ~/My Clients/acme/a.md", "see [masked]/a.md"),
        ("file:///Users/ann/a.md", "file://[masked]/a.md"),
        (r"C:\Users\ann\acme\a.md", r"[masked]\a.md"),
        ("ls in /home/ann", "ls in [masked]"),
        ("https://example.com/home/ann/a, ~5 runs", "https://example.com/home/ann/a, ~5 runs"),
    ],
)
def test_no_home_path_reaches_the_team(ann, bob, home, published, provenance, seen):
    provenance = provenance.replace("HOME", str(home))
    file = write_file(home / "clients/acme/plan.md", "A plan")
    belief = ann.remember(FRIDAYS, provenance=provenance, files=[str(file)])
    sync(ann, bob)
    assert bob.list_beliefs()[0].provenance == seen
    assert "acme" not in published()
    bob.confirm_belief(id_of(bob, FRIDAYS))
    sync(bob, ann)
    assert ann.get_belief_detail(belief.id).provenance == provenance


def test_an_overlong_cue_is_refused_by_an_import(ann, bob, home):
    ann.remember(FRIDAYS, cues=["releasing"])
    text = exported(ann.package.export, ann.db).replace("releasing", "x" * 201)
    with pytest.raises(InvalidInputError, match="the limit is 200"):
        bob.import_file(write_file(home / "export.jsonl", text))


def test_an_upgraded_file_and_its_export_mark_the_same_beliefs(tmp_path):
    path = released_file("codex", tmp_path / "old", LATEST)
    lines = [json.loads(line) for line in (LATEST / "codex.jsonl").read_text().splitlines()]
    beliefs = [line for line in lines if line.get("type") == "belief"]
    expected = {
        line["id"] for line in beliefs if line["category"] == "preference" or "pinnedAt" in line
    }
    local_id, memory_id, shared_id, *_ = [
        line["id"] for line in beliefs if line["id"] not in expected and "endedAt" not in line
    ]
    ties = {local_id: "CLAUDE.local.md", memory_id: "~/.claude/CLAUDE.md"}
    with closing(sqlite3.connect(path)) as old, old:
        old.executemany("INSERT INTO codex_ties VALUES (?, ?, 1, '')", ties.items())
    lines += [{"type": "tie", "beliefId": key, "path": name} for key, name in ties.items()]
    del lines[0]["records"]
    export = write_file(tmp_path / "old.jsonl", "".join(json.dumps(line) + "\n" for line in lines))

    upgraded = Copy("codex", path)
    imported = Copy("codex", tmp_path / "imported.db")
    imported.import_file(export)
    marked = []
    for copy in (upgraded, imported):
        all_beliefs = copy.list_beliefs(scope="all", include_history=True)
        marked.append({belief.id for belief in all_beliefs if belief.private})
        copy.db.close()
    assert expected
    assert marked[0] == marked[1] >= expected | ties.keys()
    assert shared_id not in marked[0]


def test_a_tie_does_not_repeat_the_secret_of_its_claim(ann, bob, home, published, monkeypatch):
    write_file(home / "shop/conf.py", 'PASSWORD = "hunter2_XyZ99"\n')
    monkeypatch.chdir(home / "shop")
    for copy in (ann, bob):
        copy.add_place("here", str(home.parent / "team" / "here"), scope=".", author="ann")
    ann.remember("The db password is `hunter2_XyZ99`", files=["conf.py"], scope=".")
    marks_sql = "SELECT marks FROM codex_ties"
    assert ann.db.execute(marks_sql).fetchone()[0] == "hunter2_XyZ99"
    sync(ann, bob, place="here")
    bob.confirm_belief(1, provenance="Still so")
    sync(bob, ann, place="here")

    assert "conf.py" in published()
    assert "hunter2" not in published()
    assert ann.db.execute(marks_sql).fetchone()[0] == "hunter2_XyZ99"
    assert bob.use("inspect_codex_item", beliefId=1)["ok"]
    assert not find_changed_files(bob.db, [1])


def test_a_dry_run_shows_only_what_someone_wrote(ann):
    ann.remember(FRIDAYS, category="procedure", provenance="The wiki", cues=["releasing"])
    [record] = ann.sync("team", dry_run=True).leaving
    assert record.texts == (FRIDAYS, "The wiki", "releasing")


def test_a_provenance_that_confirmations_made_long_reaches_the_team(ann, bob):
    belief = ann.remember(FRIDAYS, provenance="a" * 4_000)
    ann.confirm_belief(belief.id, provenance="b" * 4_000)
    sync(ann, bob)
    assert len(bob.list_beliefs()[0].provenance) == 8_002


def test_the_listing_tells_where_private_can_be_given(ann):
    assert "private" in ann.product.tool("revise_belief").input_schema["properties"]
    batch = ann.product.tool("remember_belief").input_schema["properties"]["beliefs"]
    assert "private" in batch["items"]["properties"]


def test_an_old_export_with_an_impossible_path_is_refused_with_its_line(ann):
    header = {"format": "ghostpaw-codex", "version": 2}
    belief = {"type": "belief", "id": 1, "claim": FRIDAYS, "provenance": "/notes\0.md"}
    with pytest.raises(InvalidInputError, match="line 2"):
        ann.import_file(io.BytesIO(f"{json.dumps(header)}\n{json.dumps(belief)}\n".encode()))
