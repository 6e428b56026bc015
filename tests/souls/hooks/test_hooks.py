from contextlib import closing

from ghostpaw_souls import connect, write
from tests.core.hooks.support import told


def test_a_subagent_gets_the_traits_of_the_soul_of_its_name(app):
    with closing(connect()) as db:
        soul = write.create_soul(db, name="Reviewer", essence="You review code.")
        write.add_trait(db, soul.id, principle="Read the tests first", provenance="It missed one.")
        write.create_soul(db, name="Coder", essence="You write code.")
    for name in ("reviewer", "team:reviewer"):
        text = told("souls", "subagent", app, agent_type=name, agent_id=name)
        assert text.splitlines()[1:] == ["- Read the tests first"]
    for name in ("Explore", "1", ""):
        assert told("souls", "subagent", app, agent_type=name, agent_id=f"agent {name}") == ""


def test_a_subagent_without_a_soul_gets_the_projects_traits(app):
    with closing(connect()) as db:
        for name in ("Reviewer", "Coder"):
            write.create_soul(db, name=name, essence="You work.")
            write.add_trait(db, name, principle=f"Be a good {name}", provenance="Seen.")
        write.use_soul(db, "Coder", scope=str(app))
    text = told("souls", "subagent", app, agent_type="Explore", agent_id="1")
    assert text.splitlines()[1:] == ["- Be a good Coder"]


def test_a_prompt_gets_no_line_beside_that_of_codex(app):
    with closing(connect()) as db:
        write.create_soul(db, name="Ada", essence="You are brief.")
    assert told("souls", "prompt", app, prompt="From now on, keep it short") == ""
