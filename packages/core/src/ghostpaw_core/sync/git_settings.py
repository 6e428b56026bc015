"""What a sync takes from git's settings for its project: how to connect, and who commits."""

import os
import re
from collections.abc import Sequence

Setting = tuple[str, str]

_CONNECTION_KEY = re.compile(r"core\.(sshcommand|askpass)|(ssh|credential|http)\..+")
# These keys are lists, which an empty value clears.
_LIST_ENDINGS = (".helper", ".extraheader")
NEUTRAL_NAME = "GhostPaw"
NEUTRAL_EMAIL = "sync@ghostpaw.invalid"


def parse_settings(listing: bytes) -> list[Setting]:
    """Read the output of `git config --list -z`, in which a key without a value is true."""
    settings = []
    for entry in os.fsdecode(listing).split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        settings.append((key, value if has_value else "true"))
    return settings


def select_connection_settings(settings: Sequence[Setting]) -> list[Setting]:
    """Git reads the global ones again, so the lists are cleared first, or they would double."""
    selected = [(key, value) for key, value in settings if _CONNECTION_KEY.fullmatch(key)]
    cleared_lists = [(key, "") for key, _ in selected if key.endswith(_LIST_ENDINGS)]
    return [*cleared_lists, *selected]


def settings_as_variables(settings: Sequence[Setting]) -> dict[str, str]:
    """Unlike arguments, variables don't show a credential in the list of processes."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {}
    for key, value in settings:
        variables[f"GIT_CONFIG_KEY_{count}"] = key
        variables[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
    variables["GIT_CONFIG_COUNT"] = str(count)
    return variables


def choose_identity(settings: Sequence[Setting], chosen_name: str | None) -> dict[str, str]:
    """The variables for a commit: git's user, unless they publish under a name that isn't theirs.

    `chosen_name` is the name that the user chose for the place, if they chose one.
    """
    values = dict(settings)
    name = _read_user_field(values, "name")
    email = _read_user_field(values, "email") or os.environ.get("EMAIL", "")
    if not email or (chosen_name and not _is_own_name(chosen_name, name, email)):
        name, email = NEUTRAL_NAME, NEUTRAL_EMAIL
    # A commit's time would show the user's zone.
    variables = {"TZ": "UTC"}
    for role in ("AUTHOR", "COMMITTER"):
        variables[f"GIT_{role}_NAME"] = name or NEUTRAL_NAME
        variables[f"GIT_{role}_EMAIL"] = email
    return variables


def _read_user_field(values: dict[str, str], field: str) -> str:
    """In git's own order."""
    from_variable = os.environ.get(f"GIT_COMMITTER_{field.upper()}")
    return from_variable or values.get(f"committer.{field}") or values.get(f"user.{field}", "")


def _is_own_name(chosen_name: str, name: str, email: str) -> bool:
    """Whether it is the address, the part before its @, the name, or a word of the name."""
    own_names = [email, email.partition("@")[0], name, *name.split()]
    return chosen_name.casefold() in [own_name.casefold() for own_name in own_names]
