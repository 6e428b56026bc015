"""The gate's `promises` step."""

from importlib import import_module

import pytest

from tests.support import ROOT


@pytest.fixture
def find_problems(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return import_module("check_promises").find_problems


SIGNATURE = "(db: Connection, ids: tuple[int, ...], *, scope: None | str = None) -> int"


@pytest.mark.parametrize(
    ("name", "was", "allowed", "broken"),
    [
        ("route codex /log", "GET, POST", "GET, POST", None),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("*,", "*, a: int = 1,"),
            SIGNATURE.replace("*,", "*, a: int,"),
        ),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("*,", "a: int = 1, *,"),
            SIGNATURE.replace("ids", "a: int = 1, ids"),
        ),
        (
            "p.f",
            SIGNATURE,
            SIGNATURE.replace("| str", "| int | str"),
            SIGNATURE.replace("= None", "= 'all'"),
        ),
        ("p.Record(...)", "id, name", "id, name, key", "id, key, name"),
        ("p.Record requires", "id, name", "id", "id, key, name"),
        ("p.Kind", "'a' | 'b'", "'a' | 'b' | 'c'", "'a'"),
        ("tool t add", "id, tags?", "id?, key?, tags?", "id, tags"),
        ("tool t add", "id (default)", "id, key? (default)", "id"),
        (
            "tool t input.n",
            "{maximum: 9, type: integer}",
            "{type: integer}",
            "{maximum: 8, type: integer}",
        ),
        (
            "tool t input.v",
            "{enum: [a, b], type: string}",
            "{enum: [a, b, c], type: string}",
            "{enum: [a], type: string}",
        ),
        ("tool t input", "{type: object}", "{type: object}", "{required: [id], type: object}"),
        ("ghostpaw-p add --due", "[--due | -d WHEN]", "[--due | -d | --by DAY]", "[--due WHEN]"),
        ("ghostpaw-p list --limit", "[--limit N] = 50", "[--limit | -n N] = 50", "[--limit N] = 9"),
        ("ghostpaw-p hook", "", "[KIND]", "KIND"),
    ],
)
def test_the_gate_tells_an_addition_from_a_break(find_problems, name, was, allowed, broken):
    assert not find_problems({name: was}, {name: allowed}, "")
    today = {} if broken is None else {name: broken}
    assert find_problems({name: was}, today, "")


RECORD = {"p.Record": "class(object)", "p.Record(...)": "id", "p.Record.id": "int"}
COMMAND = {"ghostpaw-p add": "TITLE", "ghostpaw-p add --due": "[--due WHEN]"}


def notes(*rows, version="0.3.0", section="Upgrading"):
    table = "\n".join(["| Changed | Do instead |", "|---|---|", *rows])
    return f"# Release notes\n\n## {version}\n\n### {section}\n\nRestart.\n\n{table}\n\n## 0.1.0\n"


def test_a_row_allows_a_break_of_its_name_and_of_those_beneath_it(find_problems):
    rows = ["| `p.Record` | Use `p.Row`. |", "| `ghostpaw-p add` | Run `new`. |"]
    assert not find_problems(RECORD | COMMAND, {}, notes(*rows))


def test_a_row_may_have_several_names(find_problems):
    assert not find_problems(RECORD | COMMAND, {}, notes("| `p.Record`, `ghostpaw-p add` | Go. |"))


def test_a_row_allows_no_name_that_merely_begins_alike(find_problems):
    released = RECORD | {"p.Records": "class(object)"}
    problems = find_problems(released, {}, notes("| `p.Record` | Use `p.Row`. |"))
    assert problems[:-1] == ["0.2.0: p.Records is gone."]


@pytest.mark.parametrize("row", ["| `p.Record` | |", "| `p.Record` ||", "| `p.Record` |"])
def test_a_row_needs_a_step(find_problems, row):
    assert find_problems(RECORD, {}, notes(row)) == ["releases.md: `p.Record` has no upgrade step."]


@pytest.mark.parametrize("cell", ["`p.Record`", "p.Record"])
def test_a_row_needs_a_break(find_problems, cell):
    problems = find_problems(RECORD, RECORD, notes(f"| {cell} | Use `p.Row`. |"))
    assert problems == ["releases.md: `p.Record` names nothing that broke."]


@pytest.mark.parametrize("elsewhere", [{"version": "0.2.0"}, {"section": "New"}])
def test_only_the_upgrading_section_of_a_later_version_counts(find_problems, elsewhere):
    problems = find_problems(RECORD, {}, notes("| `p.Record` | Use `p.Row`. |", **elsewhere))
    assert "0.2.0: p.Record is gone." in problems
