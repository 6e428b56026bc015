"""Whatever a tool is sent, it answers with an envelope, and a call that fails changes nothing."""

import io
import json
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from random import Random

import jsonschema
import pytest

from ghostpaw_core.caller import Caller
from ghostpaw_core.tools.envelope import dumps
from tests.reliability.inputs import broken, plausible
from tests.reliability.support import SCALE, SUBJECTS
from tests.support import exported

NOW = datetime(2027, 3, 24, 9, tzinfo=UTC)
ROUNDS = 14
CODES = {
    "invalid_input",
    "not_found",
    "invalid_state",
    "conflict",
    "constraint_violation",
    "unsupported_target",
}


@pytest.mark.parametrize("seed", range(SCALE))
def test_every_action_of_every_tool(subject, seed):
    random, product = Random(seed), subject.product
    actions = [(tool, action) for tool in product.tools for action in tool.actions]
    succeeded = set()
    with closing(subject.connect()) as db:
        import_module(product.ui.module).site.fill_demo(db, NOW)
        records = subject.contents(db)
        for _ in range(ROUNDS):
            for tool, action in random.sample(actions, len(actions)):
                given = plausible(random, tool, action, NOW)
                for each in (broken(random, given), given):
                    changes = db.total_changes
                    reply = tool.handler(db, each)
                    context = f"{tool.name} {each!a:.1500} -> {reply!a:.1500}"
                    check_shape(product, reply, context)
                    before = records
                    records = before if db.total_changes == changes else subject.contents(db)
                    if reply["outcome"] != "success" or tool.side_effects == "none":
                        assert records == before, context
                    succeeded |= {(tool, action)} if reply["ok"] else set()
        assert product.transfer.doctor(db).healthy
        assert product.brief(db, 4000, Caller.COMMAND)
        check_export_comes_back(subject, db)
    # Otherwise the inputs would only be testing the validation.
    assert len(succeeded) > 0.7 * len(actions)


def check_shape(product, reply, context):
    outcome = reply["outcome"]
    assert reply["ok"] == (outcome in ("success", "no_op")), context
    assert reply["summary"] and "\n" not in reply["summary"], context
    assert isinstance(reply["data"], dict), context
    assert all(set(entity) == {"kind", "id"} for entity in reply["entities"]), context
    assert ("clarification" in reply) == (outcome == "needs_clarification"), context
    assert outcome != "error" or reply["error"]["code"] in CODES, context
    assert len(dumps(reply).encode()) <= 40_000, context
    assert json.loads(json.dumps(reply, allow_nan=False), object_hook=without_nulls) == reply
    for step in reply.get("next", ()):
        if "suggestedInput" in step:
            check_suggestion(product.tool(step["tool"]), step["suggestedInput"], context)


def without_nulls(record):
    return {key: value for key, value in record.items() if value is not None}


def check_suggestion(tool, suggested, context):
    errors = jsonschema.Draft202012Validator(tool.input_schema).iter_errors(suggested)
    assert not [error.message for error in errors], context


def check_export_comes_back(subject, db):
    transfer = subject.product.transfer
    file = io.BytesIO(exported(transfer.export, db).encode())
    with closing(subject.connect(":memory:")) as empty:
        transfer.import_file(empty, file)
        assert subject.contents(empty) == subject.contents(db)


def test_a_refusal_by_the_library_names_the_fields_as_they_were_sent():
    questlog = SUBJECTS["questlog"]
    quest = {"title": "Late", "notBeforeAt": "2027-03-02", "dueAt": "2027-03-01"}
    with closing(questlog.connect()) as db:
        reply = questlog.product.tool("shape_work").handler(
            db, {"action": "create_quest", "quest": quest}
        )
    assert reply["summary"] == "dueAt must not come before notBeforeAt."
    assert reply["error"]["details"] == {"field": "dueAt"}
