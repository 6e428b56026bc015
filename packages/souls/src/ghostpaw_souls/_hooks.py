"""What souls gives an agent unasked: its identity, and a subagent's traits."""

import sqlite3

from ghostpaw_core.brief import with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidInputError, NotFoundError
from ghostpaw_core.hooks.context import HookContext, Hooks
from ghostpaw_core.text import one_line
from ghostpaw_souls import _brief
from ghostpaw_souls._database import SCHEMA, list_brief_notes
from ghostpaw_souls._entities.current_project import scope_for_unasked_text
from ghostpaw_souls._entities.souls.choices import find_project_soul
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul_by_name, short_name
from ghostpaw_souls._entities.traits.trait import list_traits

_TRAITS_CHARS = 6_000


def _brief_with_notes(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    return with_notes(lambda room: _brief.brief(db, room), list_brief_notes(db), max_chars)


def _on_subagent(context: HookContext) -> str:
    soul = _find_subagent_soul(context.db, context.event.agent_type)
    soul = soul or find_project_soul(context.db, scope_for_unasked_text(context.db))
    if soul is None:
        return ""
    traits = list_traits(context.db, soul.id)
    return context.list_untold(
        f"Souls: the traits that you have learned as {one_line(short_name(soul))}.",
        {f"trait {trait.id}": trait.principle for trait in traits},
        items=len(traits),
        chars=_TRAITS_CHARS,
        more="inspect_souls_item gives the rest.",
    )


def _find_subagent_soul(db: sqlite3.Connection, agent_type: str) -> Soul | None:
    """The active soul of the subagent's name. A plugin's agent is called `plugin:name`."""
    name_without_plugin = agent_type.rpartition(":")[2]
    for name in (agent_type, name_without_plugin):
        try:
            soul = get_soul_by_name(db, name)
        except (NotFoundError, InvalidInputError):
            continue
        if not soul.dormant:
            return soul
    return None


HOOKS = Hooks(
    SCHEMA,
    _brief_with_notes,
    _brief.BRIEF_CHARS,
    handlers={"subagent": _on_subagent},
    needs_folder=False,
)
