"""The gate's `promises` step."""

from importlib import import_module

import pytest

from tests.support import ROOT


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    check = import_module("check_promises").broken_promises
    return lambda name, was, now: list(check({name: was}, {} if now is None else {name: now}))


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
def test_the_gate_tells_an_addition_from_a_break(faults, name, was, allowed, broken):
    assert not faults(name, was, allowed)
    assert faults(name, was, broken)
