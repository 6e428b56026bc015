"""Replay Claude Code's conversations in order, and count the failures that had a known fix.

    uv run benchmarks/lessons.py FOLDER [--one-project]

FOLDER is laid out like `~/.claude`, and isn't changed. Before each conversation is read, its failed
commands are given to the real hook. So only earlier conversations can have taught the answer.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from uuid import uuid4

from ghostpaw_codex import connect, read, write
from ghostpaw_codex._hooks import HOOKS
from ghostpaw_core.hooks.answers import answer_call


def list_failures(folder, scratch):
    """Each conversation with its failed commands, the earliest first."""
    os.environ["CLAUDE_CONFIG_DIR"] = str(folder)
    with closing(connect(scratch / "whole.db")) as db:
        write.turn_history_on(db, scope="all")
        seen_ids = set()
        conversations = read.list_conversations(db, scope="all", limit=None)
        for conversation in sorted(conversations, key=lambda each: each.started_at):
            turns = read.list_turns(db, conversation.id, scope="all")
            commands = [command for turn in turns for command in turn.commands]
            # A fork repeats its original's commands.
            failures = [each for each in commands if each.has_failed and each.id not in seen_ids]
            seen_ids.update(command.id for command in failures)
            yield conversation, failures


def ask_hook(db, command):
    """The id of the lesson that it answers with, if any."""
    event = {
        "kind": "failure",
        "session_id": str(uuid4()),
        "tool_input": {"command": command.command},
        "error": command.error,
    }
    answer = answer_call(HOOKS, lambda: nullcontext(db), event)
    match = re.search(r"Lesson (\d+)", answer)
    return match and int(match[1])


def copy_transcripts(folder, session, target, project):
    """With a `project`, the copy says that it was held there."""
    for pattern in (f"projects/*/{session}.jsonl", f"projects/*/{session}/**/*.jsonl"):
        for file in folder.glob(pattern):
            text = file.read_bytes()
            if project:
                cwd = f'"cwd":{json.dumps(str(project))}'.encode()
                text = re.sub(rb'"cwd": ?"[^"]*"', lambda _, cwd=cwd: cwd, text)
            copy = target / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)


def replay(folder, scratch, project):
    conversations = list(list_failures(folder, scratch))
    os.environ["CLAUDE_CONFIG_DIR"] = str(scratch / "claude")
    counts = {"earlier": Counter(), "later": Counter()}
    answers = Counter()
    known_in = {}
    with closing(connect(scratch / "replay.db")) as db:
        write.turn_history_on(db, scope="all")
        for index, (conversation, failures) in enumerate(conversations):
            half = "earlier" if index < len(conversations) // 2 else "later"
            os.environ["GHOSTPAW_SCOPE"] = str(project or conversation.folder)
            told = [lesson_id for command in failures if (lesson_id := ask_hook(db, command))]
            answers.update(told)
            counts[half].update(conversations=1, failures=len(failures), answered=len(told))
            copy_transcripts(folder, conversation.id, scratch / "claude", project)
            lessons = read.list_lessons(db, scope="all", limit=None)
            for lesson in lessons:
                known_in.setdefault(lesson.id, half)

    for half, count in counts.items():
        print(
            f"The {half} half: {count['conversations']} conversations, {count['failures']} failed "
            f"commands, {count['answered']} after their fix was known, "
            f"{list(known_in.values()).count(half)} new fixes."
        )
    for lesson in lessons if conversations else ():
        print(
            f"\n{lesson.count} conversations, known in the {known_in[lesson.id]} half, "
            f"{answers[lesson.id]} failures after that, guard {lesson.fix.guard!r}\n{lesson.text}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--one-project", action="store_true", help="for one repository's clones that are gone"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        # No other client's conversations must get in.
        os.environ |= {"CODEX_HOME": name, "GEMINI_CLI_HOME": name}
        project = None
        if options.one_project:
            project = scratch / "project"
            project.mkdir()
        replay(options.folder.resolve(), scratch, project)


if __name__ == "__main__":
    main()
