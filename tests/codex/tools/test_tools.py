"""What the tools promise beyond the library: their shapes, sizes, questions and retries."""

import json

import pytest

from ghostpaw_codex import read, tools, write


def size(value):
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def test_the_listing_has_the_seven_tools_and_is_small():
    listing = tools.list_codex_tool_definitions()
    assert [each["name"] for each in listing] == [
        "search_codex",
        "review_codex",
        "inspect_codex_item",
        "remember_belief",
        "revise_belief",
        "retire_belief",
        "dismiss_proximity",
    ]
    assert size(listing) <= 9175


@pytest.mark.parametrize(("padding", "limit", "most"), [(5, None, 8000), (330, 100, 40_000)])
def test_replies_stay_small(use, padding, limit, most):
    claims = [{"claim": f"The limit is {n} for{' the billing' * padding}"} for n in range(40)]
    replies = [
        use("remember_belief", source="observed", provenance="docs/limits.md", beliefs=claims),
        use("remember_belief", source="observed", claim=claims[0]["claim"] + " service"),
        use("search_codex", query="limit", limit=limit, explain=True),
        use("inspect_codex_item", beliefId=1),
        *(use("review_codex", view=view) for view in ("status", "trends")),
    ]
    for view in ("flags", "log", "beliefs", "conflicts"):
        # By then every belief is stale, so that the flags aren't an empty list.
        reply = use("review_codex", view=view, limit=limit, now="2099-01-01")
        assert reply["data"]["items"], view
        replies.append(reply)
    assert max(map(size, replies)) < most
    assert "null" not in json.dumps(replies)


def test_a_full_batch_has_a_bounded_reply_and_its_retry_adds_nothing(db, use):
    batch = {"source": "observed", "beliefs": [{"claim": f"The limit is {n}"} for n in range(1000)]}
    assert size(use("remember_belief", **batch)) < 40_000
    assert size(use("remember_belief", "no_op", **batch)) < 40_000
    assert read.get_status(db).active == 1000


@pytest.mark.parametrize(
    ("tool", "given", "missing"),
    [
        ("remember_belief", {"claim": "x"}, ["source"]),
        ("remember_belief", {"source": "explicit"}, ["claim"]),
        ("remember_belief", {"beliefs": [{"claim": "x"}]}, ["source"]),
        ("revise_belief", {"beliefId": 1}, ["action"]),
        ("revise_belief", {"action": "confirm"}, ["beliefId"]),
        ("revise_belief", {"action": "correct", "beliefId": 1}, ["claim"]),
        ("revise_belief", {"action": "defer", "beliefId": 1}, ["deferredUntil"]),
        ("search_codex", {}, ["query"]),
    ],
)
def test_a_missing_field_is_asked_for(use, tool, given, missing):
    assert use(tool, "needs_clarification", **given)["clarification"]["missing"] == missing


@pytest.mark.parametrize(
    ("tool", "given", "code"),
    [
        ("inspect_codex_item", {"beliefId": 9}, "not_found"),
        ("revise_belief", {"action": "confirm", "beliefIds": [1, 9]}, "not_found"),
        ("revise_belief", {"action": "forget", "beliefId": 1, "successorId": 9}, "not_found"),
        ("revise_belief", {"action": "confirm", "beliefId": 1, "claim": "x"}, "invalid_input"),
        ("dismiss_proximity", {"beliefA": 1, "beliefB": 1}, "invalid_input"),
        ("dismiss_proximity", {"beliefA": 1, "beliefB": 9}, "not_found"),
        ("remember_belief", {"source": "explicit", "beliefs": []}, "invalid_input"),
    ],
)
def test_a_refused_call_changes_nothing(db, hold, use, tool, given, code):
    hold("Logs are JSON")
    assert use(tool, "error", **given)["error"]["code"] == code
    assert len(read.list_log(db)) == 1


@pytest.mark.parametrize(
    "given",
    [
        {"action": "forget", "beliefId": 1},
        {"action": "forget", "beliefId": 1, "successorId": 2},
        {"action": "restore", "beliefId": 3},
        {"action": "defer", "beliefId": 1, "deferredUntil": "2099-01-01"},
    ],
)
def test_a_retried_change_is_a_no_op(db, hold, use, given):
    write.forget_belief(db, hold("One", "Two", "Three")[-1])
    first, events = use("revise_belief", **given), read.list_log(db)
    assert use("revise_belief", "no_op", **given)["data"]["belief"] == first["data"]["belief"]
    assert read.list_log(db) == events


def test_a_day_alone_searches_the_end_of_that_local_day(use):
    use("remember_belief", claim="Logs are JSON", source="observed", now="2030-05-02T00:30+02:00")
    totals = [use("search_codex", query="logs", asOf=f"2030-05-0{day}") for day in (1, 2)]
    assert [reply["data"]["total"] for reply in totals] == [0, 1]


def test_the_parts_of_a_score_are_shown_only_when_asked(hold, use):
    hold("Logs are JSON")
    plain, explained = (use("search_codex", query="logs", explain=on) for on in (False, True))
    assert "explain" not in plain["data"]["items"][0]
    assert explained["data"]["items"][0]["explain"]["coverage"] == 1
