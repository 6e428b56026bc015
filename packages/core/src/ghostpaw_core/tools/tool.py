"""A tool: a name, a description, and one function for each of its actions."""

import re
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Literal, TypeVar

from ghostpaw_core import clock, limits, messages, notices
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidInputError, report_bug
from ghostpaw_core.messages import FieldName, Message, for_programs
from ghostpaw_core.storage.failures import is_faulty_statement
from ghostpaw_core.text import camel_case
from ghostpaw_core.tools.envelope import Envelope, Json, add_notices, failure
from ghostpaw_core.tools.fields import Fields, all_names, fields_of, takes_caller
from ghostpaw_core.tools.keys import replace_keys_with_ids
from ghostpaw_core.tools.origins import add_origins
from ghostpaw_core.tools.schema import merge_schemas, object_schema
from ghostpaw_core.tools.secret_check import KEEP_SECRET, keeping_secrets, run_checked
from ghostpaw_core.tools.warnings import warn_of_missing_model

Action = Callable[..., Envelope]
A = TypeVar("A", bound=Action)

# The name of the action in a tool that has no selector.
_ONLY_ACTION = ""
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
    _actions_without_text: set[Action] = field(default_factory=set, init=False, repr=False)

    def action(self, *names: str, stores_text: bool = True) -> Callable[[A], A]:
        """Register `function(db, now, *, fields…)`. Its annotations declare the fields.

        A function that serves several names gets the chosen one if it has a parameter named as the
        selector. One with a `caller` parameter is told who calls. Without `stores_text`, it is
        not asked about a secret in its fields.
        """

        def register(function: A) -> A:
            for name in names or [_ONLY_ACTION]:
                self.actions[name] = function
            if not stores_text:
                self._actions_without_text.add(function)
            return function

        return register

    @property
    def input_schema(self) -> Json:
        schema = merge_schemas([object_schema(self.fields(name)) for name in self.actions])
        if not self.selector:
            return schema
        always_required = schema.get("required", [])
        selector_schema: Json = {"type": "string", "enum": list(self.actions)}
        if description := self._describe_selector(always_required):
            selector_schema["description"] = description
        schema["properties"] = {self.selector: selector_schema} | schema["properties"]
        if not self.default:
            schema["required"] = [self.selector, *always_required]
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
        functions = list(self.actions.values())
        if action is not None:
            functions = [self.actions[action]]
        fields: Fields = {}
        for function in functions:
            fields.update(fields_of(function))
        if self.selector:
            fields.pop(self.selector, None)
        return fields

    def handler(
        self, db: sqlite3.Connection, input: object = None, *, caller: Caller = Caller.COMMAND
    ) -> Envelope:
        """Validate `input`, run the action and return the envelope. Never raises."""

        def run() -> Envelope:
            return self._dispatch(db, input, caller)

        if self.in_parts:
            # `_dispatch` adds the origins, before it cuts the reply.
            return self.run_guarded(run)
        return self.run_guarded(run, db)

    def run_action(
        self,
        action: Action,
        db: sqlite3.Connection,
        now: datetime,
        arguments: Mapping[str, object],
    ) -> Envelope:
        """Run one of the actions with valid arguments. It asks before it stores a secret."""
        if self.side_effects == "none" or action in self._actions_without_text:
            return action(db, now, **arguments)
        return run_checked(db, lambda: action(db, now, **arguments), arguments)

    def run_guarded(
        self, run: Callable[[], Envelope], db: sqlite3.Connection | None = None
    ) -> Envelope:
        """Call `run` and add the common warnings to its envelope, or turn its error into one.

        With `db`, the records' origins are added.
        """
        try:
            with notices.collect_notices() as call_notices:
                envelope = run()
            add_notices(envelope, call_notices)
            if db:
                add_origins(db, envelope, in_detail=self.in_detail)
            if self.embeds:
                warn_of_missing_model(envelope)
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

    def _dispatch(self, db: sqlite3.Connection, tool_input: object, caller: Caller) -> Envelope:
        """Validate the input, and run the action that it picks."""
        # Importing pydantic takes longer than a command that needs no validation runs.
        from ghostpaw_core.tools import parts
        from ghostpaw_core.tools.validation import decode_value, validate_arguments

        if tool_input is None:
            tool_input = {}
        tool_input = decode_value(tool_input)
        if not isinstance(tool_input, Mapping):
            raise limits.invalid_field("The input", "must be a JSON object")
        values = replace_keys_with_ids(db, tool_input)
        now = _parse_now(values.pop("now", None))
        keeps_secret = _parse_keep_secret(decode_value(values.pop(KEEP_SECRET, None)))
        name = self._choose_action(values)
        action = self.actions[name]
        values = self._values_for_action(name, values)

        # Only a tool that replies in parts hands out such a cursor.
        part_cursor = None
        if self.in_parts:
            part_cursor = parts.parse_part_cursor(values.get("cursor"))
        if part_cursor:
            values["cursor"] = part_cursor.action_cursor

        arguments = validate_arguments(action, values)
        if takes_caller(action):
            arguments["caller"] = caller
        with keeping_secrets(keeps_secret):
            envelope = self.run_action(action, db, now, arguments)
        if not self.in_parts:
            return envelope

        # These belong to the record, so they are added before it is cut, and not to each part.
        add_origins(db, envelope, in_detail=self.in_detail)
        if part_cursor:
            return parts.later_part(envelope, part_cursor)
        return parts.first_part(envelope, arguments.get("cursor", 0))

    def _choose_action(self, values: Json) -> str:
        """The name of the action that the input picks. Fields that no action has are refused."""
        known_fields = list(self.fields())
        if self.selector:
            known_fields.insert(0, self.selector)
        for name in values:
            if name not in known_fields:
                raise limits.unknown_name("field", name, known_fields)

        if not self.selector:
            return _ONLY_ACTION
        choice = values.get(self.selector)
        if choice is None:
            choice = self.default
        if choice is None:
            raise ClarificationError(
                f"Which {self.selector}?", missing=[self.selector], options=list(self.actions)
            )
        return limits.choice(choice, self.selector, self.actions)

    def _values_for_action(self, action: str, values: Json) -> Json:
        """The values that the action takes. Another action's field may only be null."""
        own_fields = self.fields(action)
        own_values = {}
        for name, value in values.items():
            if name in own_fields:
                own_values[name] = value
            elif name != self.selector and value is not None:
                raise self._foreign_field_error(name, action)
        if self.selector in fields_of(self.actions[action]):
            own_values[self.selector] = action
        return own_values

    def _foreign_field_error(self, name: str, action: str) -> InvalidInputError:
        message = Message(
            "field_not_applicable",
            "{field} doesn't apply to the {selector} {action}.",
            field=FieldName(name),
            selector=self.selector,
            action=action,
        )
        own_fields = self.fields(action)
        listed_names = [own_name for own_name in own_fields if own_fields[own_name].shape.listed]
        takes = ", ".join(listed_names) or "no fields"
        recovery = messages.join(["Leave it out.", for_programs(f"{action} takes {takes}.")])
        return InvalidInputError(message, recovery=recovery, details={"field": name})

    def _describe_selector(self, always_required: list[str]) -> str:
        """What a flat schema can't say: the default action, and the fields that each requires."""
        actions_by_fields: dict[str, list[str]] = {}
        for action in self.actions:
            fields = self.fields(action)
            required = [
                name for name in fields if fields[name].required and name not in always_required
            ]
            if required:
                actions_by_fields.setdefault(", ".join(required), []).append(action)

        sentences = []
        if self.default:
            sentences.append(f"Default: {self.default}.")
        if actions_by_fields:
            # As in "add(note); change|erase(noteId)".
            signatures = [
                f"{'|'.join(actions)}({names})" for names, actions in actions_by_fields.items()
            ]
            sentences.append(f"Required fields: {'; '.join(signatures)}")
        return " ".join(sentences)


def _parse_keep_secret(value: object) -> bool:
    if value is not None and not isinstance(value, bool):
        raise limits.invalid_field(KEEP_SECRET, "must be true or false")
    return bool(value)


def _parse_now(value: object) -> datetime:
    """Every tool takes an unlisted field `now`, which stands in for the present."""
    if value is None:
        return clock.now()
    return clock.now(clock.start_of(clock.parse(value, "now")))
