import json
import os
import time
from datetime import UTC, date, datetime

import pytest

from ghostpaw_codex import read, write
from ghostpaw_codex._history import recent_files
from ghostpaw_codex._history.file import find_history_file, open_history
from ghostpaw_codex._history.upkeep import keep_up_for_server
from ghostpaw_codex._product import PRODUCT
from ghostpaw_core.caller import Caller
from ghostpaw_core.storage import file_of
from tests.codex.history.support import Talk, stored_bytes
from tests.core.projects.support import repository
from tests.support import run_cli
from tests.transcripts import CHATS, ClaudeChat


@pytest.fixture(autouse=True)
def in_shop(shop, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(shop))


def talk_about(folder, *prompts, reply="Done."):
    talk = Talk(folder)
    for prompt in prompts:
        talk.prompt(prompt)
        talk.reply(reply)
    return talk


def call(db, tool, **fields):
    return PRODUCT.tool(tool).handler(db, fields, caller=Caller.SERVER)


def search(db, query, **fields):
    reply = call(db, "search_codex", query=query, within="history", **fields)
    assert reply["ok"], reply
    return reply["data"]["items"]


def count_vectors(db):
    with open_history(db) as history:
        return history.db.execute("SELECT count(*) FROM history_vectors").fetchone()[0]


def wait_for_vectors(db, count):
    deadline = time.monotonic() + 60
    while count_vectors(db) < count:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("chat_class", CHATS)
def test_a_turn_is_found_as_soon_as_it_is_written(db, shop, chat_class):
    write.turn_history_on(db)
    assert search(db, "retry") == []
    talk_about(shop, "Round the total")
    chat = chat_class(shop)
    chat.prompt("Drop the retry")
    chat.reply(f"{'First some news. ' * 40}Retries charged the card twice. {'And so on. ' * 40}")
    (item,) = search(db, "why did we drop the retry")
    assert (item["conversation"], item["client"]) == (chat.id, chat.client)
    assert (item["date"], item["typed"]) == ("2026-03-02", "Drop the retry")
    assert "Retries charged the card twice" in item["reply"]
    assert len(item["reply"]) < 200


@pytest.mark.parametrize(
    ("query", "part", "text"),
    [
        ("ENOSPC", "error", "ENOSPC on /var"),
        ("helm", "command", "helm upgrade shop"),
        ("basket.py", "file", "src/basket.py"),
        ("数据库", "typed", "迁移数据库, with maxRetryCount"),
        ('retry" OR (*', "typed", "迁移数据库, with maxRetryCount"),
    ],
)
def test_a_snippet_shows_why(db, shop, query, part, text):
    talk = talk_about(shop, "迁移数据库, with maxRetryCount")
    talk.command("helm upgrade shop", error="ENOSPC on /var")
    talk.edit("src/basket.py")
    write.turn_history_on(db)
    (item,) = search(db, query)
    assert (item[part], item["branch"]) == (text, "main")
    assert search(db, "?!") == []


def test_periods_and_pages(db, shop):
    for day in (3, 1, 2):
        ClaudeChat(shop, at=datetime(2026, 3, day, 12, tzinfo=UTC)).prompt("Deploy it")
    write.turn_history_on(db)

    def days(**fields):
        return [item["date"][-1] for item in search(db, "deploy", **fields)]

    assert days() == ["3", "2", "1"]
    assert days(since="2026-03-02", until="2026-03-02") == ["2"]
    assert days(limit=1, cursor="2") == ["1"]
    assert read.search_history(db, "deploy", until=date(2026, 3, 2)).total == 2


def test_a_turn_comes_with_its_neighbours_and_its_commands_in_pages(db, shop):
    talk = talk_about(shop, "One", "Two", "Three", "Four")
    for number in range(25):
        talk.command(f"make {number}")
    talk.prompt("Five")
    write.turn_history_on(db)
    (step,) = call(db, "search_codex", query="four", within="history")["next"]
    data = call(db, step["tool"], **step["suggestedInput"])["data"]
    assert [turn["typed"] for turn in (*data["before"], data["turn"], *data["after"])] == [
        "Two",
        "Three",
        "Four",
        "Five",
    ]
    rest = call(db, step["tool"], **step["suggestedInput"], cursor=data["nextCursor"])["data"]
    assert len(data["turn"]["commands"] + rest["turn"]["commands"]) == 25
    assert read.get_turn_detail(db, data["turn"]["id"]).after[0].typed == "Five"


def test_another_project_is_only_read_when_asked(db, shop, tmp_path):
    bank = repository(tmp_path / "bank", commit=False)
    talk = talk_about(bank, "Rotate the ledger")
    talk.folder = str(shop)
    talk.prompt("Round the total")
    write.turn_history_on(db, scope="all")
    assert search(db, "ledger") == []
    assert "History" not in call(db, "search_codex", query="ledger")["summary"]
    mistyped = call(db, "search_codex", query="ledger", within="history", scope="bnak")
    assert "history_empty" in json.dumps(mistyped["warnings"])
    (item,) = search(db, "ledger", scope="all")
    assert item["project"].startswith("bank")
    assert call(db, "inspect_codex_item", turnId=item["id"])["error"]["code"] == "not_found"
    assert call(db, "inspect_codex_item", turnId=item["id"], scope="all")["ok"]
    (own,) = search(db, "total")
    assert "ledger" not in json.dumps(call(db, "inspect_codex_item", turnId=own["id"]))
    write.turn_history_off(db, scope=str(bank))
    assert search(db, "ledger", scope="all") == []


def test_with_history_off_only_the_user_can_search_what_is_left(db, shop):
    def is_refused(tool, **fields):
        reply = call(db, tool, **fields)
        return "is off" in reply["summary"] and "Only the user" in reply["error"]["recovery"]

    talk_about(shop, "Drop the retry")
    assert is_refused("search_codex", query="retry", within="history")
    write.turn_history_on(db)
    write.turn_history_off(db)
    assert is_refused("search_codex", query="retry", within="history")
    assert is_refused("inspect_codex_item", turnId=1)
    assert "History" not in call(db, "search_codex", query="retry")["summary"]
    assert len(read.search_history(db, "retry")) == 1


def test_a_search_of_beliefs_points_to_history(db, shop):
    talk_about(shop, "Send the staging logs to Loki")
    ClaudeChat(shop, at=datetime.fromtimestamp(time.time() - 5, UTC)).prompt("The staging logs?")
    write.turn_history_on(db)
    reply = call(db, "search_codex", query="what did we configure for the staging logs")
    assert "History has 1 turn" in reply["summary"]
    assert "Loki" not in json.dumps(reply)
    assert "Loki" in json.dumps(call(db, "search_codex", **reply["next"][0]["suggestedInput"]))
    assert "next" not in call(db, "search_codex", query="who approves staging budgets")
    find_history_file(db).write_bytes(b"damaged" * 100)
    assert call(db, "search_codex", query="staging logs")["ok"]


def test_among_many_transcripts_a_server_still_sees_a_new_one(db, shop):
    for _ in range(101):
        talk = talk_about(shop, "Round the total")
    os.utime(talk.path.parent, (0, 0))
    write.turn_history_on(db)
    assert search(db, "ledger") == []
    talk_about(shop, "Rotate the ledger")
    assert len(search(db, "ledger")) == 1


def test_among_many_transcripts_a_server_sees_an_old_one_go_on(db, shop, monkeypatch):
    old, *_ = (talk_about(shop, "Round the total") for _ in range(101))
    old.log_prompt("Round the total")
    log = old.path.parents[2] / "history.jsonl"
    os.utime(old.path, (1, 1))
    os.utime(log, (1, 1))
    write.turn_history_on(db)
    assert search(db, "ledger") == []
    old.prompt("Rotate the ledger")
    assert len(search(db, "ledger")) == 1

    # Among still more, the client's log of prompts shows it.
    monkeypatch.setattr(recent_files, "_MOST_FILES_ALL_WATCHED", 0)
    os.utime(old.path, (2, 2))
    search(db, "budget")
    assert search(db, "budget") == []
    old.prompt("Raise the budget", is_logged=True)
    assert len(search(db, "budget")) == 1


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("为什么迁移数据库", "我们迁移了数据库"),
        ("Größe café", "Die Größe im Café"),
        ("résumé", "İİİ The RÉSUMÉ"),
        ("ёлка", "Ёлка стоит"),
    ],
)
def test_a_long_text_is_cut_at_the_match_in_any_script(db, shop, query, sentence):
    talk_about(shop, "Go on", reply=f"{'İ news. ' * 200}{sentence}. {'And so on. ' * 40}")
    write.turn_history_on(db)
    (item,) = search(db, query)
    assert sentence in item["reply"]


def test_without_vectors_it_counts_how_often_a_turn_has_a_word(db, shop):
    about = talk_about(shop, "The ledger, the ledger's tests and the ledger's docs")
    for prompt in ("The ledger, the basket's tests and the basket's docs", "Pay", "Ship", "Bill"):
        talk_about(shop, prompt)
    write.turn_history_on(db)
    assert search(db, "ledger")[0]["conversation"] == about.id


def test_vectors_find_other_words_and_are_erased(db, shop, model):
    talk = talk_about(shop, "The automobile needs new tyres")
    talk_about(shop, "Round the total")
    write.turn_history_on(db)
    assert [item["conversation"] for item in search(db, "car wheels")] == [talk.id]
    talk.reply("I bought four.")
    read.list_conversations(db)
    assert count_vectors(db) == 1
    search(db, "car wheels")
    with open_history(db) as history:
        sql = "SELECT vector FROM history_vectors ORDER BY id DESC"
        vector = history.db.execute(sql).fetchone()[0]
    write.forget_conversation(db, talk.id)
    assert search(db, "car wheels") == []
    assert vector not in stored_bytes(db)
    write.set_history_days(db, 1, now=datetime(2030, 1, 1, tzinfo=UTC))
    assert count_vectors(db) == 0


def test_a_server_leaves_many_vectors_to_the_background(db, shop, model):
    talk_about(shop, *(f"Order {number} tyres" for number in range(20)))
    write.turn_history_on(db)
    assert search(db, "tyres")
    assert count_vectors(db) == 0
    keep_up_for_server(file_of(db), is_routine=True)
    wait_for_vectors(db, 20)


@pytest.mark.parametrize("command", [("on",), ("search", "tyres")])
def test_a_command_leaves_a_process_to_make_the_vectors(db, shop, model, command):
    talk_about(shop, *(f"Order {number} tyres" for number in range(20)))
    write.turn_history_on(db)
    assert run_cli("codex", "history", *command).returncode == 0
    wait_for_vectors(db, 20)


def test_the_command(db, shop):
    talk = talk_about(shop, "Drop the [bold]retry")
    write.turn_history_on(db)
    output = run_cli("codex", "history", "search", "the", "retry", "--since", "2026-01-01").stdout
    assert talk.id in output
    assert "You: Drop the [bold]retry" in output
    output = run_cli(
        "codex", "history", "search", "retry", "--until", "2026-01-01", "--json"
    ).stdout
    assert json.loads(output)["data"]["items"] == []
