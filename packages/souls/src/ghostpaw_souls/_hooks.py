"""What souls gives an agent unasked: its identity, a subagent's traits, and a cue to observe."""

import os
import sqlite3
from contextlib import suppress

from ghostpaw_core.brief import with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidInputError, NotFoundError
from ghostpaw_core.hooks.dispatch import HookContext, Hooks
from ghostpaw_core.text import one_line
from ghostpaw_souls import _brief
from ghostpaw_souls._database import SCHEMA, stale_sync_note
from ghostpaw_souls._entities.souls.choices import (
    SOUL_VARIABLE,
    find_only_main_soul,
    get_soul_in_use,
)
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul, get_soul_by_name, short_name
from ghostpaw_souls._entities.traits.trait import list_traits

_TRAITS_CHARS = 6_000


def _whole_brief(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    return with_notes(lambda room: _brief.brief(db, room), [stale_sync_note(db)], max_chars)


def _on_prompt(moment: HookContext) -> str:
    from ghostpaw_core.hooks.prompts import read_prompt, remind_of_lesson

    soul = _own_soul(moment.db)
    if not soul or soul.dormant:
        moment.reasons.append("No soul is in use here.")
        return ""
    line = (
        "Souls: if this corrects you or says how you should work, record it with observe_soul "
        f"(soul {soul.id}, source `user`)."
    )
    return remind_of_lesson(moment, read_prompt(moment.event.prompt), line)


def _on_subagent(moment: HookContext) -> str:
    # A plugin's agent is called `plugin:name`.
    for name in (moment.event.agent_type, moment.event.agent_type.rpartition(":")[2]):
        with suppress(NotFoundError, InvalidInputError):
            if not (soul := get_soul_by_name(moment.db, name)).dormant:
                traits = list_traits(moment.db, soul.id)
                return moment.listing(
                    f"Souls: the traits that you have learned as {one_line(short_name(soul))}.",
                    {f"trait {trait.id}": trait.principle for trait in traits},
                    items=len(traits),
                    chars=_TRAITS_CHARS,
                    more="inspect_souls_item gives the rest.",
                )
    return ""


def _own_soul(db: sqlite3.Connection) -> Soul | None:
    """The one that the brief gives."""
    with suppress(NotFoundError):
        named = os.environ.get(SOUL_VARIABLE, "").strip()
        return get_soul(db, named) if named else get_soul_in_use(db) or find_only_main_soul(db)
    return None


HOOKS = Hooks(
    SCHEMA,
    _whole_brief,
    _brief.BRIEF_CHARS,
    handlers={"prompt": _on_prompt, "subagent": _on_subagent},
    needs_folder=False,
)
