"""Fail when something that the last release offered is gone, or needs more than it did.

No tag in a commit allows that. Only the release notes do, in a table under "Upgrading":

    | Changed | Do instead |
    |---|---|
    | `ghostpaw_codex.read.recall` | Call `read.search`. |

A name is one of api-surface.json's, and covers the names beneath it.
"""

import json
import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from check_api import describe_surface
from workspace import ROOT

RELEASE = "0.2.0"
RELEASED_SURFACE = ROOT / "tests" / "fixtures" / RELEASE / "api-surface.json"
RELEASE_NOTES = ROOT / "docs" / "releases.md"

Surface = Mapping[str, str]

# What may follow a name in the names beneath it: a member, a flag or action, `(...)` and `[]`.
_SEPARATORS = ". (["
_UPGRADING_SECTION = re.compile(r"^### Upgrading\n(.*?)(?=^#{1,3} |\Z)", re.MULTILINE | re.DOTALL)
_UPGRADE_TABLE = re.compile(r"^\| *Changed *\| *Do instead *\|\n.*\n((?:\|.*\n?)*)", re.MULTILINE)
# The name in `/quests/{quest_id:int}`.
_ROUTE_PARAMETER_NAME = re.compile(r"(?<=\{)\w+")
_TUPLE = re.compile(r"tuple\[(.*), \.\.\.\]")


class Break(NamedTuple):
    name: str
    fault: str


class UpgradeStep(NamedTuple):
    name: str
    instruction: str

    def covers(self, name: str) -> bool:
        if name == self.name:
            return True
        return name.startswith(self.name) and name[len(self.name)] in _SEPARATORS


class Parameter(NamedTuple):
    position: int | None
    types: set[str]
    default: str | None


class Flag(NamedTuple):
    spellings: set[str]
    takes_value: bool
    default: str
    is_optional: bool
    repeats: bool


def find_problems(released: Surface, today: Surface, notes: str) -> list[str]:
    """Each break that the notes lack, and each of their rows that is incomplete or needless."""
    breaks = list(find_breaks(released, today))
    steps = list(read_upgrade_steps(notes))
    problems = []
    for name, fault in breaks:
        if not any(step.covers(name) for step in steps):
            problems.append(f"{RELEASE}: {name} {fault}.")
    if problems:
        problems.append(
            "Programs written against that release would break. Put it back, or name it in "
            f'{RELEASE_NOTES.name}, in a table "| Changed | Do instead |" under "### Upgrading".'
        )
    for step in steps:
        if not step.instruction:
            problems.append(f"{RELEASE_NOTES.name}: `{step.name}` has no upgrade step.")
        if not any(step.covers(name) for name, _ in breaks):
            problems.append(f"{RELEASE_NOTES.name}: `{step.name}` names nothing that broke.")
    return problems


def read_upgrade_steps(notes: str) -> Iterator[UpgradeStep]:
    """The rows of the versions since the release, which stand above it."""
    later_versions = re.split(rf"(?m)^## {re.escape(RELEASE)}\b", notes)[0]
    for section in _UPGRADING_SECTION.findall(later_versions):
        for table in _UPGRADE_TABLE.findall(section):
            for row in table.splitlines():
                changed, _, instruction = row.removeprefix("|").partition("|")
                # A cell without backticks is reported as a name that matches nothing.
                names = re.findall(r"`([^`]+)`", changed) or [changed.strip()]
                for name in names:
                    yield UpgradeStep(name, instruction.strip("| "))


def _without_route_parameter_names(surface: Surface) -> Surface:
    """An address is the same whatever its view calls the parts."""
    entries = {}
    for name, declaration in surface.items():
        if name.startswith("route "):
            name = _ROUTE_PARAMETER_NAME.sub("", name)
        entries[name] = declaration
    return entries


def find_breaks(released: Surface, today: Surface) -> Iterator[Break]:
    released = _without_route_parameter_names(released)
    today = _without_route_parameter_names(today)
    for name, was in released.items():
        if name not in today:
            # A record whose fields all have defaults requires nothing.
            if not name.endswith(" requires"):
                yield Break(name, "is gone")
        elif today[name] != was:
            for fault in _faults(name, was, today):
                yield Break(name, fault)
    for name in sorted(today.keys() - released.keys()):
        if name.endswith(" requires") and name.removesuffix(" requires") in released:
            yield Break(name, today[name])
        command, _, flag = name.partition(" --")
        if flag and command in released and not _parse_flag(today[name]).is_optional:
            yield Break(name, "is required")


def _faults(name: str, was: str, today: Surface) -> Iterator[str]:
    now = today[name]
    if name.startswith("tool "):
        if was.startswith("{"):
            return _schema_faults(was, now)
        return _action_faults(was, now)
    if name.startswith("ghostpaw-"):
        if " --" in name:
            return _flag_faults(was, now)
        return _argument_faults(was, now)
    if was.startswith("("):
        return _signature_faults(was, now, name.split(".")[0], today)
    return _declaration_faults(name, was, now)


def _declaration_faults(name: str, was: str, now: str) -> Iterator[str]:
    if name.endswith("(...)"):
        is_kept = now.startswith(f"{was}, ")
    elif name.endswith(" requires"):
        is_kept = set(now.split(", ")) <= set(was.split(", "))
    elif was.startswith("class("):
        is_kept = was == "class(object)"
    else:
        became_required = "(optional)" in was and "(optional)" not in now
        is_kept = _only_widens(was, now) and not became_required
    if not is_kept:
        yield f"was {was}, and is {now}"


def _only_widens(was: str, now: str) -> bool:
    """Whether a type has only gained alternatives, also as the items of a tuple."""
    old_tuple = _TUPLE.fullmatch(was)
    new_tuple = _TUPLE.fullmatch(now)
    if old_tuple and new_tuple:
        return _only_widens(old_tuple[1], new_tuple[1])
    return _alternatives(was) <= _alternatives(now)


def _signature_faults(was: str, now: str, package: str, today: Surface) -> Iterator[str]:
    """A function may return a subclass of what it did."""
    before, old_result = _parse_signature(was)
    after, new_result = _parse_signature(now)
    old_class = old_result.partition("[")[0]
    is_subclass = today.get(f"{package}.{new_result}") == f"class({old_class})"
    if old_result != new_result and not is_subclass:
        yield f"returned {old_result}, and returns {new_result}"
    for name, old in before.items():
        new = after.get(name)
        if new is None:
            yield f"lost its parameter {name}"
        elif old.position not in (None, new.position):
            yield f"moved its parameter {name}"
        elif not old.types <= new.types or old.default not in (None, new.default):
            yield f"changed the type or default of {name}"
    for name, new in after.items():
        if name not in before and new.default is None and not name.startswith("*"):
            yield f"needs the new parameter {name}"


def _parse_signature(signature: str) -> tuple[dict[str, Parameter], str]:
    """The parameters by name, and the type of the result."""
    listed, _, result = signature.rpartition(" -> ")
    parameters = {}
    is_positional = True
    for index, part in enumerate(_split_outside_brackets(listed[1:-1], ", ")):
        name, _, declaration = part.partition(": ")
        if name.startswith("*"):
            is_positional = False
        if declaration:
            hint, _, default = declaration.partition(" = ")
            position = index if is_positional else None
            parameters[name] = Parameter(position, _alternatives(hint), default or None)
    return parameters, result


def _alternatives(hint: str) -> set[str]:
    return set(_split_outside_brackets(hint.removesuffix(" (optional)"), " | "))


def _split_outside_brackets(text: str, separator: str) -> list[str]:
    parts: list[str] = []
    for piece in text.split(separator):
        if parts and _has_open_bracket(parts[-1]):
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts


def _has_open_bracket(text: str) -> bool:
    unquoted = re.sub("'[^']*'", "", text)
    return sum(map(unquoted.count, "[({")) > sum(map(unquoted.count, "])}"))


def _schema_faults(was: str, now: str) -> Iterator[str]:
    before = _parse_schema(was)
    after = _parse_schema(now)
    if before.get("type") != after.get("type"):
        yield "has another type"
    if "enum" in after and ("enum" not in before or _items(before, "enum") - _items(after, "enum")):
        yield "takes fewer values"
    needed = _items(after, "required") - _items(before, "required")
    if needed:
        yield f"needs {', '.join(sorted(needed))}"
    if float(after.get("minimum", -math.inf)) > float(before.get("minimum", -math.inf)):
        yield "has a narrower minimum"
    if float(after.get("maximum", math.inf)) < float(before.get("maximum", math.inf)):
        yield "has a narrower maximum"


def _parse_schema(schema: str) -> dict[str, str]:
    return dict(part.split(": ", 1) for part in _split_outside_brackets(schema[1:-1], ", "))


def _items(schema: Mapping[str, str], keyword: str) -> set[str]:
    return set(re.findall(r"[\w.]+", schema.get(keyword, "")))


def _action_faults(was: str, now: str) -> Iterator[str]:
    before = _action_fields(was)
    after = _action_fields(now)
    for field in sorted(before - after):
        if f"{field}?" not in after:
            yield f"lost {field}"
    for field in sorted(after - before):
        if field != "(default)" and not field.endswith("?"):
            yield f"needs {field}"


def _action_fields(declaration: str) -> set[str]:
    return set(re.findall(r"\(default\)|\w+\??", declaration))


def _flag_faults(was: str, now: str) -> Iterator[str]:
    old = _parse_flag(was)
    new = _parse_flag(now)
    if (
        old.spellings - new.spellings
        or old.takes_value != new.takes_value
        or old.default != new.default
        or (old.is_optional and not new.is_optional)
        or (old.repeats and not new.repeats)
    ):
        yield f"was {was}, and is {now}"


def _parse_flag(declaration: str) -> Flag:
    usage, _, default = declaration.partition(" = ")
    return Flag(
        spellings=set(re.findall(r"(?<![\w-])--?[\w-]+", usage)),
        takes_value=bool(re.search(r" [A-Z0-9]", usage)),
        default=default,
        is_optional=usage.startswith("["),
        repeats="..." in usage,
    )


def _argument_faults(was: str, now: str) -> Iterator[str]:
    before = was.split()
    after = now.split()
    if _fewest_arguments(after) > _fewest_arguments(before) or (
        _most_arguments(after) < _most_arguments(before)
    ):
        yield f"took {was or 'no arguments'}, and takes {now or 'none'}"


def _fewest_arguments(usage: Sequence[str]) -> int:
    return len([word for word in usage if not word.startswith("[")])


def _most_arguments(usage: Sequence[str]) -> float:
    if any("..." in word for word in usage):
        return math.inf
    return len(usage)


def main() -> None:
    released = json.loads(RELEASED_SURFACE.read_text("utf-8"))
    problems = find_problems(released, describe_surface(), RELEASE_NOTES.read_text("utf-8"))
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
