import pytest

from ghostpaw_codex import read
from tests.codex.lessons.support import EDIT, REFUSAL, converse, hit_wrapper
from tests.core.projects.support import repository

FAILED_TEST = "FAILED tests/a.py::test_total - assert 3 == 4\n1 failed in 0.2s"
LINT = "[lint] $ ruff check\napp.py:3:1: F401 `os` imported but unused"
REJECTED = "! [rejected] main -> main\nerror: failed to push some refs\nhint: run 'git pull' first"
NO_MODULE = 'Traceback (most recent call last):\n  File "a.py", line 1\nImportError: no yaml'


@pytest.mark.parametrize(
    ("failed", "error", "worked", "guard"),
    [
        ("wrap pytest -q", REFUSAL, "pytest -q", "wrap pytest"),
        ("cd app && wrap pytest", REFUSAL, "pytest", "wrap pytest"),
        ("python a.py", "bash: python: command not found", "python3 a.py", "python"),
        ("python a.py", NO_MODULE, "uv run python a.py", "python"),
        ("pytest", "zsh: command not found: pytest", ".venv/bin/pytest", "pytest"),
        ("npm install", "npm ERR! Unsupported URL Type", "pnpm install", "npm install"),
        ("make test", "make: *** No rule to make target 'test'.", "make check", "make test"),
        ("docker-compose up", "Not found", "docker compose up", "docker-compose up"),
        ("git log --no-stat", "fatal: bad argument: --no-stat", "git log", "git log --no-stat"),
        ("npm test", "npm ERR! Could not read package.json", "cd web && npm test", "npm test"),
        ("go build", "gcc is missing", "CGO_ENABLED=0 go build", "go build"),
        ("pip install x", "externally-managed", "pip install --user x", "pip install x"),
    ],
)
def test_a_changed_command_that_works_is_a_fix(db, shop, failed, error, worked, guard):
    for _ in range(2):
        converse(shop, (failed, error), "ls", f"which {failed.split()[0]}", worked)
    (lesson,) = read.list_lessons(db)
    assert (lesson.count, lesson.fix.worked, lesson.fix.guard) == (2, worked, guard)


@pytest.mark.parametrize(
    "steps",
    [
        [("pytest", FAILED_TEST), EDIT, "pytest -x"],
        [("pytest", FAILED_TEST), "pytest -k other", EDIT, "pytest"],
        [("pytest", FAILED_TEST), "pytest"],
        [("pytest", FAILED_TEST), "pytest -v 2>&1 | tail -5"],
        [("pytest", FAILED_TEST), "pytest || true"],
        [("pytest", FAILED_TEST), "pytest --help"],
        [("pytest tests/a.py", FAILED_TEST), "cat tests/a.py"],
        [("pytest tests/a.py", FAILED_TEST), "pytest tests/b.py"],
        [("mise run lint", LINT), "mise run fmt"],
        [("mise run lint && mise run test", LINT), "mise run test"],
        [("git stash && ruff check . ; git stash pop", "Conflict"), "git stash drop"],
        [("git push", REJECTED), "git status"],
        [("git push", REJECTED), "git pull --rebase", "git push"],
        [("make deploy", "No credentials"), "ls -la"],
        [("wrap pytest", REFUSAL), ("pytest", "bash: pytest: command not found", 127)],
        [("wrap pytest", REFUSAL), "wrap git status"],
        [("wrap go test ./a", "wrap: refused"), "go mod tidy"],
        [("wrap pytest", "1 of 9 tests failed"), ("pytest", FAILED_TEST)],
        [("pytest -q", FAILED_TEST), ("pytest -v", "== test session starts ==")],
        [("make test", f"make: running\n{FAILED_TEST}"), ("go test", FAILED_TEST)],
        [("mise run lint", LINT), "git stash && mise run lint | tail -5; git stash pop"],
    ],
)
def test_what_is_no_fix(db, shop, steps):
    for _ in range(3):
        converse(shop, *steps)
    assert read.list_lessons(db) == []


def test_it_takes_two_conversations_of_one_project_that_failed_alike(db, shop, tmp_path):
    converse(shop, *[("wrap pytest", REFUSAL), "pytest"] * 3)
    hit_wrapper(repository(tmp_path / "blog", commit=False), 1)
    converse(shop, ("wrap pytest", "wrap: the daemon is down"), "pytest")
    assert read.list_lessons(db, scope="all") == []


def test_a_retry_that_fails_for_another_reason_counts(db, shop):
    hit_wrapper(shop, 1)
    converse(shop, ("wrap pytest -k total", REFUSAL), ("pytest -k total", FAILED_TEST))
    (lesson,) = read.list_lessons(db)
    assert lesson.count == 2
    assert [quote.text.endswith("worked.") for quote in lesson.quotes] == [False, True]


def test_a_retry_is_found_when_it_is_read_later_than_its_failure(db, shop):
    hit_wrapper(shop, 1)
    talk = converse(shop, ("wrap pytest", REFUSAL))
    assert read.list_lessons(db) == []
    talk.command("pytest")
    assert len(read.list_lessons(db)) == 1


def test_the_most_conversations_come_first_and_ids_stay(db, shop):
    for _ in range(3):
        converse(shop, ("python a.py", "python: command not found"), "python3 a.py")
    hit_wrapper(shop, 2)
    first, second = read.list_lessons(db)
    hit_wrapper(shop, 2)
    lessons = read.list_lessons(db)
    assert [(each.id, each.count) for each in lessons] == [(second.id, 4), (first.id, 3)]
