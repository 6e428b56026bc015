import os
import subprocess
from datetime import timedelta
from itertools import count

from ghostpaw_codex import read
from ghostpaw_codex._history.file import find_history_file
from tests.transcripts import START, ClaudeChat

_hours = count()


class Talk(ClaudeChat):
    """Each starts an hour after the one before."""

    def __init__(self, folder):
        super().__init__(folder, at=START + timedelta(hours=next(_hours)))

    def prompt(self, text, *, is_logged=False):
        if is_logged:
            self.log_prompt(text)
        super().prompt(text)


def backdate(chat):
    """As if its transcript was last written a minute ago."""
    os.utime(chat.path, (chat.path.stat().st_mtime - 60,) * 2)


def typed_in(db, scope):
    """What was typed in the project, in order."""
    turns = {}
    for conversation in read.list_conversations(db, scope=str(scope), limit=None):
        for turn in read.list_turns(db, conversation.id, scope=str(scope)):
            turns[turn.at, turn.id] = turn.typed
    return [typed for _, typed in sorted(turns.items())]


def stored_bytes(db):
    """Another process reads them, as closing a file here would release SQLite's locks on it."""
    path = find_history_file(db)
    return subprocess.check_output(["cat", *path.parent.glob(f"{path.name}*")])
