from ghostpaw_souls import read, tools, write

NOW = "2030-01-15T09:00"
CORRECTIONS = {
    "2030-01-03": "The user said again that the reply was too long",
    "2030-01-07": "The user said that the reply was far too long",
    "2030-01-12": "The user said once more that the reply was too long",
}


def call(db, name, **arguments):
    tool = next(tool for tool in tools.souls_tools if tool.name == name)
    return tool.handler(db, arguments | {"now": NOW})


def test_dated_corrections_earn_a_trait_on_the_first_day(db):
    write.create_soul(db, name="Ada", essence="You help.")
    shards = [{"content": text, "observedAt": day} for day, text in CORRECTIONS.items()]
    given = {"action": "drop_batch", "source": "user", "soulIds": [1], "private": True}
    assert call(db, "observe_soul", **given, shards=shards, tags=["length"])["ok"]
    trait = {"principle": "Keep each reply short, not too long", "provenance": "Said three times"}
    reply = call(db, "refine_soul", action="add_trait", soulId=1, shardIds=[1, 2, 3], **trait)
    assert reply["outcome"] == "success", reply
    assert len(read.list_traits(db, 1)) == 1


def test_an_observation_is_not_of_the_future(db):
    write.create_soul(db, name="Ada", essence="You help.")
    given = {"content": "Too long", "source": "user", "soulIds": [1]}
    assert "future" in call(db, "observe_soul", **given, observedAt="2030-01-16")["summary"]
    assert call(db, "observe_soul", **given, observedAt="2030-01-15")["ok"]
