"""Times and rhythms that run over several unquoted words, as in `--due tomorrow 9:00`."""

from typing import Any

from typer.core import TyperCommand

from ghostpaw_questlog._entities.repeatables import spoken_rhythms
from ghostpaw_questlog._entities.shared.typed_titles import parse_time_phrase, pop_phrase

_TIME_OPTIONS = ("--due", "-d", "--wait", "--at", "--on", "--from", "--to")
_PHRASE_OPTIONS = (*_TIME_OPTIONS, "--every", "--recur")


class MultiWordCommand(TyperCommand):
    """Joins the words of an option's time or rhythm into one argument."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined = []
        rest = list(args)
        while rest and rest[0] != "--":
            word = rest.pop(0)
            option, equals, value = word.partition("=")
            if equals and option in _PHRASE_OPTIONS and option.startswith("--"):
                # `--due=tomorrow 9:00` is read as `--due tomorrow 9:00`.
                word = option
                rest.insert(0, value)
            joined.append(word)
            if rest and word in _TIME_OPTIONS:
                joined.append(pop_phrase(rest, parse_time_phrase))
            elif rest and word in _PHRASE_OPTIONS:
                joined.append(pop_phrase(rest, spoken_rhythms.parse_rhythm))
        return super().parse_args(ctx, joined + rest)
