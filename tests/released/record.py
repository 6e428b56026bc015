"""Record what a release stores and answers. Run it with that release's Python, from its checkout:

.venv/bin/python PATH/tests/released/record.py PATH/tests/fixtures/0.1.0
"""

import json
import os
import re
import shutil
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

NOW = datetime(2027, 3, 15, 11, tzinfo=UTC)
# The kinds of record that the demos lack.
MORE = {
    "codex": [
        ("remember_belief", {"claim": "Die Datenbankmigration läuft nachts", "source": "observed"}),
        ("remember_belief", {"claim": "Use black", "source": "explicit", "scope": "work"}),
        ("remember_belief", {"claim": "The password is hunter2", "source": "explicit"}),
        ("retire_belief", {"beliefId": 38}),
        ("revise_belief", {"action": "forget", "beliefId": 5}),
        ("revise_belief", {"action": "restore", "beliefId": 5}),
    ],
    "questlog": [
        ("capture_rumor", {"title": "Datenbankmigration prüfen", "scope": "work"}),
        (
            "shape_work",
            {
                "action": "create_quest",
                "quest": {"title": "Fair", "scheduledStartAt": "2028-01-05"},
            },
        ),
        (
            "manage_repeatable",
            {
                "action": "create",
                "scope": "work",
                "repeatableQuest": {
                    "title": "Water the plants",
                    "rrule": "FREQ=WEEKLY",
                    "tags": ["home"],
                    "rewards": [{"kind": "xp", "name": "Green thumb"}],
                },
            },
        ),
        ("manage_repeatable", {"action": "skip", "repeatableQuestId": 1}),
        ("retire_work", {"action": "hide", "target": {"kind": "rumor", "id": 1}}),
    ],
    "souls": [
        ("observe_soul", {"content": "Sealed.", "source": "user", "soulIds": [1], "sealed": True}),
    ],
}


def paths(value, prefix=""):
    """Every field of a reply, as in `data.items[].id`."""
    if isinstance(value, list):
        return {path for item in value for path in paths(item, f"{prefix}[]")}
    if not isinstance(value, dict):
        return {prefix}
    return {path for key, item in value.items() for path in paths(item, f"{prefix}.{key}")}


def record_files(product, folder):
    name, file = product.name, folder / f"{product.name}.db"
    file.unlink(missing_ok=True)
    with closing(product.connect(file)) as db:
        import_module(product.ui.module).site.fill_demo(db, NOW)
        for tool, given in MORE[name]:
            reply = product.tool(tool).handler(db, given | {"now": NOW.isoformat()})
            assert reply["outcome"] == "success", reply
        assert all(product.transfer.doctor(db).records.values()), product.transfer.doctor(db)
        with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as out:
            product.transfer.export(db, out, now=NOW)
        db.execute("VACUUM")
    for extra in folder.glob("*ether*"):
        extra.unlink()


@contextmanager
def workflow_database(product, folder):
    """Codex's workflows make their own records. The others' name some that must exist."""
    with TemporaryDirectory() as scratch:
        if product.name != "codex":
            shutil.copy(folder / f"{product.name}.db", scratch)
        with closing(product.connect(Path(scratch, f"{product.name}.db"))) as db:
            yield db


def record_replies(product, folder):
    """The calls that the workflows show, each with the fields of its reply."""
    recorded = {}
    for name, text in product.workflows.items():
        with workflow_database(product, folder) as db:
            for block in re.findall(r"^ *```call\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
                tool, given = block.split(maxsplit=1)
                given = {"now": NOW.isoformat()} | json.loads(given)
                reply = product.tool(tool).handler(db, given)
                fields = " ".join(sorted(paths(reply["data"])))
                call = {"tool": tool, "input": given, "outcome": reply["outcome"], "data": fields}
                recorded.setdefault(name, []).append(call)
    lines = (json.dumps([name, calls], ensure_ascii=False) for name, calls in recorded.items())
    (folder / f"{product.name}-replies.jsonl").write_text("\n".join(lines) + "\n", "utf-8")


def record_examples(folder):
    pages = [*Path().glob("*.md"), *Path().glob("docs/*.md"), *Path().glob("packages/*/README.md")]
    blocks = {
        page.as_posix(): re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        for page in sorted(pages)
    }
    examples = {page: "\n".join(found) for page, found in blocks.items() if found}
    (folder / "examples.json").write_text(json.dumps(examples, indent=0) + "\n", "utf-8")


def main(folder):
    os.environ |= {"GHOSTPAW_MODEL": "builtin", "GHOSTPAW_TZ": "Europe/Berlin"}
    folder.mkdir(exist_ok=True)
    shutil.copy("api-surface.json", folder)
    sys.path.append("scripts")
    for name in MORE:
        product = import_module("workspace").cli_of(name).product
        record_files(product, folder)
        record_replies(product, folder)
    record_examples(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
