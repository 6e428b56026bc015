"""The files that each release wrote, and the ways to question them."""

import json
import shutil
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import ROOT

RELEASE = ROOT / "tests" / "fixtures" / "0.1.0"
LATEST = ROOT / "tests" / "fixtures" / "0.2.0"
# 0.1.0's files, as 0.2.0 migrated them and then wrote to them.
UPGRADED = LATEST / "upgraded"
# Where the files were written. They hold this path, and it is gone when they are read.
RECORDED_IN = Path("/tmp/acme")
NOW = datetime(2027, 3, 18, 11, tzinfo=UTC)
ZONE = "Europe/Berlin"
# Fields that a release exported and that are no longer stored: `(type, field)`, and why.
DROPPED_FIELDS = {("quest", "effortSeconds"): "It repeated the sum of the effort lines."}


def package_of(product):
    return import_module(f"ghostpaw_{product}")


def call_tool(product, db, tool, given):
    """The tool's envelope, at `NOW` unless the input says otherwise."""
    find_tool = getattr(package_of(product).tools, f"get_{product}_tool_by_name")
    return find_tool(tool).handler(db, {"now": NOW.isoformat()} | given)


def released_file(product, folder, release=RELEASE):
    folder.mkdir(exist_ok=True)
    return shutil.copy(release / f"{product}.db", folder)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def read_json_lines(file):
    return json_lines(file.read_text("utf-8"))


def without_dropped_fields(record):
    return {key: record[key] for key in record if (record["type"], key) not in DROPPED_FIELDS}


def field_paths(value, prefix=""):
    """Every field of a reply, as in `.items[].id`."""
    if isinstance(value, list):
        return {path for item in value for path in field_paths(item, f"{prefix}[]")}
    if isinstance(value, dict):
        return {path for key in value for path in field_paths(value[key], f"{prefix}.{key}")}
    return {prefix}


@contextmanager
def workflow_database(product):
    """Codex's workflows make their own records. The others' name some that must exist."""
    with TemporaryDirectory() as scratch:
        if product != "codex":
            released_file(product, Path(scratch))
        with closing(package_of(product).connect(Path(scratch, f"{product}.db"))) as db:
            yield db
