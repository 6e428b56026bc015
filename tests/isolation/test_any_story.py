"""Whatever is done to folders, projects and places, a text is only where its writer put it."""

import os

import pytest

from tests.isolation.products import PRODUCTS
from tests.isolation.stories import play_random_story

SEEDS = range(2 * int(os.environ.get("GHOSTPAW_TEST_SCALE", "1")))
STEPS = 60


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("product", PRODUCTS)
def test_no_text_leaks_and_none_is_lost(product, seed, tmp_path):
    play_random_story(PRODUCTS[product], tmp_path, seed, STEPS)
