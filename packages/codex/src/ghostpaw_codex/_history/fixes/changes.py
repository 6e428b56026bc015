"""Telling a changed form of a failed command from an unrelated next one, by their words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_core.text.shell import SimpleCommand

# With these, a program only describes itself, and succeeds whatever else is wrong.
_DESCRIBING_OPTIONS = {"--help", "--version"}


class Change(NamedTuple):
    """`failed` is the command of the failed line that was changed.

    The change is known by one thing, as the rest differs from case to case: the first word that
    was `removed`, or else what was first `added`, be that a word or a whole command.
    """

    failed: SimpleCommand
    removed: str = ""
    added: str = ""
    # How many of the failed command's words the new one has.
    kept_words: int = 0
    # How many words came off its front, if it ran the new command through a wrapper.
    wrapper_words: int = 0
    # Whether the new line has more after it, such as `| tail`, which would hide a failure.
    has_new_ending: bool = False


def find_change(
    failed: Sequence[SimpleCommand], retried: Sequence[SimpleCommand], error: str
) -> Change | None:
    """The first change from one line's commands to another's, if that is a new try of the same."""
    for old_index, old in enumerate(failed):
        if old in retried:
            continue
        for new_index, new in enumerate(retried):
            if new in failed:
                continue
            change = _compare_commands(old, new, error)
            if change and not _is_small_part(change, failed, retried):
                has_new_ending = len(retried) - new_index > len(failed) - old_index
                return change._replace(has_new_ending=has_new_ending)
        later_words = {word for command in failed[old_index + 1 :] for word in command.words}
        if any(is_blamed(word, error) for word in old.words if word not in later_words):
            # The command that failed was given up, so what follows it explains nothing.
            return None
    return _find_added_step(failed, retried)


def has_cause(commands: Sequence[SimpleCommand], program: str, removed: str, added: str) -> bool:
    """Whether the line runs the program, and the change is yet to be made."""
    for command in commands:
        if added and added in (" ".join(command.words), *_list_tokens(command)):
            return False
    return any(
        command.words[0] == program and (not removed or removed in _list_tokens(command))
        for command in commands
    )


def is_blamed(word: str, error: str) -> bool:
    """Whether the error sets the word off, with quotes or a colon, as the thing that is wrong."""
    if word not in error:
        return False
    word = re.escape(word)
    return bool(re.search(rf"""(?m)['"`‘“]{word}['"`’”]|: {word}$|(?:^|: ){word}: """, error))


def _is_small_part(
    change: Change, failed: Sequence[SimpleCommand], retried: Sequence[SimpleCommand]
) -> bool:
    """Lines that share little, such as a `| head` at their end, are unrelated."""
    if change.wrapper_words:
        return False
    new_words = {word for command in retried for word in command.words}
    others = [command for command in failed if command != change.failed]
    dropped = sum(word not in new_words for command in others for word in command.words)
    return dropped > change.kept_words + 1


def _compare_commands(old: SimpleCommand, new: SimpleCommand, error: str) -> Change | None:
    removed = [token for token in _list_tokens(old) if token not in _list_tokens(new)]
    added = [token for token in _list_tokens(new) if token not in _list_tokens(old)]
    kept = [word for word in old.words if _is_respelled(word, new.words)]
    if _DESCRIBING_OPTIONS.intersection(added) or not (removed or added):
        return None
    if old.words[0] == new.words[0]:
        is_retry = _is_same_task(old, removed, added, error)
    else:
        is_retry = _is_same_task_by_other_program(old, new, error)
    if not is_retry:
        return None
    if not removed:
        return Change(old, added=added[0], kept_words=len(kept))
    if old.words[0] in removed:
        wrapper_words = old.words.index(new.words[0]) if new.words[0] in old.words else 0
        return Change(old, removed=old.words[0], kept_words=len(kept), wrapper_words=wrapper_words)
    blamed = [word for word in removed if is_blamed(word, error)]
    return Change(old, removed=(blamed or removed)[0], kept_words=len(kept))


def _is_same_task(old: SimpleCommand, removed: list[str], added: list[str], error: str) -> bool:
    """Options may come and go. Another subcommand or operand is another task, without a reason."""
    operands = [word for word in removed if word in old.words and not word.startswith("-")]
    if not operands:
        return True
    if any(word.startswith("-") and is_blamed(word, error) for word in removed):
        return operands[0] != old.words[1]
    if _is_respelled(operands[0], added):
        return True
    # One word for another, as in `make check`. After `wrap pytest`, `wrap git status` is no retry.
    new_operands = [word for word in added if not word.startswith("-")]
    return len(operands) == 1 and len(new_operands) <= 1 and is_blamed(operands[0], error)


def _is_same_task_by_other_program(old: SimpleCommand, new: SimpleCommand, error: str) -> bool:
    """As where a wrapper comes or goes, or `pnpm` does what `npm` was asked to."""
    program, *arguments = old.words
    is_respelled = _is_respelled(program, new.words)
    if not arguments:
        return is_respelled
    kept = [word for word in arguments if word in new.words]
    if not kept or 2 * len(kept) < min(len(arguments), len(new.words) - 1):
        return False
    if new.words[0] in kept:
        # After `wrap go test`, `go mod tidy` is another task.
        subcommands = arguments[arguments.index(new.words[0]) + 1 :][:1]
        return all(_is_respelled(word, new.words) for word in subcommands if word.isalpha())
    if is_respelled or is_blamed(program, error):
        return True
    # Two programs that only share a file or an option needn't do the same with it.
    return arguments[0] in kept and arguments[0].isalpha()


def _find_added_step(
    failed: Sequence[SimpleCommand], retried: Sequence[SimpleCommand]
) -> Change | None:
    """The same line, with a command such as `cd web` before its last."""
    if not failed or failed[-1] not in retried or any(old not in retried for old in failed):
        return None
    last_index = retried.index(failed[-1])
    for new in retried[:last_index]:
        if new not in failed:
            return Change(
                failed[-1],
                added=" ".join(new.words),
                kept_words=len(failed[-1].words),
                has_new_ending=last_index < len(retried) - 1,
            )
    return None


def _list_tokens(command: SimpleCommand) -> list[str]:
    return [*command.variables, *command.words]


def _is_respelled(word: str, others: Sequence[str]) -> bool:
    """As `python` is in `python3`, or `pytest` in `.venv/bin/pytest`."""
    word = word.removeprefix("./")
    return any(word in other or word.startswith(f"{other}-") for other in others)
