"""Reading the settings file. What is wrong in it is left out, and the rest holds."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ON_WORDS = ("true", "on", "yes", "1")
OFF_WORDS = ("false", "off", "no", "0")
# There is also `<product>_db`, for each product's file.
KEYS = ("author", "auto_sync", "claim", "model", "offline", "quiet", "soul", "tz")
QUIET_KINDS = (
    *("start", "prompt", "file", "command", "failure", "subagent", "stop", "compact"),
    *("history", "learned", "lesson", "similar"),
)
_MAX_BYTES = 64 * 1024


class FileSettings(NamedTuple):
    """The file's usable values, spelled as their variables would be, and what is wrong in it."""

    values: dict[str, str]
    problems: list[str]


def parse_file(file: Path) -> FileSettings:
    if not file.is_file() or file.stat().st_size > _MAX_BYTES:
        return FileSettings({}, ["It is ignored, as it isn't a file of at most 64 KB."])
    try:
        text = file.read_text("utf-8-sig")
    except OSError as error:
        return FileSettings({}, [f"It can't be read: {error.strerror}."])
    except UnicodeError:
        return FileSettings({}, ["It is ignored, as it isn't saved as UTF-8."])

    table, problems = _parse_toml(text)
    values = {}
    for key, value in table.items():
        try:
            values[key] = _spell_value(key, value, file.parent)
        except ValueError as error:
            problems.append(f"`{key}` is ignored: {error}.")
    for kind in split_words(values.get("quiet", "")):
        if kind not in QUIET_KINDS:
            problems.append(f"`quiet` has no kind {kind!r}. It takes {', '.join(QUIET_KINDS)}.")
    return FileSettings(values, problems)


def split_words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _parse_toml(text: str) -> tuple[dict[str, Any], list[str]]:
    import tomllib

    try:
        return tomllib.loads(text), []
    except (ValueError, RecursionError) as error:
        problem = f"It isn't valid TOML, so only its valid lines hold: {error}."
    # A slip in one line mustn't put the user online, or into another database.
    table: dict[str, Any] = {}
    for line in text.splitlines():
        with suppress(ValueError, RecursionError):
            table |= tomllib.loads(line)
    return table, [problem]


def _spell_value(key: str, value: object, folder: Path) -> str:
    """The value as its variable would have it. A `ValueError` says why it can't be used."""
    if key == "scope":
        raise ValueError("the project differs between folders, so use --scope or GHOSTPAW_SCOPE")
    if key not in KEYS and not key.endswith("_db"):
        raise ValueError(f"the keys are {', '.join(KEYS)} and <product>_db, in no [section]")
    if key in ("offline", "auto_sync"):
        if str(value).lower() not in (*ON_WORDS, *OFF_WORDS):
            raise ValueError("it must be true or false")
        return str(value)
    if key == "quiet" and isinstance(value, list):
        return ",".join(map(str, value))
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("it must be text in quotes")
    text = value.strip()
    if not text:
        return ""
    if key == "claim" and text.lower() not in ("project", "all"):
        raise ValueError('it must be "project" or "all"')
    if key == "tz":
        _check_zone(text)
    is_path = key.endswith("_db") or (key == "model" and text.startswith("."))
    if is_path and not text.startswith("~") and text != ":memory:":
        return str(folder.absolute() / text)
    return text


def _check_zone(name: str) -> None:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA zone such as Europe/Berlin") from None
