"""Actions that only the pages have. They are declared and checked like a tool's."""

from ghostpaw_codex._web.site import site
from ghostpaw_core.caller import Caller
from ghostpaw_core.tools import Envelope, Tool
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.tools.tool import Action
from ghostpaw_core.web import Visit


def person_action(function: Action) -> Action:
    """Register `function(db, now, *, fields…)`, which a form then names like a tool.

    If its reply has `data.undo`, with an `action` and its `input`, the page offers that as Undo.
    """
    name = function.__name__
    tool = Tool(name, description="", when_to_use="", when_not_to_use="", side_effects="writes")
    tool.action()(function)

    def run(visit: Visit, values: Json) -> Envelope:
        return tool.handler(visit.db, values, caller=Caller.PERSON)

    site.actions[name] = run
    return function
