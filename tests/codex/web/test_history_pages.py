import pytest
from markupsafe import escape
from playwright.sync_api import expect

from ghostpaw_codex import read, write
from ghostpaw_codex._history.file import open_history
from ghostpaw_codex._history.forget_preview import Fork, forget_as_previewed, preview_forgetting
from ghostpaw_codex._history.places import find_place_ids
from ghostpaw_codex._history.search.snippets import list_stems, split_at_matches
from ghostpaw_codex._history.turn_beliefs import find_source_turn_id, format_provenance
from ghostpaw_codex._lessons.quoting import list_quoting_lessons
from ghostpaw_core import clock
from ghostpaw_core.errors import ConflictError, NotFoundError
from ghostpaw_core.projects.scope import use_scope
from tests.codex.history.support import Talk, stored_bytes
from tests.core.projects.support import repository
from tests.pages import HOSTILE, fetch, go_to, overflowing, press
from tests.support import serving


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", commit=False)


@pytest.fixture
def blog(tmp_path):
    return repository(tmp_path / "blog", commit=False)


def talk(folder, *prompts):
    chat = Talk(folder)
    for prompt in prompts:
        chat.prompt(prompt)
        chat.reply(f"Done: {prompt}")
    return chat


def turn_ids(db, chat):
    return [turn.id for turn in read.list_turns(db, chat.id)]


def test_a_project_reads_and_searches_only_its_own_history(db, shop, blog):
    long = talk(shop, *(f"Step number {number}" for number in range(60)))
    long.command("make deploy", error="No rule to make target")
    other = talk(blog, "The walrus theme is dark")
    with serving("codex", env={"GHOSTPAW_SCOPE": str(shop)}) as address:

        def read_page(target, status=200):
            reply = fetch(address, target)
            assert reply[0] == status, target
            return reply[1]

        assert "history on" in read_page("/history")
        read_page("/history/turns/1", 404)

        write.turn_history_on(db, scope="all")
        (foreign_id,) = turn_ids(db, other)
        for target in (
            f"/history/turns/{foreign_id}",
            f"/history/turns/{foreign_id}/belief",
            f"/history/conversations/{other.id}",
            f"/history/forget/{other.id}",
        ):
            assert "walrus" not in read_page(target, 404)
        assert "walrus" not in read_page("/history")
        assert "No turn matches" in read_page("/history?q=walrus")

        last_page = read_page(f"/history/turns/{turn_ids(db, long)[-1]}")
        assert "51–60 of 60" in last_page
        assert "No rule to make target" in last_page

        talk(shop, "Payments are retried twice")
        assert "<mark>Payments</mark>" in read_page("/history?q=payment")
        assert "No turn matches" in read_page("/history?q=payment&until=2001-01-01")
        assert "No turn matches" in read_page("/history?until=2001-01-01")
        for junk in ("since=soon", "since=2002-01-01&until=2001-01-01", "q=%00"):
            assert 'role="alert"' in read_page(f"/history?{junk}")

        write.turn_history_off(db)
        listing = read_page("/history")
        assert "History is off here" in listing
        assert "Payments are retried twice" in listing


def test_a_turn_becomes_a_belief_and_its_conversation_is_forgotten(page, db, address, shop):
    held = write.remember(db, "Deploys go out on Tuesdays")
    chat = talk(shop, *["Go on " * 50] * 8, "Prices are in cents", held.claim, HOSTILE)
    chat.command(HOSTILE, error=HOSTILE)
    write.turn_history_on(db, scope="all")
    *_, prices_id, deploys_id, hostile_id = turn_ids(db, chat)
    targets = ["/history", "/history?q=onerror", f"/history/turns/{hostile_id}"]
    assert not any("<img" in fetch(address, target)[1] for target in targets)
    assert escape(HOSTILE) in fetch(address, targets[-1])[1]
    targets += [f"/history/turns/{hostile_id}/belief", f"/history/forget/{chat.id}"]
    assert overflowing(page, address, targets) == []

    go_to(page, f"/history/turns/{prices_id}")
    marked = page.locator("article[aria-current]")
    expect(marked.get_by_text("Prices are in cents", exact=True)).to_be_in_viewport()
    marked.get_by_role("link", name="Make a belief").click()
    press(page, "Remember")
    page.get_by_role("link", name=f"turn {prices_id} of").first.click()
    expect(marked).to_contain_text("Prices are in cents")
    go_to(page, f"/history/turns/{prices_id}/belief?from=reply")
    press(page, "Remember")
    go_to(page, f"/history/turns/{deploys_id}/belief")
    press(page, "Remember")
    expect(page.get_by_text(f"Already held as belief {held.id}.")).to_be_visible()
    made = {
        belief.claim: (belief.source, belief.private, bool(belief.scope))
        for belief in read.list_beliefs(db, scope=str(shop))
    }
    assert made == {
        held.claim: ("explicit", False, False),
        "Prices are in cents": ("explicit", True, True),
        "Done: Prices are in cents": ("inferred", True, True),
    }

    go_to(page, f"/history/forget/{chat.id}")
    chat.prompt("One more walrus")
    press(page, "Forget 11 turns for good")
    expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
    press(page, "Forget 12 turns for good")
    expect(page.get_by_text("No conversation yet")).to_be_visible()
    assert fetch(address, f"/history/turns/{prices_id}")[0] == 404
    assert b"walrus" not in stored_bytes(db)


def test_forgetting_names_forks_and_needs_an_unchanged_conversation(db, shop, blog):
    chat = talk(shop, "First", "Second")
    write.turn_history_on(db, scope="all")
    fork = chat.fork()
    fork.prompt("Third")
    assert len(turn_ids(db, fork)) == 3

    def preview():
        with open_history(db) as history:
            place_ids = find_place_ids(history, str(shop))
            return preview_forgetting(history.db, "claude-code", chat.id, place_ids)

    shown = preview()
    assert shown.forks == [Fork(fork.id, shared=2, others=1)]
    with use_scope(str(blog)), pytest.raises(NotFoundError):
        forget_as_previewed(db, chat.id, shown.version, clock.now())
    chat.command("make test")
    with pytest.raises(ConflictError):
        forget_as_previewed(db, chat.id, shown.version, clock.now())
    assert forget_as_previewed(db, chat.id, preview().version, clock.now()).turns == 2


def test_forgetting_counts_the_quotes_of_lessons(db, shop):
    chats = [talk(shop, "Run the tests") for _ in range(3)]
    for chat in chats:
        chat.command("npm test", error="npm: command not found", exit_code=127)
        chat.command("pnpm test")
    write.turn_history_on(db, scope="all")
    (lesson,) = read.list_lessons(db)
    ids = turn_ids(db, chats[0])
    with open_history(db) as history:
        assert list_quoting_lessons(history, ids, None) == [(lesson.id, lesson.text, 1)]
        assert list_quoting_lessons(history, ids, []) == []


def test_a_provenance_leads_only_to_its_own_turn(db, shop, blog):
    chat = talk(shop, "First")
    write.turn_history_on(db, scope="all")
    (turn_id,) = turn_ids(db, chat)
    provenance = format_provenance(turn_id, chat.id)
    assert find_source_turn_id(db, provenance) == turn_id
    assert find_source_turn_id(db, format_provenance(turn_id, "of-a-teammate")) is None
    with use_scope(str(blog)):
        assert find_source_turn_id(db, provenance) is None
    write.forget_conversation(db, chat.id)
    assert find_source_turn_id(db, provenance) is None


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("dropped the retry", "Drop the retries in sendRetry", ["Drop", "retries", "Retry"]),
        ("test", "The latest tests", ["tests"]),
        ("uber", "İ Über", ["Über"]),
        ("東京", "私は東京に", ["東京"]),
    ],
)
def test_matches_are_whole_words(query, text, marked):
    pieces = split_at_matches(text, list_stems(query))
    assert "".join(piece for piece, _ in pieces) == text
    assert [piece for piece, is_match in pieces if is_match] == marked
