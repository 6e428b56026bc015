"""Telling the files that are one person's own. Both writes and the upgrade steps go by this."""

import re
from pathlib import Path

# "CLAUDE.local.md", which git usually ignores.
_LOCAL_FILE = re.compile(r"\.local\.mdc?$", re.IGNORECASE)
# The separators in "CLAUDE.md > Testing; README.md". The parts between them may have spaces.
_PROVENANCE_SEPARATOR = r" > |; "
# A word without a line number or an anchor: "a/b.md" in "(see a/b.md:12)".
_PROVENANCE_WORD = r"""[^\s,;:#()\[\]"'`<>]+"""


def is_personal_file(path: str) -> bool:
    """Whether a file is a `*.local.md`, or a client's memory of the user or their instructions.

    As in a tie, a relative path is within a project.
    """
    if _LOCAL_FILE.search(path):
        return True
    if not (path.startswith("~/") or Path(path).is_absolute()):
        return False
    from ghostpaw_core.clients import is_user_file

    try:
        return is_user_file(Path(path).expanduser())
    except ValueError:
        # No file has such a name, as one with a null byte. The upgrade steps meet unchecked lines.
        return False


def names_personal_file(provenance: str | None) -> bool:
    if not provenance:
        return False
    words = re.split(_PROVENANCE_SEPARATOR, provenance) + re.findall(_PROVENANCE_WORD, provenance)
    return any(is_personal_file(word.rstrip(".")) for word in set(words))
