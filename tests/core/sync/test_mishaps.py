"""Whatever goes wrong around a sync, nothing is lost, and it says why."""

import json
import signal
import subprocess
import time
from contextlib import closing
from datetime import timedelta

import anyio
import pytest

from ghostpaw_core.merge.serialization import format_uid
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.storage.uids import key_of, uid_of
from ghostpaw_core.sync import state_file
from ghostpaw_core.sync.settings import get_place
from ghostpaw_questlog import ConflictError, InvalidInputError
from tests.core.projects.support import git, repository
from tests.core.sync.support import Copy, as_newer_release, settle
from tests.released.support import released_file
from tests.support import call, command, mcp_client, run_cli


def titles(copy):
    return sorted(quest.title for quest in copy.list_active_quests())


def file_of(copy, tmp_path):
    return tmp_path / "place" / copy.product.name / f"{copy.list_places()[0].copy}.jsonl"


@pytest.fixture
def pair(machine):
    return machine("questlog", "a"), machine("questlog", "b")


def test_a_place_that_is_away_is_said_to_be_and_the_brief_tells_when_it_last_worked(pair, tmp_path):
    a, b = pair
    a.create_quest("Offline")
    a.sync(now=a.list_active_quests()[0].created_at - timedelta(days=9))
    (tmp_path / "place").rename(tmp_path / "away")
    failed = run_cli("questlog", "--db", a.file, "sync")
    assert (failed.returncode, "isn't there" in failed.stdout) == (1, True)
    assert "Sync with mine last worked 9 days ago (The folder" in a.brief()
    (tmp_path / "away").rename(tmp_path / "place")
    settle(a, b)
    assert (titles(b), "Sync with" in a.brief()) == (["Offline"], False)


def test_a_refused_push_still_brings_what_came(machine, tmp_path):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "first"), "remote.git")
    a, b = (machine("questlog", name, place=False) for name in "ab")
    for copy in (a, b):
        copy.add_place("mine", str(tmp_path / "remote.git"), all=True)
        copy.create_quest(f"From {copy.file.parent.name}")
    a.sync()
    (hook := tmp_path / "remote.git/hooks/pre-receive").write_text("#!/bin/sh\necho No way; exit 1")
    hook.chmod(0o755)
    [report] = b.package.sync(b.db)
    assert ("No way" in report.problem, report.added) == (True, {"quest": 1})
    hook.unlink()
    settle(a, b)
    assert titles(a) == titles(b) == ["From a", "From b"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-20], "incomplete"),
        (lambda data: data[:9], "incomplete"),
        (lambda data: b"", "incomplete"),
        (as_newer_release, "newer release"),
        (lambda data: data.replace(b"everything", b"one project"), "It holds one project"),
    ],
)
def test_a_bad_file_is_skipped_with_its_cause_and_the_rest_goes_on(machine, tmp_path, spoil, cause):
    a, b, c = (machine("questlog", name) for name in "abc")
    for copy, title in ((a, "Spoilt"), (b, "Sound")):
        copy.create_quest(title)
    b.sync(), a.sync()
    whole = (file := file_of(a, tmp_path)).read_bytes()
    file.write_bytes(spoil(whole))
    [report] = c.package.sync(c.db)
    assert (cause in report.skipped[file.stem], titles(c)) == (True, ["Sound"])
    with pytest.raises(ConflictError, match="may be lost"):
        c.drop_copy("mine", file.stem)
    file.write_bytes(whole)
    c.drop_copy("mine", file.stem)
    assert (titles(c), file.exists()) == (["Sound", "Spoilt"], False)


def test_a_projects_place_cannot_reach_a_record_outside_it(machine, tmp_path):
    me = machine("codex", "me", place=False)
    me.add_place("team", str(tmp_path / "place"), scope="shop")
    own = [me.remember("Mine alone"), me.remember("Another client's", scope="other")]
    first, second = (format_uid(uid_of(me.db, "belief", each.id)) for each in own)
    belief = {"type": "belief", "source": "explicit", "category": "fact", "certainty": 1}
    belief |= {"evidence": 1, "createdAt": 1, "verifiedAt": 1, "claim": "Planted"}
    forged = [
        {"type": "erased", "record": ["belief", first]},
        belief | {"uid": second, "scope": "shop", "edits": {"claim": [2**52], "scope": [2**52]}},
        belief | {"uid": "0" * 15 + "1", "scope": "other", "endedAt": 2, "supersededBy": second},
        {"type": "cue", "beliefId": second, "cue": "Planted"},
    ]
    place = get_place(me.db, "codex", "team")
    body = [json.dumps(each).encode() for each in forged]
    (tmp_path / "place/codex").mkdir()
    data, _ = state_file.encode(me.product.schema, place, body, own[0].created_at)
    (tmp_path / "place/codex/stranger.jsonl").write_bytes(data)
    assert me.sync().added == {"belief": 1}
    held = me.list_beliefs(include_history=True)
    assert [(b.claim, b.scope, b.superseded_by) for b in held] == [
        *[
            ("Planted", "shop", None),
            ("Another client's", "other", None),
            ("Mine alone", None, None),
        ]
    ]
    assert me.doctor().records["cue"] == 0


@pytest.mark.parametrize("how", ["copied", "restored"])
def test_a_copied_or_restored_file_takes_a_new_name(pair, tmp_path, how):
    a, b = pair
    a.create_quest("Before")
    a.sync()
    saved = a.backup(tmp_path / "saved" / "questlog.db")
    a.create_quest("After")
    a.sync()
    first_name = a.list_places()[0].copy
    if how == "restored":
        a.db.close()
        a.file.write_bytes(saved.read_bytes())
    with closing((again := Copy("questlog", a.file if how == "restored" else saved)).db):
        again.create_quest("Apart")
        settle(again, b)
        assert again.list_places()[0].copy != first_name
        assert titles(again) == titles(b) == ["After", "Apart", "Before"]


def test_kills_and_syncs_at_once_lose_nothing(pair):
    a, b = pair
    a.create_questline("Plan", quests=[{"title": f"Quest {n}", "tags": ["x"]} for n in range(900)])
    a.sync()
    b.create_quest("From b")
    arguments = [*command("questlog"), "--db", str(b.file), "sync"]
    # On a slow machine a fixed delay ends before the sync writes, so the first kill waits until
    # the arriving quests have their ids.
    last_quest_id = "SELECT seq FROM sqlite_sequence WHERE name = 'questlog_quests'"
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and fetch_value(b.db, last_quest_id) < 901:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
    assert b.doctor().healthy
    for delay in (0.3, 0.5, 0.7, 0.9):
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            time.sleep(delay)
            process.send_signal(signal.SIGKILL)
        assert b.doctor().healthy
    twins = [subprocess.Popen(arguments, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [each.wait() for each in twins] == [0, 0]
    settle(a, b)
    assert a.records() == b.records()
    assert (len(titles(a)), len(a.list_places()[0].copies)) == (901, 1)


def test_a_dry_run_changes_neither_side(pair, tmp_path):
    a, b = pair
    a.create_quest("One"), b.create_quest("Two")
    a.sync()
    report = b.sync(dry_run=True)
    assert (report.added, report.sent) == ({"quest": 1}, {"quest": 1})
    assert (titles(b), file_of(b, tmp_path).exists()) == (["Two"], False)


def test_one_project_has_one_name_on_two_machines(pair, tmp_path):
    for copy, address in zip(
        pair, ["git@example.org:a/shop", "https://example.org/a/shop"], strict=True
    ):
        folder = repository(copy.file.parent / "work", origin=address)
        copy.create_quest(copy.file.parent.name, scope=str(folder))
    settle(*pair)
    pair[0].rename_project("work", "Web shop")
    settle(*pair)
    for copy in pair:
        [project] = copy.list_projects()
        assert (project.name, project.records) == ("Web shop", {"quest": 2})
        assert len(copy.list_active_quests(scope=str(copy.file.parent / "work"))) == 2


@pytest.mark.parametrize(
    ("location", "given", "cause"),
    [
        ("./place", {}, "either --all"),
        ("./place", {"all": True, "scope": "shop"}, "either --all"),
        ("./place", {"scope": "global"}, "must be a project"),
        ("orign", {"all": True}, "no remote of this project"),
        ("https://me:secret@example.invalid/x.git", {"all": True}, "would be stored"),
    ],
)
def test_a_place_that_is_unclear_is_refused(machine, location, given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        machine("questlog", "a", place=False).add_place("p", location, **given)


@pytest.mark.parametrize(
    ("product", "kind"), [("codex", "belief"), ("questlog", "quest"), ("souls", "soul")]
)
def test_a_key_is_shown_and_taken_by_commands_and_search(machine, tmp_path, product, kind):
    released_file(product, tmp_path / "a")
    a, b = machine(product, "a"), machine(product, "b")
    settle(a, b)
    key = key_of(a.db, kind, 3)

    def say(*arguments):
        return json.loads(run_cli(product, "--db", b.file, "--json", *arguments).stdout)

    shown = say("show", key.upper())
    assert (shown["data"]["key"], shown["data"]["author"]) == (key, "a")
    assert key in run_cli(product, "--db", b.file, "show", key).stdout
    search = {"codex": "search_codex", "questlog": "search_questlog", "souls": "search_souls"}
    assert say(search[product], "--query", key)["entities"][0] == shown["entities"][0]


@pytest.mark.anyio
async def test_a_server_syncs_by_itself_as_it_starts_and_after_writes(machine, tmp_path):
    a, b = machine("questlog", "a"), machine("questlog", "b", place=False)
    added = run_cli(
        "questlog", "--db", b.file, "sync", "add", "m", tmp_path / "place", "--all", "--auto"
    )
    assert "everything will leave this machine" in added.stdout
    a.create_quest("From a")
    a.sync()

    async def eventually(test):
        with anyio.fail_after(120):
            while not test():
                await anyio.sleep(0.2)

    async with mcp_client("questlog", "--db", b.file) as client:
        await eventually(lambda: titles(b) == ["From a"])
        await call(client, "shape_work", action="create_quest", quest={"title": "From b"})
        await eventually(lambda: a.sync() and len(titles(a)) == 2)
