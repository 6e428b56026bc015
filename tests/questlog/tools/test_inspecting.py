import pytest

from ghostpaw_questlog import write
from tests.questlog.support import NOW

LONG = "word " * 300 + "end"


@pytest.mark.parametrize(
    ("kind", "create", "field", "more"),
    [
        ("quest", write.create_quest, "objective", {}),
        ("questline", write.create_questline, "description", {}),
        ("rumor", write.capture_rumor, "details", {}),
        (
            "repeatable_quest",
            write.create_repeatable_quest,
            "objective",
            {"rrule": "FREQ=DAILY", "anchor_at": NOW},
        ),
    ],
)
def test_full_detail_adds_whole_texts_and_history(db, use, kind, create, field, more):
    target = {"kind": kind, "id": create(db, "A title", **{field: LONG}, **more, now=NOW).id}
    compact = use("inspect_questlog_item", target=target)["data"]
    full = use("inspect_questlog_item", target=target, detailLevel="full")["data"]
    assert len(compact[field]) <= 600
    assert "updatedAt" not in compact
    assert (full["title"], full[field]) == ("A title", LONG)
    assert full["createdAt"] == full["updatedAt"]
