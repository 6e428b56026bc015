"""Making up a story of steps, playing one, and cutting a failing one down."""

import random
import tempfile
import time
from itertools import count
from itertools import product as product_of
from pathlib import Path

import pytest

from tests.isolation.disks import ImpossibleStepError
from tests.isolation.model import ORIGINS, TEAMS
from tests.isolation.world import World

# Few paths and names, so that they are often reused.
_PATHS = ("a", "b", "c")
_NAMES = ("app", "site")
# The machine that acts, and its user's other one. The teammate has no other.
_MACHINES = (*[("laptop", "desktop"), ("desktop", "laptop")] * 2, ("mate", "mate"))
# What may happen next, and how often it is tried. Steps that are impossible then are left out.
_EPISODES = {
    "{me} mkdir {here}; {me} write {here} {new}": 1,
    "{me} init {here}; {me} write {here} {new}": 3,
    "{me} clone {origin} {here}; {me} look {here}; {me} join {here}": 2,
    "{me} cp {here} {me} {there}": 2,
    "{me} cp {here} {me} {there}; {me} origin {there} {origin}; {me} write {there} {new}": 2,
    "{me} cp {here} {me} {there}; {me} look {there}; {me} origin {either} {origin}; {looks}": 3,
    "{me} cp {here} {other} {there}; {other} write {there} {new}": 2,
    "{me} mv {here} {there}": 2,
    "{me} rm {here}": 1,
    "{me} worktree {here} {there}; {me} write {there} {new}": 2,
    "{me} origin {here} {origin}": 1,
    "{me} origin {here} {origin}; {me} look {here}": 3,
    "{me} origin {here} none; {me} look {here}": 1,
    "{me} look {here}": 6,
    "{me} write {here} {new}": 6,
    "{me} write {here} {new} private": 3,
    "{me} stop {here} {new}": 2,
    "{me} reword {old} {new}; {me} move {new} {here}": 4,
    "{me} move {old} {here}": 8,
    "{me} move {old} global": 1,
    "{me} move {old} {here}; {me} erase {old}; {me_with_teams}; {mate_with_teams}": 2,
    "{me} share {old}": 8,
    "{me} unshare {old}": 4,
    "{me} erase {old}": 2,
    "{me} rename {here} {name}; {other} rename {there} {name}": 3,
    "{me} merge {here} {there}": 2,
    "{me} merge {here} {there}; {me} sync own; {other} sync own; {other_with_teams}": 2,
    "{other} clone {team} {there}; {other} join {there}; {me} clone {team} {there}; "
    "{me} write {there} {new}; {me} merge {here} {there}; "
    "{me} sync own; {other} sync own; {other} sync {team}": 3,
    "{me} join {here}": 6,
    "{me} misjoin {here} {team}": 3,
    "{me} sync own": 3,
    "{me} sync own; {other} sync own": 3,
    "{me_with_teams}": 4,
    "{me_with_teams}; {mate_with_teams}": 3,
    "{me} confirm {team}": 5,
    "{me} export all {other}": 1,
    "{me} export {here} {other}": 3,
}
# Random steps would take long to bring a team together, so a story begins with one.
_OPENING = """
    mate clone {team} a; mate join a; mate write a t1; mate sync {team}
    laptop clone {team} a; laptop join a; laptop write a t2
    laptop init b; laptop write b t3
    desktop clone {other} a; desktop join a; desktop write a t4
    desktop init b; desktop write b t5
"""
# A second kind of story has only records that move between two teams while others edit them.
_MOVE_EPISODES = {
    "{me} move {old} {either}; {anyone} annotate {either} {old} {new}; {anyone} sync {team}": 3,
    "{me} move {old} b; {anyone} annotate a {old} {new}; {anyone} sync blog; {spread}": 6,
    "{me} move {old} a; {anyone} annotate b {old} {new}; {anyone} sync bank; {spread}": 6,
    "{me} unshare {old}; {anyone} annotate {either} {old} {new}; {anyone} sync {team}": 1,
    "{me} share {old}": 2,
    "{me} reword {old} {new}; {me} sync {team}": 2,
    "{anyone} sync {team}": 2,
    "{spread}": 1,
}
_MOVE_OPENING = """
    laptop clone blog a; laptop join a; laptop write a t1
    laptop clone bank b; laptop join b; laptop write b t2; laptop write a t3; laptop write b t4
    laptop sync own; laptop sync blog; laptop sync bank
    desktop clone blog a; desktop join a; desktop clone bank b; desktop join b; desktop sync own
    mate clone blog a; mate join a; mate sync blog; mate clone bank b; mate join b; mate sync bank
"""
_MOVE_TEAMS = ("blog", "bank")
_MOVE_SYNCS = (
    *product_of(("laptop", "desktop"), ("own", *_MOVE_TEAMS)),
    *product_of(("mate",), _MOVE_TEAMS),
)
_FIRST_FREE_TOKEN = 6
_SHORTENING_SECONDS = 20


def split_steps(script):
    steps = script.replace("\n", ";").split(";")
    return [step.strip() for step in steps if step.strip()]


def play_script(product, folder, script):
    world = World(folder, product)
    for step in split_steps(script):
        try:
            world.play(step)
        except Exception as error:
            error.add_note(f"At the step: {step}")
            raise


def play_random_story(product, folder, seed, length, make_up_steps):
    chance = random.Random(f"{product.name} {seed}")
    world = World(folder, product)
    story = []
    for step in make_up_steps(chance, world):
        try:
            world.play(step)
        except ImpossibleStepError:
            continue
        except Exception as error:
            script = "\n".join(_shorten(product, [*story, step], error))
            pytest.fail(f"{error!r}\nAbout the same happens in {product.name} after:\n{script}")
        story.append(step)
        if len(story) == length:
            return


def make_up_any_steps(chance, world):
    yield from split_steps(_OPENING.format(team=chance.choice(TEAMS), other=chance.choice(TEAMS)))
    for number in count(_FIRST_FREE_TOKEN):
        [episode] = chance.choices(list(_EPISODES), list(_EPISODES.values()))
        me, other = chance.choice(_MACHINES)
        here, there = chance.sample(_PATHS, 2)
        script = episode.format(
            me=me,
            other=other,
            here=here,
            there=there,
            either=chance.choice((here, there)),
            looks=f"{me} look {here}; {me} look {there}",
            origin=chance.choice(ORIGINS),
            team=chance.choice(TEAMS),
            name=chance.choice(_NAMES),
            old=chance.choice(list(world.model.texts)),
            new=f"t{number}",
            me_with_teams=_sync_with_teams(me),
            other_with_teams=_sync_with_teams(other),
            mate_with_teams=_sync_with_teams("mate"),
        )
        yield from split_steps(script)


def make_up_moves(chance, world):
    yield from split_steps(_MOVE_OPENING)
    for number in count(_FIRST_FREE_TOKEN):
        [episode] = chance.choices(list(_MOVE_EPISODES), list(_MOVE_EPISODES.values()))
        syncs = chance.sample(_MOVE_SYNCS, 4)
        script = episode.format(
            me=chance.choice(("laptop", "desktop")),
            anyone=chance.choice(("laptop", "desktop", "mate", "mate")),
            either=chance.choice("ab"),
            team=chance.choice(_MOVE_TEAMS),
            old=chance.choice(list(world.model.texts)),
            new=f"t{number}",
            spread="; ".join(f"{machine} sync {place}" for machine, place in syncs),
        )
        yield from split_steps(script)


def _sync_with_teams(machine):
    return "; ".join(f"{machine} sync {team}" for team in TEAMS)


def _shorten(product, story, error):
    """Leave out the steps without which the story still fails in that way, many at a time first."""
    deadline = time.monotonic() + _SHORTENING_SECONDS
    for size in (8, 3, 1):
        end = len(story) - 1
        while end > 0 and time.monotonic() < deadline:
            start = max(end - size, 0)
            story = _steps_until_failure(product, story[:start] + story[end:], error) or story
            end = min(start, len(story) - 1)
    return story


def _steps_until_failure(product, story, expected):
    """Without those that have become impossible. None if it doesn't fail as expected."""
    played = []
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve(), product)
        for step in story:
            try:
                world.play(step)
            except ImpossibleStepError:
                continue
            except Exception as error:
                # The first word tells a leak from a loss.
                if repr(error).split()[0] == repr(expected).split()[0]:
                    return [*played, step]
                return None
            played.append(step)
    return None
