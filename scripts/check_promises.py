"""Fail when something that a release offered is gone, or needs more than it did.

Unlike a change to api-surface.json, no tag in a commit allows that.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from check_api import surface
from workspace import ROOT

Surface = Mapping[str, str]


class Parameter(NamedTuple):
    position: int | None
    types: set[str]
    default: str | None


def broken_promises(released: Surface, today: Surface) -> Iterator[str]:
    for name, was in released.items():
        if name not in today:
            # A record whose fields all have defaults requires nothing.
            yield from () if name.endswith(" requires") else [f"{name} is gone."]
        elif today[name] != was:
            yield from (f"{name} {fault}." for fault in _faults(name, was, today))
    for name in today.keys() - released.keys():
        if name.endswith(" requires") and name.removesuffix(" requires") in released:
            yield f"{name} {today[name]}."
        owner, is_flag, _ = name.partition(" --")
        if is_flag and owner in released and not today[name].startswith("["):
            yield f"{name} is required."


def _faults(name: str, was: str, today: Surface) -> Iterator[str]:
    now = today[name]
    if name.startswith("tool "):
        return _schema_faults(was, now) if was.startswith("{") else _action_faults(was, now)
    if name.startswith("ghostpaw-"):
        return _flag_faults(was, now) if " --" in name else _argument_faults(was, now)
    if was.startswith("("):
        return _signature_faults(was, now, name.split(".")[0], today)
    return _declaration_faults(name, was, now)


def _declaration_faults(name: str, was: str, now: str) -> Iterator[str]:
    if name.endswith("(...)"):
        kept = now.startswith(f"{was}, ")
    elif name.endswith(" requires"):
        kept = {*now.split(", ")} <= {*was.split(", ")}
    elif was.startswith("class("):
        kept = was == "class(object)"
    else:
        kept = _admits(now, was) and ("(optional)" in now) >= ("(optional)" in was)
    if not kept:
        yield f"was {was}, and is {now}"


def _admits(now: str, was: str) -> bool:
    """Whether a type has only gained alternatives, also as the items of a tuple."""
    items = [re.fullmatch(r"tuple\[(.*), \.\.\.\]", each) for each in (now, was)]
    if items[0] and items[1]:
        return _admits(items[0][1], items[1][1])
    return _alternatives(was) <= _alternatives(now)


def _signature_faults(was: str, now: str, package: str, today: Surface) -> Iterator[str]:
    """A function may return a subclass of what it did."""
    (before, returned), (after, returns) = _signature(was), _signature(now)
    if (
        returned != returns
        and today.get(f"{package}.{returns}") != f"class({returned.split('[')[0]})"
    ):
        yield f"returned {returned}, and returns {returns}"
    for name, old in before.items():
        new = after.get(name)
        if new is None:
            yield f"lost its parameter {name}"
        elif old.position not in (None, new.position):
            yield f"moved its parameter {name}"
        elif not old.types <= new.types or old.default not in (None, new.default):
            yield f"changed the type or default of {name}"
    for name in after.keys() - before.keys():
        if after[name].default is None and not name.startswith("*"):
            yield f"needs the new parameter {name}"


def _signature(spelled: str) -> tuple[dict[str, Parameter], str]:
    listed, _, returned = spelled.rpartition(" -> ")
    parameters, by_position = {}, True
    for position, part in enumerate(_split(listed[1:-1], ", ")):
        name, _, declared = part.partition(": ")
        by_position &= not name.startswith("*")
        if declared:
            hint, has_default, default = declared.partition(" = ")
            parameters[name] = Parameter(
                position if by_position else None,
                _alternatives(hint),
                default if has_default else None,
            )
    return parameters, returned


def _alternatives(hint: str) -> set[str]:
    return set(_split(hint.removesuffix(" (optional)"), " | "))


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets."""
    parts: list[str] = []
    for piece in text.split(separator):
        last = re.sub("'[^']*'", "", parts[-1]) if parts else ""
        if sum(map(last.count, "[({")) > sum(map(last.count, "])}")):
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts


def _schema_faults(was: str, now: str) -> Iterator[str]:
    before, after = (
        dict(part.split(": ", 1) for part in _split(each[1:-1], ", ")) for each in (was, now)
    )

    def listed(schema: Surface, key: str) -> set[str]:
        return set(re.findall(r"[\w.]+", schema.get(key, "")))

    if before.get("type") != after.get("type"):
        yield "has another type"
    if "enum" in after and not (
        "enum" in before and listed(before, "enum") <= listed(after, "enum")
    ):
        yield "takes fewer values"
    if needed := listed(after, "required") - listed(before, "required"):
        yield f"needs {', '.join(sorted(needed))}"
    for bound, sign in (("minimum", -1), ("maximum", 1)):
        if bound in after and not (
            bound in before and sign * float(after[bound]) >= sign * float(before[bound])
        ):
            yield f"has a narrower {bound}"


def _action_faults(was: str, now: str) -> Iterator[str]:
    before, after = (set(re.findall(r"\(default\)|\w+\??", each)) for each in (was, now))
    for field in before - after:
        if f"{field}?" not in after:
            yield f"lost {field}"
    yield from (f"needs {field}" for field in after - before if not field.endswith(("?", ")")))


def _flag_faults(was: str, now: str) -> Iterator[str]:
    def spellings(usage: str) -> set[str]:
        return set(re.findall(r"(?<![\w-])--?[\w-]+", usage.partition(" = ")[0]))

    def manner(usage: str) -> tuple[bool, str]:
        """Whether it takes a value, and its default."""
        return bool(re.search(r" [A-Z0-9]", usage.partition(" = ")[0])), usage.partition(" = ")[2]

    stays_optional = now.startswith("[") >= was.startswith("[")
    repeats_still = ("..." in now) >= ("..." in was)
    same = spellings(was) <= spellings(now) and manner(was) == manner(now)
    if not (same and stays_optional and repeats_still):
        yield f"was {was}, and is {now}"


def _argument_faults(was: str, now: str) -> Iterator[str]:
    def counts(usage: str) -> tuple[int, float]:
        words = usage.split()
        return sum(word[0] != "[" for word in words), float("inf") if "..." in usage else len(words)

    (least, most), (now_least, now_most) = counts(was), counts(now)
    if now_least > least or now_most < most:
        yield f"took {was or 'no arguments'}, and takes {now or 'none'}"


def main() -> None:
    today = surface()
    faults = [
        f"{file.parent.name}: {fault}"
        for file in sorted(ROOT.glob("tests/fixtures/*/api-surface.json"))
        for fault in broken_promises(json.loads(file.read_text("utf-8")), today)
    ]
    if faults:
        sys.exit("\n".join([*faults, "Programs written against that release would break."]))


if __name__ == "__main__":
    main()
