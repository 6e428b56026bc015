"""The user's lasting settings: one file, whose keys `GHOSTPAW_*` variables override."""

import os
from functools import lru_cache
from pathlib import Path

from ghostpaw_core.settings.parsing import OFF_WORDS, ON_WORDS, FileSettings, parse_file

FILE_VARIABLE = "GHOSTPAW_SETTINGS"
_DEFAULT_FILE = "~/.ghostpaw/settings.toml"


def read_setting(key: str) -> str:
    """The key's variable, else its value in the file, else "". This never raises."""
    return _read_variable(key) or _load_settings().values.get(key, "")


def read_switch(key: str, *, default: bool) -> bool:
    word = read_setting(key).lower()
    if word in ON_WORDS or word in OFF_WORDS:
        return word in ON_WORDS
    return default


def describe_source(key: str) -> str:
    """Where the key's value is set, for a message."""
    if not _read_variable(key) and key in _load_settings().values:
        return f"`{key}` in {settings_file()}"
    return variable_name(key)


def list_problems() -> list[str]:
    """A sentence for each wrong thing in the file, and for each switch's wrong variable."""
    problems = [f"{settings_file()}: {problem}" for problem in _load_settings().problems]
    for key in ("offline", "auto_sync"):
        if _read_variable(key).lower() not in ("", *ON_WORDS, *OFF_WORDS):
            problems.append(f"{variable_name(key)} is ignored: it must be true or false.")
    return problems


def settings_file() -> Path:
    return Path(_settings_path())


def _settings_path() -> str:
    # Unlike Path's, this `expanduser` doesn't raise for a user who has no home.
    return os.path.expanduser(os.environ.get(FILE_VARIABLE) or _DEFAULT_FILE)  # noqa: PTH111


def variable_name(key: str) -> str:
    return f"GHOSTPAW_{key.upper()}"


def _read_variable(key: str) -> str:
    return os.environ.get(variable_name(key), "").strip()


def _load_settings() -> FileSettings:
    # This runs for each time in a list, and making a `Path` would take most of that.
    file = _settings_path()
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return FileSettings({}, [])
    return _parse_once(file, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _parse_once(file: str, _modified: int, _size: int) -> FileSettings:
    """The file's time and size are in the cache's key, so that a running server sees an edit."""
    return parse_file(Path(file))
