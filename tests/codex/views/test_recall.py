import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks import recall as benchmark
from ghostpaw_codex import connect, read, write
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.embeddings import get_embedder, index

FEW = [
    "Deploys go out on Tuesdays",
    "We use pnpm, not npm or yarn",
    "The user prefers short answers",
    "The staging database listens on port 5433",
    "The renderer is written in C++",
    "The billing service is written in C#",
]


def claims(db, query, **options):
    return [belief.claim for belief in read.recall(db, query, **options)]


def test_a_belief_is_found_by_other_words(db, hold, model):
    hold(*FEW)
    assert claims(db, "when do we deploy")[0] == FEW[0]
    assert claims(db, "which package manager")[0] == FEW[1]
    assert claims(db, "how long should my replies be")[0] == FEW[2]


@pytest.mark.parametrize(
    "query",
    ["xyzzy plugh", "asdfghjkl", "what is the capital of France", "熊猫喜欢竹子", "?!", "🙂"],
)
def test_nonsense_and_unrelated_questions_find_nothing(db, hold, either_embedder, query):
    hold(*FEW, "我每天早上喝咖啡")
    found = read.recall(db, query)
    assert (found, found.maybe) == ([], ())


def test_a_query_is_plain_words_whatever_its_punctuation(db, hold, either_embedder):
    hold(*FEW)
    assert [claims(db, query)[0] for query in ("C++", "C#")] == FEW[4:]
    for query in (
        '"deploy',
        "deploy*",
        "NOT deploy",
        "claim:deploy",
        "(deploy",
        "what's deployed?",
    ):
        assert claims(db, query)[0] == FEW[0]


def test_the_project_memory_set_keeps_its_figures(either_embedder, request):
    # With room for a question or two: the model's sums differ between processors and runtimes.
    floors = {"identifier": 1, "script": 1, "typo": 0.85, "unanswerable": 0.85, "paraphrase": 0.3}
    if "model" in request.node.name:
        floors |= {"paraphrase": 0.78, "with maybe": 0.84}
    outcomes = defaultdict(list)
    for question, results, maybe in benchmark.ask_questions(benchmark.project_memory()):
        outcomes[question.kind].append(benchmark.is_right(question, results))
        if question.kind == "paraphrase" and "with maybe" in floors:
            outcomes["with maybe"].append(benchmark.is_right(question, results + maybe))
    shares = {kind: sum(right) / len(right) for kind, right in outcomes.items()}
    assert shares.keys() == floors.keys()
    assert {kind: share for kind, share in shares.items() if share < floors[kind]} == {}


def test_relevance_leads_and_weight_settles_ties(db, hold, either_embedder):
    long_ago = datetime.now(UTC) - timedelta(days=900)
    hold("The staging database listens on port 5433", source="inferred", now=long_ago)
    [popular] = hold("The staging database is reset every night")
    for _ in range(20):
        write.confirm_belief(db, popular)
    assert read.recall(db, "staging database port")[0].id == 1
    trusted, _ = *hold("Logs are JSON"), *hold("Logs are JSON", source="inferred")
    assert read.recall(db, "logs")[0].id == trusted


def test_filters_apply_before_any_cut(db, hold):
    write.remember_many(db, [{"claim": f"Deploy note {n}"} for n in range(200)])
    rare = "After a long review of everything else, someone may deploy by hand"
    hold(rare, category="procedure", source="observed")
    assert claims(db, "deploy note", category="procedure", limit=1) == [rare]
    assert claims(db, "deploy note", source="observed", limit=1) == [rare]
    assert claims(db, "deploy note", min_score=1) == []


def test_pages_cover_every_match_once(db, use):
    write.remember_many(db, [{"claim": f"Deploy note {n}"} for n in range(130)])
    seen, cursor = [], "0"
    while cursor:
        data = use("search_codex", query="deploy", limit=50, cursor=cursor)["data"]
        seen, cursor = seen + data["items"], data.get("nextCursor")
    assert len({item["id"] for item in seen}) == len(seen) == data["total"] == 130
    assert seen == sorted(seen, key=lambda item: -item["score"])


def test_an_old_wording_leads_to_its_current_successor(db, hold, either_embedder):
    write.correct_belief(db, *hold("Builds run on Jenkins"), "Builds run on Travis")
    write.correct_belief(db, 2, "We use GitHub Actions")
    assert [(each.id, each.via) for each in read.recall(db, "Jenkins")] == [(3, 1)]
    write.forget_belief(db, 3)
    assert claims(db, "Jenkins") == []


def test_a_reader_follows_another_writer_without_taking_the_lock(tmp_path):
    with closing(connect()) as reader, closing(connect()) as writer:
        assert claims(reader, "deploy") == []
        write.remember(writer, FEW[0])
        with closing(sqlite3.connect(tmp_path / "codex.db")) as busy:
            busy.execute("BEGIN IMMEDIATE")
            assert claims(reader, "deploy") == FEW[:1]
        write.delete_belief(writer, 1)
        assert claims(reader, "deploy") == []


def test_beliefs_stored_without_the_model_are_found_with_it(db, hold, request):
    hold(*FEW)
    request.getfixturevalue("model")
    assert claims(db, "which package manager")[0] == FEW[1]


def test_a_short_result_is_filled_up_apart_from_its_items(hold, use, model):
    hold(*FEW, "Logs are kept for 30 days", "The API allows 100 requests a minute")
    data = use("search_codex", query="which port does staging use")["data"]
    items, maybe = ({row["id"] for row in data[part]} for part in ("items", "maybe"))
    assert (data["items"][0]["id"], items & maybe, data["total"]) == (4, set(), len(items))
    assert 1 < len(items | maybe) <= 5
    assert "maybe" not in use("search_codex", query="staging port", limit=1)["data"]
    assert "maybe" not in use("search_codex", query="staging port", minScore=0.5)["data"]


def test_a_secret_is_masked_in_a_belief_that_only_fills_up(hold, use):
    secret = "ghp_" + "q7Zk2Lm9Xw4Tb8Rn1Vc6Yh3Jd5Fg0PsAe2Uo"
    hold(*FEW, f"The token for staging is {secret}")
    data = use("search_codex", query="the staging database listens on port 5433")["data"]
    [row] = [row for row in data["maybe"] if row["id"] == 7]
    assert row["claim"].startswith("The token for staging is")
    assert "ghp_" not in row["claim"]


def test_a_cue_finds_its_belief_and_outlives_a_correction(db, hold, either_embedder):
    hold(*FEW)
    write.remember(db, "Legal must see any GPL code", cues=["adding a dependency"])
    assert read.recall(db, "add dependency")[0].id == 7
    write.correct_belief(db, 7, "Legal must see any AGPL code")
    first = read.recall(db, "dependency")[0]
    assert (first.id, first.via) == (8, None)


def test_a_cue_is_matched_by_meaning(db, hold, model):
    hold(*FEW, "Ask Mara first")
    question = "I want to install another library"
    assert "Ask Mara first" not in claims(db, question)
    write.remember_and_compare(db, "Ask Mara first", cues=["adding a new package to the project"])
    assert claims(db, question)[0] == "Ask Mara first"


def test_an_erased_cue_leaves_the_file(tmp_path):
    def is_in_a_file():
        return any(b"xylophon" in file.read_bytes() for file in tmp_path.glob("codex.db*"))

    with closing(connect()) as db:
        write.remember(db, "Ask Mara first", cues=["xylophonist"])
        assert is_in_a_file()
        write.delete_belief(db, 1)
    assert not is_in_a_file()


def test_a_word_is_found_inside_a_compound(db, hold):
    hold("Die Datenbankmigration läuft nachts", *FEW)
    assert claims(db, "Migration") == ["Die Datenbankmigration läuft nachts"]


def test_a_period_is_whole_local_days_and_rows_give_theirs(use, model):
    for day, claim in ((1, "Logs are JSON"), (8, "We chose Vite"), (15, "Logs go to Loki")):
        use("remember_belief", claim=claim, source="explicit", now=f"2030-05-{day:02}T23:30+02:00")
    week = {"since": "2030-05-02", "until": "2030-05-08"}
    [row] = use("review_codex", view="beliefs", **week)["data"]["items"]
    assert (row["id"], row["date"]) == (2, "2030-05-08")
    [row] = use("search_codex", query="logs", since="2030-05-09")["data"]["items"]
    assert (row["id"], row["date"]) == (3, "2030-05-15")
    vague = use("search_codex", query="what did we decide last week", **week)["data"]
    assert [row["id"] for row in vague["items"] + vague.get("maybe", [])] == [2]
    [step] = use("search_codex", query="any news", **week)["next"]
    assert use(step["tool"], **step["suggestedInput"])["data"]["items"][0]["id"] == 2
    use("search_codex", "error", query="logs", since="2030-05-09", until="2030-05-01")


def test_a_backlog_is_worked_off_in_parts_and_found_by_its_words_meanwhile(db, hold, monkeypatch):
    hold(*(f"Note {n} on {'a rather long subject ' * 100}" for n in range(20)), "Deploy by hand")
    db.executescript("DELETE FROM codex_vectors")
    monkeypatch.setattr(index, "BACKLOG_SECONDS", 0)
    assert claims(db, "deploy") == ["Deploy by hand"]
    db.executescript("DELETE FROM codex_vectors")
    assert 0 < len(VECTORS.index(db, get_embedder()).ids) < 21
