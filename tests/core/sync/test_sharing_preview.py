"""The pages' preview of what a team would get, against what a real sync puts into a folder."""

import json
from importlib import import_module

import pytest

from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.web.sharing.audience import Audiences
from ghostpaw_core.web.sharing.preview import Previewer
from ghostpaw_core.web.sharing.terms import RecordName
from tests.core.sync.support import settle

TOKEN = "ghp_" + "aB3dE5fG7h" * 4


@pytest.fixture
def pair(machine, tmp_path):
    """Ann and Bob, with a team's place for the project `shop`."""

    def pair(product, **holds):
        copies = [machine(product, name, place=False) for name in ("ann", "bob")]
        for copy, name in zip(copies, ("ann", "bob"), strict=True):
            if holds and name == "ann":
                copy.create_soul(name="Reviewer", essence="Reads closely.", description="Reviews")
            copy.add_place("team", str(tmp_path / "team"), scope="shop", author=name, **holds)
        return copies

    return pair


def terms_of(copy):
    return import_module(f"{copy.package.__name__}._web.sharing").site.sharing


def previewer(copy, kind, record_id):
    return Previewer(copy.product, terms_of(copy), copy.db, RecordName(kind, record_id))


def preview(copy, kind, record_id, action="share", to=None):
    """It must leave every table as it was, and tell no other connection of a change."""
    record = RecordName(kind, record_id)
    call = terms_of(copy).make_privacy_call(record, action)
    if to:
        call = terms_of(copy).make_move_call(record, to)
    watcher = copy.package.connect(copy.file)

    def state():
        files = sorted(copy.file.parent.parent.rglob("*"))
        return list(copy.db.iterdump()), fetch_value(watcher, "PRAGMA data_version"), files

    before = state()
    change = previewer(copy, kind, record_id).preview_change(call)
    assert state() == before
    watcher.close()
    return change


def mark(copy, kind, record_id):
    return Audiences(terms_of(copy), copy.db).find(kind, record_id).words


def published_lines(copy):
    files = (copy.file.parent.parent / "team").rglob("ann-*.jsonl")
    return {line for file in files for line in file.read_text(encoding="utf-8").splitlines()[1:]}


def check_against_sync(copy, change):
    """Make the change and sync. The new lines must hold the preview's texts, and no others."""
    before = published_lines(copy)
    assert copy.use(change.call.tool, **change.call.input)["ok"]
    copy.sync()
    layouts = read_layouts(copy.db, terms_of(copy).transfer.tables)
    lines = [json.loads(line) for line in published_lines(copy) - before]
    lines = [line for line in lines if line["type"] in layouts]
    sent = set()
    for line in lines:
        layout = layouts[line["type"]]
        sent.update(line.get(layout.columns[name].json_name) for name in layout.written_columns)
        sent.update(text for _, text in line.get("lost", ()))

    [delivery] = change.deliveries
    parts = [part for record in delivery.records for part in (record.own, *record.parts)]
    parts += [part for record in delivery.referring for part in record.parts]
    assert len(parts) == len(lines)
    texts = {value.text for part in parts for value in part.texts}
    assert texts == sent - {None, ""}
    assert TOKEN not in change.guard
    return texts


def test_a_belief_goes_without_its_secret_and_its_earlier_wording(pair):
    ann, bob = pair("codex")
    bob.remember("Deploys run on Fridays", scope="shop")
    settle(ann, bob)
    first = ann.remember("The client is slow to pay", scope="shop", private=True)
    belief = ann.correct_belief(first.id, f"Invoices use {TOKEN}", cues=["billing", TOKEN])
    assert ann.use("revise_belief", action="dispute", beliefIds=[1, belief.id])["ok"]
    ann.sync()
    assert (mark(ann, "belief", 1), mark(ann, "belief", belief.id)) == (
        "shared with team",
        "private",
    )

    change = preview(ann, "belief", belief.id)
    assert change.deliveries[0].places == ["team"]
    assert change.deliveries[0].records[0].has_secret
    assert "slow to pay" not in change.guard and "Deploys run on Fridays" in change.guard
    assert check_against_sync(ann, change) == {"Invoices use [masked]", "billing"}

    [delivery] = previewer(ann, "belief", 1).list_deliveries()
    assert ("made by", "bob") in delivery.records[0].own.facts


def test_a_questline_takes_along_only_what_inherits_its_privacy(pair):
    ann, bob = pair("questlog")
    bob.create_quest("Order paper", scope="shop")
    settle(ann, bob)
    line = ann.create_questline("Leave the firm", scope="shop", private=True)
    ann.update_questline(line.id, title="Hand over")
    secret = ann.create_quest("Ask for a raise", questline_id=line.id, scope="shop")
    ann.unshare_record("quest", secret.id)
    quest = ann.create_quest("Write it up", questline_id=line.id, scope="shop", tags=["docs"])
    ann.add_quest_note(quest.id, f"Log in with {TOKEN}")
    for blocker_id in (1, secret.id):
        ann.add_unlock(blocker_id, quest.id)
    ann.sync()
    assert mark(ann, "quest", quest.id) == f"private through questline #{line.id}"
    assert mark(ann, "quest", secret.id) == "private"

    change = preview(ann, "questline", line.id)
    assert "raise" not in change.guard and "Order paper" in change.guard
    texts = check_against_sync(ann, change)
    assert texts >= {"Hand over", "Write it up", "docs", "Log in with [masked]"}

    unsent = ann.create_quest("Not synced yet", questline_id=line.id, scope="shop")
    assert preview(ann, "questline", line.id, "unshare").departures == [
        (("quest", quest.id), True),
        (("quest", unsent.id), False),
        (("questline", line.id), True),
    ]


def test_an_observation_goes_without_a_soul_that_the_place_does_not_name(pair):
    ann, bob = pair("souls", souls=["Reviewer"])
    settle(ann, bob)
    bob.drop_shard(content="Missed a test.", source="ci", soul_ids=[1], scope="shop")
    settle(ann, bob)
    coach = ann.create_soul(name="Coach", essence="Listens.", description="Only mine")
    about = {"source": "user", "scope": "shop", "tags": ["keys"]}
    said = ann.drop_shard(content=f"Said {TOKEN}", soul_ids=[1, coach.id], private=True, **about)
    other = ann.drop_shard(content="Was kind.", soul_ids=[coach.id], **about)
    ann.sync()
    assert [mark(ann, "soul", 1), mark(ann, "soul", coach.id)] == ["shared with team", "not shared"]
    assert mark(ann, "shard", 1) == "shared with team"
    assert mark(ann, "shard", other.shard.id) == "shared, no team yet"

    change = preview(ann, "shard", said.shard.id)
    assert "Coach" not in change.guard
    assert check_against_sync(ann, change) == {"Said [masked]", "user", "keys"}
    [delivery] = previewer(ann, "soul", coach.id).list_deliveries()
    assert ("present version", "version 1") in delivery.records[0].own.facts
    [delivery] = previewer(ann, "soul", 1).list_deliveries()
    assert [record.name.id for record in delivery.referring] == [1, said.shard.id]


def test_a_text_that_lost_a_clash_shows_while_it_is_published(pair):
    ann, bob = pair("questlog")
    ann.create_quest("Cache", scope="shop")
    settle(ann, bob)
    ann.update_quest(1, title="Use Redis")
    bob.update_quest(1, title="Drop it")
    settle(ann, bob)
    [delivery] = previewer(ann, "quest", 1).list_deliveries()
    assert {value.text for value in delivery.records[0].own.texts} == {"Use Redis", "Drop it"}
    assert "missed occurrences" not in dict(delivery.records[0].own.facts)

    ann.unshare_record("quest", 1)
    ann.update_quest(1, title="Private wording")
    ann.update_quest(1, title="Tune the cache")
    ann.sync()
    assert check_against_sync(ann, preview(ann, "quest", 1)) == {"Tune the cache"}


def test_a_move_is_previewed_as_it_may_share_a_record(pair):
    ann, _ = pair("codex")
    belief = ann.remember("Tabs are four wide", scope="global")
    assert mark(ann, "belief", belief.id) == "shared, but global: no team"
    assert previewer(ann, "belief", belief.id).list_deliveries() == []
    change = preview(ann, "belief", belief.id, to="shop")
    assert check_against_sync(ann, change) == {"Tabs are four wide"}


def test_the_guard_changes_only_with_what_would_be_sent(machine, tmp_path):
    ann = machine("questlog", "ann")
    quest = ann.create_quest("Ship", scope="shop", private=True)
    first = preview(ann, "quest", quest.id)
    assert [delivery.places for delivery in first.deliveries] == [[]]
    ann.create_quest("Another", scope="shop")
    assert preview(ann, "quest", quest.id).guard == first.guard

    ann.add_quest_note(quest.id, "By an agent")
    second = preview(ann, "quest", quest.id)
    assert second.guard != first.guard
    ann.add_place("team", str(tmp_path / "team"), scope="shop")
    assert preview(ann, "quest", quest.id).guard != second.guard


def test_a_mark_promises_nothing_of_what_another_machine_sends(machine, tmp_path):
    desktop, laptop = machine("questlog", "desktop"), machine("questlog", "laptop")
    laptop.add_place("team", str(tmp_path / "team"), scope="shop", author="ann")
    laptop.create_quest("Order paper", scope="shop")
    laptop.sync("mine"), desktop.sync()
    assert mark(desktop, "quest", 1) == "shared, no team here"


def test_a_mark_says_that_its_place_has_stopped(pair):
    ann, _ = pair("questlog")
    ann.create_quest("Ship", scope="shop")
    ann.create_quest("Write", scope="blog")
    ann.merge_projects("shop", "blog")
    assert mark(ann, "quest", 2) == "shared with team (stopped)"
    ann.sync("team", confirm=True)
    assert mark(ann, "quest", 2) == "shared with team"
