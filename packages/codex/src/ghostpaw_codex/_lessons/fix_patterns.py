"""What the cases of a fix have in common, and finding that in other commands."""

import json
import shlex
import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from ghostpaw_codex._history.fixes.changes import has_cause, is_blamed
from ghostpaw_codex._history.fixes.errors import is_same_error, level_error
from ghostpaw_core import clock
from ghostpaw_core.storage import fetch_column, fetch_rows, in_json_list, json_list
from ghostpaw_core.text.shell import SimpleCommand, list_simple_commands

_FEWEST_CONVERSATIONS = 2
_WITH_CONVERSATION = """JOIN history_turns t ON t.id = run.turn_id
    JOIN history_conversations c ON c.id = t.conversation_id"""


class Case(NamedTuple):
    """One failure with its retry. `words` are those of the command in the line that was changed."""

    turn_id: int
    conversation: str
    at: datetime
    failed: str
    error: str
    retried: str
    has_worked: bool
    words: list[str]
    removed: str
    wrapper_words: int
    error_lines: list[str]


class FixPattern(NamedTuple):
    """What the cases have in common. They are in order. `example` has worked, if any has."""

    cases: list[Case]
    example: Case
    error_key: int
    usual_lines: set[str]
    removed: str
    added: str

    @property
    def conversations(self) -> int:
        return len({case.conversation for case in self.cases})

    def has_cause(self, commands: Sequence[SimpleCommand]) -> bool:
        return has_cause(commands, self.example.words[0], self.removed, self.added)

    def matches(self, line: str, error: str) -> bool:
        """Whether this is the same failure."""
        commands = list_simple_commands(line)
        return self.has_cause(commands) and any(
            is_same_error(level_error(error, [command]), self.usual_lines)
            for command in commands
            if command.words[0] == self.example.words[0]
        )


def load_pattern(
    db: sqlite3.Connection, lesson_ids: Sequence[int], oldest_ms: int = clock.MS_RANGE[0]
) -> FixPattern | None:
    """None unless several conversations failed alike, and the change worked or ended a refusal.

    `oldest_ms` is for a reader that can't wait until expired turns are erased.
    """
    sql = f"""SELECT r.*, run.turn_id, run.at, run.command, run.error, retry.command AS retried,
            session
        FROM history_retries r JOIN history_commands run ON run.id = command_id
        JOIN history_commands retry ON retry.id = retry_id {_WITH_CONVERSATION}
        WHERE lesson_id {in_json_list()} AND t.at >= ? ORDER BY run.at, run.id"""
    rows = fetch_rows(db, sql, (json_list(lesson_ids), oldest_ms))
    if len({row["session"] for row in rows}) < _FEWEST_CONVERSATIONS:
        return None
    cases = [_build_case(row) for row in rows]
    usual_lines = _find_usual_lines(cases)
    cases = [case for case in cases if is_same_error(case.error_lines, usual_lines)]
    examples = [case for case in cases if case.has_worked] or _list_refusals(cases)
    if not examples or len({case.conversation for case in cases}) < _FEWEST_CONVERSATIONS:
        return None
    # The shortest shows the change best, and of those the latest.
    example = min(reversed(examples), key=lambda case: len(case.failed) + len(case.retried))
    first = rows[0]
    return FixPattern(
        cases, example, first["error_key"], usual_lines, first["removed"], first["added"]
    )


def list_failure_times(
    db: sqlite3.Connection, pattern: FixPattern, place_ids: Sequence[int]
) -> list[datetime]:
    """Of every such failure, also those that no retry followed."""
    sql = f"""SELECT run.at, command, error FROM history_failures
        JOIN history_commands run ON run.id = command_id {_WITH_CONVERSATION}
        WHERE error_key = ? AND place_id {in_json_list()}"""
    rows = fetch_rows(db, sql, (pattern.error_key, json_list(place_ids)))
    times = [row["at"] for row in rows if pattern.matches(row["command"], row["error"])]
    return [clock.from_ms(time_ms) for time_ms in times]


def works_again(db: sqlite3.Connection, pattern: FixPattern, place_ids: Sequence[int]) -> bool:
    """Whether the unchanged command has succeeded since it last failed so.

    Only a line's last command is known to have succeeded.
    """
    last_failure = max(list_failure_times(db, pattern, place_ids), default=pattern.cases[-1].at)
    words = tuple(find_leading_words(pattern))
    # A step that was added, such as `cd`, may last for the rest of its conversation.
    sql = f"""SELECT DISTINCT command FROM history_commands run {_WITH_CONVERSATION}
        WHERE run.at > :after AND exit_code = 0 AND instr(command, :word)
        AND instr(command, :removed) AND place_id {in_json_list(":places")}
        AND NOT (:added != '' AND EXISTS (SELECT 1 FROM history_turns own
            JOIN history_commands earlier ON earlier.turn_id = own.id
            WHERE own.conversation_id = c.id AND earlier.at <= run.at
            AND instr(earlier.command, :added)))"""
    params = {
        "after": clock.to_ms(last_failure),
        "word": max(words, key=len),
        "removed": pattern.removed,
        "added": pattern.added if " " in pattern.added else "",
        "places": json_list(place_ids),
    }
    refused = _find_refused_words(pattern)
    for line in fetch_column(db, sql, params):
        commands = list_simple_commands(line)
        if not pattern.has_cause(commands):
            continue
        if commands[-1].words[: len(words)] == words and refused.issubset(commands[-1].words):
            return True
    return False


def find_leading_words(pattern: FixPattern) -> list[str]:
    """The words that the failing commands mostly start with, without a case's own operands."""
    # A wrapper alone names no command, so the program that it runs belongs to the start.
    starts = Counter(tuple(case.words[: case.wrapper_words + 1]) for case in pattern.cases)
    ((start, _),) = starts.most_common(1)
    commands = [case.words for case in pattern.cases if tuple(case.words[: len(start)]) == start]
    arguments = _find_usual_arguments([words[len(start) :] for words in commands])
    if pattern.removed in arguments:
        return [*start, *arguments[: arguments.index(pattern.removed) + 1]]
    return [*start, *takewhile(_is_subcommand, arguments)]


def _find_usual_arguments(argument_lists: Sequence[list[str]]) -> list[str]:
    """The common start of the lists that have the most frequent first word, if that recurs."""
    ((first, count),) = Counter(tuple(each[:1]) for each in argument_lists).most_common(1)
    if count == 1:
        return []
    usual = [each for each in argument_lists if tuple(each[:1]) == first]
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*usual, strict=False))
    return [column[0] for column in columns]


def _find_refused_words(pattern: FixPattern) -> set[str]:
    """Those that every case's error singles out, such as the one option that a wrapper lacks."""
    return {
        word
        for word in pattern.example.words
        if all(is_blamed(word, case.error) for case in pattern.cases)
    }


def _list_refusals(cases: Sequence[Case]) -> list[Case]:
    """The cases whose error is about what the retry left out, and not about what the command did.

    Only for those is it enough that the error is gone. Failing tests also read differently when
    they are run with another option, or without a wrapper.
    """
    is_one_error = len({case.error for case in cases}) == 1
    is_one_command = len({tuple(case.words) for case in cases}) == 1
    if is_one_error and not is_one_command and cases[0].removed == cases[0].words[0]:
        return list(cases)
    return [case for case in cases if _names_removed_part(case)]


def _names_removed_part(case: Case) -> bool:
    if not case.removed:
        return False
    if is_blamed(case.removed, case.error):
        return True
    if case.removed != case.words[0]:
        return False
    if any(case.removed in line.split() for line in case.error_lines):
        return True
    return case.wrapper_words > 0 and is_blamed(case.words[case.wrapper_words], case.error)


def _is_subcommand(word: str) -> bool:
    return word[:1].isalpha() and shlex.quote(word) == word and not set(word) & set("./")


def _build_case(row: sqlite3.Row) -> Case:
    return Case(
        turn_id=row["turn_id"],
        conversation=row["session"],
        at=clock.from_ms(row["at"]),
        failed=row["command"],
        error=row["error"],
        retried=row["retried"],
        has_worked=bool(row["has_worked"]),
        words=json.loads(row["words"]),
        removed=row["removed"],
        wrapper_words=row["wrapper_words"],
        error_lines=json.loads(row["error_lines"]),
    )


def _find_usual_lines(cases: Sequence[Case]) -> set[str]:
    counts = Counter(line for case in cases for line in set(case.error_lines))
    return {line for line, count in counts.items() if 2 * count > len(cases)}
