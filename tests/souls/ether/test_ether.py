import csv
import os
from dataclasses import replace
from pathlib import Path

import pytest

from ghostpaw_souls import ConflictError, InvalidInputError, NotFoundError, ether, read
from tests.souls.catalogues import LONGEST_FIELD, ROWS, as_csv, as_json

FEW = ROWS[:3]


@pytest.fixture
def load(catalogue, tmp_path):
    def load(content, source_id="local"):
        (tmp_path / source_id).write_bytes(content)
        ether.register(catalogue, source_id, tmp_path / source_id)
        return ether.refresh_source(catalogue, source_id)

    return load


def held(catalogue):
    return {entry.id: (entry.name, entry.prompt) for entry in ether.search(catalogue)}


def assert_whole_and_manifestable(db, catalogue, rows):
    assert sorted(held(catalogue).values()) == sorted(rows)
    for entry in ether.search(catalogue):
        assert entry.prompt in read.render_soul(db, ether.manifest(db, entry).id)


def test_every_row_loads_and_manifests(db, catalogue, load):
    assert max(len(prompt) for _, prompt in ROWS) == LONGEST_FIELD
    assert load(as_csv()).added == ether.count_entries(catalogue) == len(ROWS)
    assert_whole_and_manifestable(db, catalogue, ROWS)
    assert [soul.name for soul in read.list_souls(db) if "Poet" in soul.name] == [
        "Poet",
        "Poet (2)",
    ]


@pytest.mark.skipif("GHOSTPAW_TEST_CATALOGUE" not in os.environ, reason="No real catalogue named")
@pytest.mark.parametrize("over_http", [False, True])
def test_a_real_catalogue_loads_and_manifests(db, catalogue, server, over_http):
    path = Path(os.environ["GHOSTPAW_TEST_CATALOGUE"])
    server.body = path.read_bytes()
    ether.register(catalogue, "real", server.address if over_http else path)
    statuses = [ether.refresh_source(catalogue, "real").status for _ in range(2)]
    assert statuses == ["updated", "unchanged"]
    with path.open(encoding="utf-8", newline="") as file:
        rows = [(" ".join(r["act"].split()), r["prompt"].strip()) for r in csv.DictReader(file)]
    assert_whole_and_manifestable(db, catalogue, rows)


def test_manifesting_says_nothing_twice_and_respects_names(db, catalogue, load):
    load(as_csv())
    guide, poet = ether.get_entry(catalogue, 1), ether.get_entry(catalogue, 2)
    soul = ether.manifest(db, guide)
    assert (soul.name, soul.essence, soul.description) == (*ROWS[0], "")
    assert read.render_soul(db, soul.id).count(soul.essence[:20]) == 1
    assert ether.manifest(db, replace(poet, name="A", description="Rhymes")).description == "Rhymes"
    assert not ether.manifest(db, replace(poet, name="B", description="You write…")).description
    assert ether.manifest(db, guide) == soul
    with pytest.raises(ConflictError):
        ether.manifest(db, poet, name="Travel Guide")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + as_csv(FEW),
        as_csv(FEW, lineterminator="\n").replace(b"\n", b"\r\n"),
        as_csv(FEW, delimiter=";"),
        as_csv(FEW, delimiter="\t"),
        as_csv(FEW, header=(" Act", "PROMPT ")),
        as_csv([row[::-1] for row in FEW], header=("prompt", "name")),
        b"My prompts, 2027\n\n" + as_csv([FEW[0], (), ("", ""), *FEW[1:]]),
        as_csv(FEW[:1]) + as_csv(FEW[1:]),
        as_json(FEW),
    ],
    ids=range(9),
)
def test_a_file_as_people_save_it_reads_the_same(catalogue, load, content):
    assert load(content).skipped == ()
    assert list(dict(sorted(held(catalogue).items())).values()) == FEW


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"act,prompt\nPoet,Write, then rhyme\n", "Line 2 has more fields"),
        (b'act,prompt\nA,"one\ntwo"\nB,"cut of', "line 4 is cut off"),
        (b"act,prompt\nCaf\xe9,Pour\n", "Line 2 is not UTF-8"),
        (b"act,prompt,prompt\nA,b,c\n", "prompt twice"),
        (b"title,text\nA,b\n", "columns act and prompt"),
        (b"act,prompt\n", "no usable prompt"),
        (b'{"prompts": [', "not valid JSON"),
        (b'{"error": "log in"}', "no list"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(load, content, cause):
    with pytest.raises(ether.SourceError, match=cause):
        load(content)


def test_unusable_entries_are_skipped_and_named(catalogue, load):
    result = load(as_json([("Agent", "Act."), ("Mute", None), (None, "Who?"), ("Nul", "a\0b")]))
    assert [skip.split(":")[0] for skip in result.skipped] == ["entry 2", "entry 3", "entry 4"]
    (entry,) = ether.search(catalogue, category="Agent")
    assert (entry.name, entry.summary) == ("Agent", "About Agent")


def test_entries_keep_their_ids_when_rows_move_and_change(catalogue, load):
    load(as_csv([("A", "a"), ("Twin", "one"), ("Twin", "two"), ("B", "b"), ("C", "c")]))
    result = load(as_csv([("New", "n"), ("Twin", "two"), ("Renamed", "b"), ("A", "edited")]))
    assert (result.added, result.changed, result.removed) == (1, 2, 2)
    assert held(catalogue) == {
        1: ("A", "edited"),
        3: ("Twin", "two"),
        4: ("Renamed", "b"),
        6: ("New", "n"),
    }


def test_search_ranks_names_first_and_filters(catalogue, load):
    load(as_csv([("Critic", "You judge a poet harshly."), *ROWS]))
    load(as_json([("Poet", "You rhyme.")]), "other")

    def names(query, **filters):
        return [entry.name for entry in ether.search(catalogue, query, **filters)]

    assert names("poets") == ["Poet"] * 4 + ["Critic"]
    assert names("poet", source_id="other") == names("poet", category="agent") == ["Poet"]
    assert names("C++") + names("咖啡") == ["C++ Mentor", "咖啡师"]
    assert names("travel unicorn") == ["Travel Guide"]
    assert names('"zzz (') == []
    assert ether.remove_source(catalogue, "local").entry_count == len(ROWS) + 1
    assert names(None) == ["Poet"]


def test_registering_fetches_nothing_and_takes_only_http_or_files(catalogue, server):
    ether.register(catalogue, "web", server.address)
    assert len(ether.register_defaults(catalogue)) == 2
    assert (len(ether.list_sources(catalogue)), server.statuses) == (3, [])
    with pytest.raises(InvalidInputError):
        ether.register(catalogue, "odd", "ftp://127.0.0.1/prompts.csv")
    with pytest.raises(NotFoundError):
        ether.refresh_source(catalogue, "odd")


def test_an_etag_spares_the_download_until_the_catalogue_changes(catalogue, server):
    ether.register(catalogue, "web", server.address)
    results = [ether.refresh_source(catalogue, "web", force=force) for force in (0, 0, 1)]
    server.body = as_csv(FEW)
    results.append(ether.refresh_source(catalogue, "web"))
    assert server.statuses == [200, 304, 200, 200]
    assert [r.status for r in results] == ["updated", "unchanged", "unchanged", "updated"]
    assert [r.entry_count for r in results] == [len(ROWS)] * 3 + [3]


def test_redirects_are_followed(catalogue, server):
    server.answer = lambda r: r.serve() if r.path == "/new" else r.reply(301, Location="/new")
    ether.register(catalogue, "web", server.address)
    assert [ether.refresh_source(catalogue, "web").entry_count for _ in range(2)] == [len(ROWS)] * 2
    assert server.statuses == [301, 200, 301, 304]


def trickle(request):
    request.reply(200, Content_Length=None)
    while not request.server.closing.wait(0.02):
        request.wfile.write(b"a")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda r: r.reply(500, as_csv(FEW)), "answered 500"),
        (lambda r: r.server.closing.wait(), "timed out"),
        (trickle, "timed out"),
        (lambda r: r.reply(200, b"\n<!DOCTYPE html><form>act,prompt", ETag='"x"'), "login"),
        (lambda r: r.reply(200), "empty"),
        (lambda r: r.reply(200, Content_Length=10**9), "larger than"),
        (lambda r: r.reply(200, as_csv() * 3, Content_Length=None), "larger than"),
        (lambda r: r.reply(200, as_csv(FEW), Content_Length=9_999), "cut off"),
        (lambda r: r.reply(302, Location=r.path), "answered 302"),
        (lambda r: None, "can't be read"),
    ],
)
def test_a_failure_keeps_the_old_entries_and_spares_other_sources(
    catalogue, server, tmp_path, answer, cause
):
    ether.register(catalogue, "a web", server.address)
    ether.refresh_source(catalogue, "a web")
    before = held(catalogue)
    (tmp_path / "file.csv").write_bytes(as_csv(FEW))
    ether.register(catalogue, "file", tmp_path / "file.csv")
    server.answer = answer

    timeout = 0.3 if cause == "timed out" else 30
    failed, fine = ether.refresh_all(catalogue, timeout=timeout, max_bytes=200_000)
    assert (failed.status, fine.status, fine.added) == ("failed", "updated", 3)
    assert cause in failed.error
    assert cause in ether.get_source(catalogue, "a web").last_error
    assert before.items() <= held(catalogue).items()

    server.answer = None
    assert ether.refresh_source(catalogue, "a web").status == "unchanged"
    assert ether.get_source(catalogue, "a web").last_error is None
