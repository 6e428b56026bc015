"""Whatever is done to folders, projects and places, a text is only where its writer put it."""

import os

import pytest

from tests.isolation.products import PRODUCTS
from tests.isolation.stories import make_up_any_steps, make_up_moves, play_random_story

SCALE = int(os.environ.get("GHOSTPAW_TEST_SCALE", "1"))
STEPS = 60
# Nobody can edit an observation's texts, so souls plays a second story of the first kind instead.
STORIES = [(product, 2 * seed) for product in PRODUCTS for seed in range(SCALE)]
STORIES += [("souls", 2 * seed + 1) for seed in range(SCALE)]


@pytest.mark.parametrize(("product", "seed"), STORIES)
def test_no_text_leaks_and_none_is_lost(product, seed, tmp_path):
    play_random_story(PRODUCTS[product], tmp_path, seed, STEPS, make_up_any_steps)


@pytest.mark.parametrize("seed", range(SCALE))
@pytest.mark.parametrize("product", ["codex", "questlog"])
def test_no_edit_follows_a_move_that_it_did_not_know_of(product, seed, tmp_path):
    play_random_story(PRODUCTS[product], tmp_path, seed, STEPS, make_up_moves)
