"""server-memory and mem0. The server itself wrote `memory.jsonl`."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ghostpaw_codex import InvalidInputError, import_file, read
from tests.codex.formats.support import SAMPLES, claims, held, load, records, remarks

GRAPH = [json.loads(line) for line in (SAMPLES / "memory.jsonl").read_bytes().splitlines()]
MEMORIES = json.loads((SAMPLES / "mem0.json").read_bytes())["results"]
GRAPH_CLAIMS = [
    "Ann — Speaks Spanish",
    "Ann prefers morning meetings",
    "Ann — Annual review is in May",
    "Joe_Marsh — Speaks Spanish",
    "Joe Marsh lives in Zürich",
    "Acme — Type: company",
    "Ann works at Acme",
]


def lines(values):
    return "\n".join(map(json.dumps, values))


def test_each_observation_and_relation_names_its_subject(db):
    report = import_file(db, SAMPLES / "memory.jsonl")
    assert (report.format, report.unmapped, claims(db)) == ("server-memory", (), GRAPH_CLAIMS)
    assert held(db)[0].provenance == "memory.jsonl > Ann (person)"
    assert [each.line for each in report.added] == [1, 1, 1, 2, 2, 3, 4]
    assert not import_file(db, SAMPLES / "memory.jsonl").added


def untyped(values):
    return [{key: value for key, value in each.items() if key != "type"} for each in values]


@pytest.mark.parametrize(
    "saved",
    [
        GRAPH,
        "\ufeff\r\n" + lines(GRAPH).replace("\n", "\r\n\r\n"),
        {"entities": untyped(GRAPH[:3]), "relations": untyped(GRAPH[3:])},
    ],
)
def test_a_graph_in_another_shape_gives_the_same_claims(db, saved):
    load(db, saved)
    assert claims(db) == GRAPH_CLAIMS


def test_only_observations_that_disagree_are_conflicts(db):
    observations = ["Lives in Berlin", "Likes green tea", "Plays chess", "Lives in Paris"]
    load(db, [{"type": "entity", "name": "Ann Lee", "observations": observations}])
    assert [(each.older.id, each.newer.id) for each in read.list_conflicts(db)] == [(1, 4)]


def test_what_a_graph_has_besides_is_reported(db):
    odd = [
        {"type": "entity", "name": "Ann", "observations": ["", None, "Sings"], "age": 3},
        {"type": "entity", "name": "Bo", "entityType": None, "observations": None},
        {"type": "marker"},
    ]
    report = load(db, lines(odd))
    assert (claims(db), len(report.skipped)) == (["Ann — Sings"], 2)
    assert remarks(report.unmapped) == [
        (1, "The field 'age'."),
        (2, "An entity with neither a type nor observations."),
        (3, "A record of the type 'marker'."),
    ]


def test_memories_keep_their_times_and_origin(db):
    report = import_file(db, SAMPLES / "mem0.json")
    seats, peanuts = held(db)
    assert (report.format, report.unmapped) == ("mem0", ())
    assert (seats.claim, seats.source, seats.category, peanuts.category) == (
        "Prefers window seats",
        "distilled",
        "preference",
        "fact",
    )
    assert seats.created_at == datetime(2025, 7, 26, 17, 29, 11, 982_000, UTC)
    assert seats.verified_at == datetime(2025, 9, 1, 8, tzinfo=UTC)
    assert peanuts.created_at == peanuts.verified_at == datetime(2025, 8, 2, 7, tzinfo=UTC)
    assert read.list_log(db)[-1].at == seats.created_at
    assert seats.provenance == (
        "mem0.json > mem0, id 5d0c6b0e-0001, user_id alice, "
        'categories ["user_preferences", "travel"], metadata {"trip": "Lisbon"}'
    )
    assert not import_file(db, SAMPLES / "mem0.json").added


@pytest.mark.parametrize(
    "saved", [MEMORIES, lines(MEMORIES), json.dumps({"count": 2, "results": MEMORIES})]
)
def test_memories_in_another_shape_give_the_same_claims(db, saved):
    assert not load(db, saved).unmapped
    assert claims(db) == ["Prefers window seats", "Is allergic to peanuts"]


@pytest.mark.parametrize("empty", ["[]", '{"results": []}'])
def test_no_memories_are_no_error(db, empty):
    assert load(db, empty).added == ()


def test_the_memories_of_several_users_stay_apart(db):
    load(db, [{"memory": "Is vegan", "user_id": name} for name in ("ann", "bo")])
    assert claims(db) == ["ann — Is vegan", "bo — Is vegan"]


def test_what_a_page_of_memories_has_besides_is_reported(db):
    results = [{"memory": None}, {"memory": "Sings", "immutable": True}]
    report = load(db, {"next": "?page=2", "results": results, "relations": [{"source": "a"}]})
    assert remarks(report.skipped) == [(4, "An empty memory.")]
    assert remarks(report.unmapped) == [
        (1, "The field 'relations'."),
        (7, "The field 'immutable'."),
    ]
    assert [each.code for each in report.warnings] == ["one_page"]


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (GRAPH[0], '{"type": "entity", "name": "B', "This is not valid JSON"),
        (GRAPH[0], '{"type": "entity", "observations": ["x"]}', "name is missing"),
        (GRAPH[0], '{"type": "entity", "name": "B", "observations": "x"}', "observations must be"),
        (GRAPH[0], '{"type": "entity", "name": "B", "observations": [0]}', r"observations\[0\]"),
        (GRAPH[0], '{"type": "relation", "from": "A", "to": "B"}', "relationType is missing"),
        (GRAPH[0], "7", "A record must be"),
        (MEMORIES[0], '{"id": "x"}', "memory is missing"),
        (MEMORIES[0], '{"memory": 0}', "memory must be text"),
        (MEMORIES[0], r'{"memory": "a\u0000"}', "memory contains a NUL"),
        (MEMORIES[0], '{"memory": "x", "created_at": "01/02/2025"}', "created_at '01/02/2025'"),
        (MEMORIES[0], '{"memory": "x", "updated_at": 1753550951}', "updated_at .* like seconds"),
    ],
)
def test_a_bad_record_names_its_line_and_nothing_is_added(db, first, second, cause):
    with pytest.raises(InvalidInputError, match=f"line 2: {cause}"):
        load(db, f"{json.dumps(first)}\n{second}")
    assert not records(db)


def test_a_memory_lives_through_its_last_day_in_utc(db):
    days = {"Is on trial": "2030-01-31", "Was abroad": "2030-01-30", "Sings": "soon", "Rows": None}
    memories = [{"memory": text, "expiration_date": day} for text, day in days.items()]
    last_moment = datetime(2030, 1, 31, 23, 59, tzinfo=UTC)
    report = load(db, memories, now=last_moment)
    assert claims(db) == ["Is on trial (until 2030-01-31)", "Sings", "Rows"]
    assert [each.code for each in report.warnings] == ["expired"]
    assert len(report.unmapped) == 1
    assert read.get_belief_detail(db, 2).status == "forgotten"
    assert load(db, memories, now=last_moment + timedelta(minutes=1)).added == ()
    assert claims(db) == ["Sings", "Rows"]
