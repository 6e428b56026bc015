"""A tool: a name, a description, and one function for each of its actions."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal, TypeVar

from ghostpaw_core import clock, limits, messages, notices
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidInputError, report_bug
from ghostpaw_core.messages import FieldName, Message, for_programs
from ghostpaw_core.storage.failures import is_faulty_statement
from ghostpaw_core.text import camel_case, secrets
from ghostpaw_core.tools.envelope import Envelope, Json, add_notices, failure, warning
from ghostpaw_core.tools.fields import Fields, all_names, fields_of, takes_caller
from ghostpaw_core.tools.origins import add_origins, with_ids
from ghostpaw_core.tools.schema import merged, object_schema

Action = Callable[..., Envelope]
A = TypeVar("A", bound=Action)

_PLACES_NAMED = 5
# `shards` and `soul_ids`, in the path `shards[2].soul_ids`.
_PATH_STEP = re.compile(r"\w+")


@dataclass(eq=False)
class Tool:
    """Plugs into any LLM SDK through `name`, `description`, `input_schema` and `handler`."""

    name: str
    _: KW_ONLY
    description: str
    when_to_use: str
    when_not_to_use: str
    side_effects: Literal["none", "writes", "destroys"]
    # The field that picks the action, if there are several, and its value when left out.
    selector: str | None = None
    default: str | None = None
    # Whether the tool needs the embedding model, and so warns when that is missing.
    embeds: bool = False
    # Whether it shows one record in detail, and so also its key.
    in_detail: bool = False
    # Whether a reply past 40 KB comes in parts. The tool's action must then have a `cursor`.
    in_parts: bool = False
    actions: dict[str, Action] = field(default_factory=dict, init=False, repr=False)

    def action(self, *names: str) -> Callable[[A], A]:
        """Register `function(db, now, *, fields…)`. Its annotations declare the fields.

        A function that serves several names gets the chosen one if it has a parameter named as the
        selector. One with a `caller` parameter is told who calls.
        """

        def register(function: A) -> A:
            self.actions.update(dict.fromkeys(names or [""], function))
            return function

        return register

    @property
    def input_schema(self) -> Json:
        schema = merged([object_schema(self.fields(name)) for name in self.actions])
        if self.selector:
            chooser: Json = {"type": "string", "enum": list(self.actions)}
            if needs := self._needs(schema.get("required", [])):
                chooser["description"] = needs
            schema["properties"] = {self.selector: chooser} | schema["properties"]
            if not self.default:
                schema["required"] = [self.selector, *schema.get("required", [])]
        return schema

    @property
    def definition(self) -> Json:
        """The tool as MCP lists it."""
        hints = {"readOnlyHint": self.side_effects == "none", "openWorldHint": False}
        if self.side_effects != "none":
            hints["destructiveHint"] = self.side_effects == "destroys"
        return {
            "name": self.name,
            "description": f"{self.description} {self.when_to_use} {self.when_not_to_use}",
            "inputSchema": self.input_schema,
            "annotations": hints,
        }

    def fields(self, action: str | None = None) -> Fields:
        """The fields of one action, or of all, without the selector."""
        functions = self.actions.values() if action is None else [self.actions[action]]
        declared = (item for function in functions for item in fields_of(function).items())
        return {name: each for name, each in declared if name != self.selector}

    def handler(
        self, db: sqlite3.Connection, input: object = None, *, caller: Caller = Caller.COMMAND
    ) -> Envelope:
        """Validate `input`, run the action and return the envelope. Never raises."""
        return self.guarded(
            lambda: self._dispatch(db, input, caller), input, None if self.in_parts else db
        )

    def guarded(
        self,
        run: Callable[[], Envelope],
        given: object = None,
        db: sqlite3.Connection | None = None,
    ) -> Envelope:
        """The envelope that `run` returns for the fields `given`, or that for what it raises."""
        try:
            with notices.collect_notices() as found:
                envelope = run()
            add_notices(envelope, found)
            if db:
                add_origins(db, envelope, in_detail=self.in_detail)
            if self.side_effects != "none" and envelope["outcome"] == "success":
                _warn_of_secrets(envelope, given)
            if self.embeds:
                _warn_of_fallback(envelope)
        except GhostPawError as error:
            if is_faulty_statement(error.__cause__):
                return failure(report_bug(self.name, error))
            self._name_fields_as_json(error)
            return failure(error)
        except Exception as error:
            return failure(report_bug(self.name, error))
        return envelope

    def _name_fields_as_json(self, error: GhostPawError) -> None:
        """The library names its own parameters, but the caller sent them in camelCase."""
        json_names = set(all_names(self.fields()))

        def json_step(step: re.Match[str]) -> str:
            name = camel_case(step[0])
            return name if name in json_names else step[0]

        def json_path(path: str) -> str:
            return _PATH_STEP.sub(json_step, path)

        error.message = messages.reword(error.message, json_path)
        error.recovery = messages.reword(error.recovery, json_path)
        if "field" in error.details:
            error.details["field"] = json_path(error.details["field"])

    def _dispatch(self, db: sqlite3.Connection, raw: object, caller: Caller) -> Envelope:
        # Importing pydantic takes longer than a command that needs no validation runs.
        from ghostpaw_core.tools import parts
        from ghostpaw_core.tools.validation import arguments_for, decoded

        if not isinstance(raw := decoded({} if raw is None else raw), Mapping):
            raise limits.invalid("The input", "must be a JSON object")
        given = with_ids(db, raw)
        moment = given.pop("now", None)
        now = clock.now(None if moment is None else clock.start_of(clock.parse(moment, "now")))
        name, given = self._chosen(given)
        action = self.actions[name]
        if self.selector in fields_of(action):
            given[self.selector] = name
        run = partial(action, db, now)
        if takes_caller(action):
            run = partial(run, caller=caller)
        if not self.in_parts:
            return run(**arguments_for(action, given))
        if place := parts.place_of(given.get("cursor")):
            given["cursor"] = place.own
        arguments = arguments_for(action, given)
        whole = run(**arguments)
        # These belong to the record, so they are added before it is cut, and not to each part.
        add_origins(db, whole, in_detail=self.in_detail)
        if place:
            return parts.later_part(whole, place)
        return parts.first_part(whole, arguments.get("cursor", 0))

    def _chosen(self, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """The action that `given` picks, and the fields that it gives to it."""
        known = self.fields()
        choice = given.pop(self.selector, None) if self.selector else ""
        if stray := [name for name in given if name not in known]:
            raise limits.unknown("field", stray[0], [*filter(None, [self.selector]), *known])
        if choice is None and not self.default:
            question = f"Which {self.selector}?"
            raise ClarificationError(
                question, missing=[str(self.selector)], options=[*self.actions]
            )
        choice = self.default if choice is None else choice
        action = limits.choice(choice, str(self.selector), self.actions)
        own = self.fields(action)
        if foreign := [name for name in given if name not in own and given[name] is not None]:
            takes = (
                ", ".join(name for name, each in own.items() if each.shape.listed) or "no fields"
            )
            raise InvalidInputError(
                Message(
                    "field_not_applicable",
                    "{field} doesn't apply to the {selector} {action}.",
                    field=FieldName(foreign[0]),
                    selector=self.selector,
                    action=action,
                ),
                recovery=messages.join(["Leave it out.", for_programs(f"{action} takes {takes}.")]),
                details={"field": foreign[0]},
            )
        return action, {name: value for name, value in given.items() if name in own}

    def _needs(self, always: list[str]) -> str:
        """What a flat schema can't say: the fields that each action requires."""
        groups: dict[str, list[str]] = {}
        for action in self.actions:
            fields = self.fields(action).items()
            if needed := [name for name, each in fields if each.required and name not in always]:
                groups.setdefault(", ".join(needed), []).append(action)
        parts = [f"{'|'.join(actions)}({needed})" for needed, actions in groups.items()]
        default = f"Default: {self.default}." if self.default else ""
        return f"{default} Required fields: {'; '.join(parts)}".strip() if parts else default


def _warn_of_fallback(envelope: Envelope) -> None:
    from ghostpaw_core.embeddings import fallback_notice

    if notice := fallback_notice():
        envelope.setdefault("warnings", []).append(warning("model_unavailable", notice))


def _warn_of_secrets(envelope: Envelope, given: object) -> None:
    if places := [place for place, text in _texts(given, "") if secrets.looks_secret(text)]:
        more = f" and {len(places) - _PLACES_NAMED:,} more" if places[_PLACES_NAMED:] else ""
        named = ", ".join(places[:_PLACES_NAMED]) + more
        message = f"A key, token or password seems to be in {named}. {secrets.ADVICE}"
        envelope.setdefault("warnings", []).append(warning(secrets.WARNING_CODE, message))


def _texts(value: object, place: str) -> Iterator[tuple[str, str]]:
    """Each string within the value, after its place: `beliefs[2].claim`."""
    if isinstance(value, str):
        yield place.removeprefix(".") or "the input", value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, f"{place}.{camel_case(str(name))}")
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            yield from _texts(item, f"{place}[{at}]")
