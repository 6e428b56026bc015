"""A program refuses a command whose arguments and surroundings differ in each conversation."""

import pytest

from ghostpaw_codex import read
from tests.codex.lessons.support import brief, converse, fail

FAILED_TEST = "--- FAIL: TestCart (0.00s)\n    cart_test.go:9: got 3, want 4\nFAIL"
USAGE = "\n\nUsage: wrap [OPTIONS] <COMMAND>\n\nOptions:\n  -v, --verbose  Say more"
# The line that was refused, and the one that followed.
LINES = [
    ("{wrap} go test ./pkg/a -run X", "go test ./pkg/a -run X"),
    ("cd /src/shop && {wrap} go test -v ./... 2>&1", "go test -v ./... 2>&1"),
    ("{wrap} go test ./b -run 'A|B' 2>&1", "go test ./b -run 'A|B' -v 2>&1 | tail -30"),
    ("{wrap} git add . && {wrap} go test -race ./c", "go test -race ./c"),
    ("cd c && {wrap} go test | grep -w error", "go test"),
    ("mise run gen && CGO_ENABLED=0 {wrap} go test ./d", "CGO_ENABLED=0 go test ./d"),
]


@pytest.mark.parametrize(
    ("wrap", "error", "retry_error"),
    [
        ("wrap", f"error: unrecognized subcommand 'go'{USAGE}", None),
        ("wrap", f"error: unrecognized subcommand 'go'{USAGE}", FAILED_TEST),
        ("wrap", "wrap: refusing to run this", FAILED_TEST),
        ("wrap exec --", "Error: not permitted by policy", FAILED_TEST),
    ],
)
def test_a_wrappers_refusal_is_one_fix(db, shop, wrap, error, retry_error):
    for failed, retried in LINES:
        steps = [(failed.format(wrap=wrap), error), (retried, retry_error)]
        converse(shop, *steps, f"{wrap} git status", f"{wrap} go version")
    (lesson,) = read.list_lessons(db)
    assert (lesson.count, lesson.fix.failed_before) == (6, 6)
    assert lesson.fix.guard == f"{wrap} go test"
    assert lesson.text.endswith("works.") == (retry_error is None)
    assert "In 6 conversations" in fail(db, f"cd e && {wrap} go test -v ./e", error)
    assert "In 6 conversations" in brief(db)
    converse(shop, f"{wrap} go test ./f")
    assert "Lesson" not in brief(db)


def test_the_closest_retry_is_shown_and_not_a_later_one_that_passed(db, shop):
    for _ in range(2):
        refused = ("wrap go test ./a", "wrap: refused")
        converse(shop, refused, ("go test ./a", FAILED_TEST), "go test ./b", "go mod tidy")
    assert read.list_lessons(db)[0].text.endswith("`go test ./a` is run in its place.")


def test_an_error_may_repeat_the_command(db, shop):
    for command in ("go test ./a -run X", "go test -v ./...", "go test -run 'a b'"):
        converse(shop, (f"wrap {command}", f"wrap: can't run `{command}`"), (command, FAILED_TEST))
    assert read.list_lessons(db)[0].count == 3


def test_the_line_stays_while_only_other_commands_work(db, shop):
    for command in ("pytest", "jest", "cargo test"):
        refused = (f"wrap {command}", f"wrap: unknown command '{command.split()[0]}'")
        converse(shop, refused, (command, FAILED_TEST), "wrap ls")
    for name in "ABC":
        command = f"go test -run Test{name}"
        converse(shop, (f"via {command}", "unexpected argument '-run'"), command, "via go test")
    assert brief(db).count("In 3 conversations") == 2
    assert {each.fix.guard for each in read.list_lessons(db)} == {"wrap pytest", "via go test"}


@pytest.mark.parametrize(
    ("error", "cases"),
    [
        (
            "/bin/bash: line 1: python: command not found",
            [
                ("python a.py", "python3 a.py"),
                ("python -c 'for line in f: pass'", "python3 -c 'for line in f: pass'"),
                ("cd x && python -m pytest -q", "cd x && python3 -m pytest -q 2>&1 | tail"),
            ],
        ),
        (
            'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:"',
            [
                ("npm install", "pnpm install"),
                ("npm install -D vitest", "pnpm add -D vitest"),
                ("cd web && npm install zod 2>&1", "cd web && pnpm add zod 2>&1"),
            ],
        ),
        (
            "Error: unknown flag: --disable-all",
            [
                ("lint run --enable=a --disable-all ./a", "lint run --no-config -E a ./a"),
                ("lint run --disable-all ./b", "lint run ./b | head"),
                ("lint run --disable-all", "lint run"),
            ],
        ),
    ],
)
def test_no_retry_has_to_pass(db, shop, error, cases):
    for failed, retried in cases:
        converse(shop, (failed, error), (retried, FAILED_TEST))
    assert [lesson.count for lesson in read.list_lessons(db)] == [3]
