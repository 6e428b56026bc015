"""Short stories, each of one way to leak or lose a text. The model judges every step of them."""

import pytest

from tests.isolation.products import PRODUCTS
from tests.isolation.stories import play_script

# These are about core's rules alone, so one product will do.
PROJECT_STORIES = {
    "a seen copy gets its own origin": """
        laptop clone shop a; laptop join a; laptop write a t1
        laptop cp a laptop b; laptop look b; laptop origin b blog; laptop write b t2
        laptop sync shop
    """,
    "a copy without an origin keeps the records from following": """
        laptop init a; laptop write a t1; laptop cp a laptop b; laptop look b
        laptop origin b blog; laptop write b t2
    """,
    "records follow to a first origin and its team": """
        laptop init a; laptop write a t1; laptop mv a b; laptop origin b blog; laptop join b
        laptop sync blog; mate clone blog a; mate join a; mate sync blog
    """,
    "two machines have unrelated repositories at one path and of one name": """
        laptop init a; laptop write a t1; laptop rename a app; laptop sync own
        desktop init a; desktop write a t2; desktop rename a app; desktop sync own
        laptop sync own
    """,
    "a wrong origin is seen once": """
        laptop clone shop a; laptop write a t1; laptop clone blog b; laptop write b t2
        laptop origin b shop; laptop look b; laptop origin b blog; laptop look b
    """,
    "a merge on one machine doesn't publish from another": """
        desktop clone blog a; desktop join a; desktop sync own
        laptop clone blog a; laptop write a t1; laptop init b; laptop write b t2
        laptop merge b a; laptop sync own; desktop sync own; desktop sync blog
        desktop confirm blog
    """,
}
RECORD_STORIES = {
    "a first origin has a project already, and is corrected": """
        laptop clone blog a; laptop write a t1; laptop init b; laptop write b t2
        laptop origin b blog; laptop write b t3; laptop origin b bank; laptop look b
    """,
    "a record is moved out and then erased": """
        laptop clone blog a; laptop join a; laptop write a t1; laptop sync blog
        mate clone blog a; mate join a; mate sync blog
        laptop move t1 global; laptop erase t1; laptop sync blog; mate sync blog
    """,
    "a private record waits until it is shared": """
        laptop clone blog a; laptop join a; laptop write a t1 private; laptop sync blog
        laptop share t1; laptop sync blog; mate clone blog a; mate join a; mate sync blog
    """,
}


@pytest.mark.parametrize("story", PROJECT_STORIES)
def test_project_story(story, tmp_path):
    play_script(PRODUCTS["codex"], tmp_path, PROJECT_STORIES[story])


@pytest.mark.parametrize("story", RECORD_STORIES)
@pytest.mark.parametrize("product", PRODUCTS)
def test_record_story(product, story, tmp_path):
    play_script(PRODUCTS[product], tmp_path, RECORD_STORIES[story])


def test_a_repository_at_a_reused_path_has_not_left_off_anywhere(tmp_path):
    script = "laptop init a; laptop write a t1; laptop stop a t2; laptop init a; laptop write a t3"
    play_script(PRODUCTS["questlog"], tmp_path, script)


def test_a_folder_with_another_origin_has_not_left_off_anywhere(tmp_path):
    script = """
        laptop clone shop a; laptop write a t1; laptop stop a t2
        laptop origin a blog; laptop write a t3
    """
    play_script(PRODUCTS["questlog"], tmp_path, script)


@pytest.mark.parametrize("product", ["codex", "questlog"])
def test_a_record_that_moves_in_leaves_its_earlier_wording_at_home(product, tmp_path):
    script = """
        laptop clone blog a; laptop join a; laptop write a t1
        laptop init b; laptop write b t2; laptop reword t2 t3; laptop move t3 a; laptop sync blog
    """
    play_script(PRODUCTS[product], tmp_path, script)
