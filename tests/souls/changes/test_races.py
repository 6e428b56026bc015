"""Eight processes on one file."""

from collections import Counter
from contextlib import closing

import pytest

from ghostpaw_souls import connect, read, write
from tests.souls.support import FORMATTING, add_traits, day, observe_daily, use
from tests.support import at_once


def race(tool, inputs_of):
    """How often each outcome or error code came back."""

    def play(number):
        with closing(connect()) as db:
            return [use(db, tool, **given) for given in inputs_of(number)]

    replies = [reply for each in at_once(play, range(8)) for reply in each]
    return Counter(reply.get("error", {}).get("code", reply["outcome"]) for reply in replies)


def found(*, evidence=False):
    # SQLite connections must not cross a fork, so this one is closed before the race.
    with closing(connect()) as db:
        soul = write.create_soul(db, name="Reviewer", essence="I read.")
        add_traits(db, soul, "Be brief.")
        observe_daily(db, soul, FORMATTING if evidence else [])


def test_the_trait_limit_holds():
    found()
    add = {"action": "add_trait", "soulId": 1, "provenance": "Seen."}
    outcomes = race("refine_soul", lambda n: [add | {"principle": f"{n} {k}"} for k in range(3)])
    assert outcomes == {"success": 9, "constraint_violation": 15}
    with closing(connect()) as db:
        assert (read.count_active_traits(db, 1), len(read.list_versions(db, 1))) == (10, 11)


@pytest.mark.parametrize(
    ("evidence", "essence", "force"),
    [(True, "Plan {}.", False), (False, "Plan {}.", False), (False, "The same plan.", True)],
)
def test_one_level_up_wins(evidence, essence, force):
    found(evidence=evidence)

    def inputs(number):
        plan = {"newEssence": essence.format(number), "carriedTraitIds": [1]}
        return [{"action": "execute", "soulId": 1, "plan": plan, "force": force}]

    assert race("level_up_soul", inputs) == {
        "success": 1,
        "conflict" if force else "invalid_state": 7,
    }
    with closing(connect()) as db:
        assert read.get_soul(db, 1).level == 2


def test_a_new_file_gets_one_soul_and_every_observation():
    create = {"action": "create", "name": "Reviewer", "essence": "I read."}
    assert race("manage_soul", lambda _: [create]) == {"success": 1, "conflict": 7}
    drop = {"content": FORMATTING[0], "soulIds": [1]}
    outcomes = race(
        "observe_soul", lambda n: [drop | {"source": str(n), "on": k} for k in range(5)]
    )
    assert outcomes == {"success": 40}
    with closing(connect()) as db:
        assert len(read.format_evidence(db, 1, now=day(5)).themes[0].shard_ids) == 40
