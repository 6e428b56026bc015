"""Short ways to set souls up and to call their tools."""

from datetime import UTC, datetime, timedelta

from ghostpaw_souls import LevelUpPlan, read, tools, write

START = datetime(2027, 3, 1, 9, tzinfo=UTC)
FORMATTING = [
    "Formatting remarks buried the one real bug in the review.",
    "The review was all formatting remarks, and the bug went unseen.",
    "A real bug was missed among remarks on formatting.",
]


UNTESTED = [
    "Said the task was done without running the tests.",
    "Reported the task as done, but never ran the tests.",
    "Said it was done without having run the tests for the task.",
]


def day(number):
    return START + timedelta(days=number)


def observe(db, soul, content, source="review", on=0, **options):
    return write.drop_shard(
        db, content=content, source=source, soul_ids=[soul.id], now=day(on), **options
    )


def observe_daily(db, soul, texts, start=0, same=True, **options):
    """Each text from another source on another day, if `same` as one theme. Returns the ids."""
    ids = []
    for at, text in enumerate(texts):
        if same and ids:
            options["same_as"] = ids[0]
        ids.append(observe(db, soul, text, f"channel {at}", start + at, **options).shard.id)
    return ids


def add_traits(db, soul, *principles):
    return [
        write.add_trait(db, soul.id, principle=principle, provenance="Seen.", now=START).id
        for principle in principles
    ]


def carry_all(db, soul, essence):
    return LevelUpPlan(essence, carried_trait_ids=[t.id for t in read.list_traits(db, soul.id)])


def use(db, tool, on=5, **given):
    """A tool's envelope. Every next step that it suggests must name real fields."""
    reply = tools.get_souls_tool_by_name(tool).handler(db, {"now": day(on).isoformat(), **given})
    for step in reply.get("next", ()):
        schema = tools.get_souls_tool_by_name(step["tool"]).input_schema
        assert step["suggestedInput"].keys() <= schema["properties"].keys()
    return reply
