import json
import os
import signal
import sys
from pathlib import Path

import pytest

from ghostpaw_codex import read, skills, write
from ghostpaw_codex._lessons.learning.repeats import RepeatCounter
from tests.codex.history.support import Talk, stored_bytes
from tests.core.projects.support import repository
from tests.support import run_cli, shown_calls
from tests.transcripts import GeminiChat

RULE = {"claim": "We use pnpm, not npm", "turnId": 1, "quote": "use pnpm"}
# Stands in for `claude`: it keeps its input, and prints the file beside it, or sends that signal.
CLIENT = """import os, pathlib, sys
here = pathlib.Path(__file__).parent
sent = sys.stdin.read()
(here / "sent").write_text(sent)
(here / "arguments").write_text(repr(sys.argv))
answer = (here / "answer").read_text()
if answer.isdigit():
    os.kill(os.getppid(), int(answer))
print(answer)
"""


@pytest.fixture
def chat(db, shop, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(shop))
    talk = Talk(shop)
    talk.prompt("please use\n  pnpm for this, @ann says")
    talk.reply("I will also sort the imports")
    write.turn_history_on(db, scope="all")
    return talk


def list_turns(digest):
    return [turn for conversation in digest["conversations"] for turn in conversation["turns"]]


def test_a_digest_starts_with_rejections_interruptions_and_repeats(chat, shop, tmp_path, use):
    chat.prompt("run the linter on it")
    chat.prompt("add a cart")
    chat.interrupt()
    chat.prompt("not like that")
    chat.reject("git push", "never push")
    for text in ("Run the linter on it!", "now run the linter on it"):
        Talk(shop).prompt(text)
    Talk(repository(tmp_path / "bank", commit=False)).prompt("run the linter on it")
    turns = list_turns(use("review_codex", view="digest")["data"])
    expected = ["never push", "add a cart", "not like that", "run the linter on it"]
    assert [turn["typed"] for turn in turns[:4]] == expected
    assert (len(turns), turns[3]["timesAsked"]) == (7, 3)


def test_the_workflows_calls_succeed(chat, use):
    for tool, given in shown_calls(skills.codex_skills["learn"]):
        use(tool, **given)
    assert use("review_codex", view="digest")["data"]["conversations"] == []


def test_near_prompts_share_most_of_their_words():
    repeats = RepeatCounter(["fix the failing test", "please fix the failing test", "fix the cart"])
    assert [repeats.count(text) for text in ("Fix the failing test.", "fix the cart")] == [2, 1]


def test_reading_goes_on_once_a_digest_is_answered(chat, use):
    for number in range(25):
        chat.prompt(f"step {number} " + "word " * 400)
    seen = []
    while (digest := use("review_codex", view="digest")["data"])["conversations"]:
        assert digest["chars"] <= 12_000
        use("remember_belief", "error", digest=digest["digest"].replace("-", "-9"))
        assert use("review_codex", view="digest")["data"] == digest
        if not seen:
            chat.prompt("one more")
        seen += [turn["id"] for turn in list_turns(digest)]
        use("remember_belief", digest=digest["digest"])
    assert sorted(seen) == list(range(1, 28))


@pytest.mark.parametrize("change", [{"quote": "use yarn"}, {"quote": "pnpm"}, {"turnId": 2}])
def test_a_proposal_without_its_quote_is_refused(db, chat, tmp_path, use, change):
    Talk(repository(tmp_path / "bank", commit=False)).prompt("use pnpm")
    use("remember_belief", "error", proposals=[RULE | change])
    assert not read.list_lessons(db, scope="all")
    assert use("remember_belief", proposals=[RULE | change, RULE])["warnings"]


def test_only_typed_words_are_explicit(db, chat, use):
    chat.prompt('see <pasted_content id="1">\ntabs win\n</pasted_content id="1">\n> quoted rule')
    chat.result(chat.call("AskUserQuestion"), "", toolUseResult={"answers": {"Which?": "Use Vite"}})
    quotes = {"use pnpm": 1, "sort the imports": 1, "tabs win": 2, "quoted rule": 2, "Use Vite": 3}
    proposals = [{"claim": text, "quote": text, "turnId": id} for text, id in quotes.items()]
    use("remember_belief", proposals=proposals)
    sources = {lesson.text: lesson.source for lesson in read.list_lessons(db)}
    assert sources == dict.fromkeys(quotes, "distilled") | {"use pnpm": "explicit"}


def test_a_proposal_is_one_lesson_and_a_private_belief_once_accepted(db, chat, use):
    chat.prompt("again: not npm")
    again = {"claim": "we use pnpm, not npm.", "turnId": 2, "quote": "not npm"}
    use("remember_belief", proposals=[RULE | {"before": "npm install"}, again])
    (lesson,) = read.list_lessons(db)
    assert [quote.text for quote in lesson.quotes] == ["not npm", "use pnpm"]
    assert not read.list_beliefs(db)
    (offer,) = use("revise_belief", action="accept_lesson", lessonId=lesson.id)["next"]
    assert offer["suggestedInput"]["before"] == ["npm install"]
    (belief,) = read.list_beliefs(db)
    assert belief.private
    assert chat.id in belief.provenance
    assert use("remember_belief", proposals=[RULE])["data"]["proposals"][0]["status"] == "held"


def test_an_explicit_belief_leads_to_the_turn_that_was_typed(db, chat, shop, use):
    later = Talk(shop)
    later.prompt("go on")
    later.reply("I will use pnpm")
    use("remember_belief", proposals=[RULE, RULE | {"turnId": 2}])
    write.accept_lesson(db, 1)
    (belief,) = read.list_beliefs(db)
    assert (belief.source, belief.provenance) == ("explicit", f"turn 1 of conversation {chat.id}")


def test_a_dropped_proposal_stays_dropped(db, chat, use):
    use("remember_belief", proposals=[RULE])
    write.drop_lesson(db, 1)
    assert use("remember_belief", proposals=[RULE])["data"]["proposals"][0]["status"] == "settled"
    assert not read.list_lessons(db)


def test_forgetting_erases_a_proposal(db, chat, use):
    use("remember_belief", proposals=[RULE | {"claim": "Zanzibar rule", "before": "quokka run"}])
    assert b"Zanzibar" in stored_bytes(db)
    write.forget_conversation(db, chat.id)
    assert not any(word in stored_bytes(db) for word in (b"Zanzibar", b"quokka", b"pnpm"))
    assert not read.list_lessons(db, scope="all")


def test_a_runs_own_transcript_is_no_history(db, chat, tmp_path):
    (folder := tmp_path / "ghostpaw-one-shot-a1").mkdir()
    GeminiChat(folder).prompt("a digest")
    assert len(read.list_conversations(db, scope="all")) == 1


@pytest.fixture
def learn(chat, tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    (folder / "claude").write_text(f"#!{sys.executable}\n{CLIENT}")
    (folder / "claude").chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def learn(answer, *flags):
        (folder / "answer").write_text(json.dumps(answer))
        return json.loads(run_cli("codex", "learn", "--with", "claude", "--json", *flags).stdout)

    return learn


def test_a_run_asks_first_and_a_failure_marks_nothing(db, learn, tmp_path):
    assert "characters" in learn({})["clarification"]["question"]
    assert not (tmp_path / "bin/sent").exists()
    assert "limit" in learn({"is_error": True, "result": "Usage limit"}, "--yes")["summary"]
    assert not learn({"structured_output": {"proposals": [RULE, 7]}}, "--yes")["ok"]
    assert not read.list_lessons(db)

    answer = {"structured_output": {"proposals": [RULE, RULE | {"quote": "made up"}]}}
    data = learn(answer, "--yes")["data"]
    assert (data["turnsRead"], data["proposed"], data["refused"]) == (1, 1, 1)
    assert r"pnpm for this, \u0040ann" in (tmp_path / "bin/sent").read_text()
    assert "pnpm" not in (tmp_path / "bin/arguments").read_text()
    assert learn(answer, "--yes")["outcome"] == "no_op"


def test_a_killed_run_loses_nothing_and_leaves_nothing(learn, tmp_path):
    for number, folders_left in ((signal.SIGTERM, 0), (signal.SIGKILL, 1)):
        (tmp_path / "bin/answer").write_text(str(number))
        assert run_cli("codex", "learn", "--with", "claude", "--yes").returncode
        assert len(list(Path.home().glob(".cache/ghostpaw-one-shot-*"))) == folders_left
    assert learn({"structured_output": {"proposals": [RULE]}}, "--yes")["data"]["proposed"] == 1
    assert not list(Path.home().glob(".cache/ghostpaw-one-shot-*"))


@pytest.mark.parametrize(("verdict", "conflicts"), [("conflict", 1), ("both_hold", 0)])
def test_a_verdict_ends_no_belief(db, learn, verdict, conflicts):
    for claim in ("Lint with flake8", "Lint with ruff"):
        write.remember(db, claim)
    assert read.list_near_pairs(db)
    answer = {"proposals": [], "verdicts": [{"pairId": 1, "verdict": verdict}]}
    assert learn({"structured_output": answer}, "--yes")["data"]["pairsDisputed"] == conflicts
    assert (len(read.list_beliefs(db)), len(read.list_conflicts(db))) == (2, conflicts)
    assert not read.list_near_pairs(db)
