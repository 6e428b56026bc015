"""Record what release 0.2.0 stores and answers. From that release's checkout, with its Python:

PYTHONPATH=THIS_CHECKOUT .venv/bin/python -P -m tests.released.record

The uids are random, so each run gives other files.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import chdir, closing, contextmanager
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.released import stories
from tests.released.support import (
    LATEST,
    NOW,
    RECORDED_IN,
    RELEASE,
    UPGRADED,
    ZONE,
    call_tool,
    field_paths,
    package_of,
    read_json_lines,
    released_file,
    workflow_database,
)
from tests.support import PRODUCTS, exported, shown_calls

PLACES = RECORDED_IN / "places"


class Copy:
    """One person's file on one machine, with a clone of the shop's repository."""

    clock = NOW - timedelta(days=2)

    def __init__(self, product, machine, author):
        self.product = product
        self.machine = machine
        self.author = author
        self.package = package_of(product)
        self.shop = RECORDED_IN / machine / "shop"
        self.db = self.package.connect(RECORDED_IN / machine / f"{product}.db")

    @contextmanager
    def take_turn(self, zone=ZONE):
        """Yields the time, which is a minute later for each act."""
        Copy.clock += timedelta(minutes=1)
        settings = {"GHOSTPAW_AUTHOR": self.author, "GHOSTPAW_TZ": zone}
        with (
            patch.dict(os.environ, settings),
            patch("platform.node", return_value=self.machine),
            chdir(self.shop),
        ):
            yield Copy.clock

    def call(self, tool, zone=ZONE, **given):
        with self.take_turn(zone) as now:
            reply = call_tool(self.product, self.db, tool, {"now": now.isoformat()} | given)
        assert reply["outcome"] == "success", reply
        return reply["data"]

    def import_text(self, name, text):
        (self.shop / name).write_text(text, "utf-8")
        with self.take_turn() as now:
            assert self.package.import_file(self.db, name, now=now).added

    def join(self, name, **holds):
        with self.take_turn() as now:
            self.package.add_place(self.db, name, str(PLACES / name), now=now, **holds)

    def join_team(self):
        if self.product == "souls":
            self.join("team", souls=["Shopkeeper"])
        else:
            self.join("team", scope=".")

    def sync(self):
        with self.take_turn() as now:
            for report in self.package.sync(self.db, now=now):
                assert not report.problem, report
                assert not report.skipped, report

    def rename_project(self):
        with self.take_turn() as now:
            self.package.rename_project(self.db, ".", "store", now=now)

    def find_id(self, kind, **values):
        """The id here of the one record that has these values."""
        lines = exported(self.package.export, self.db).splitlines()
        wanted = {"type": kind, **values}.items()
        [record] = [each for each in map(json.loads, lines) if wanted <= each.items()]
        return record["id"]

    def save(self, folder):
        """Close the file, and keep it with its export."""
        export = exported(self.package.export, self.db, now=NOW)
        (folder / f"{self.product}.jsonl").write_text(export, "utf-8")
        self.db.execute("VACUUM")
        self.db.close()
        shutil.copy(RECORDED_IN / self.machine / f"{self.product}.db", folder)


def clone_shop(machine):
    shop = RECORDED_IN / machine / "shop"
    shop.mkdir(parents=True)
    (shop / "cart.py").write_text("TAX = 0.19\n", "utf-8")
    for command in ("init --quiet", "remote add origin https://git.example.org/acme/shop.git"):
        subprocess.run(["git", *command.split()], cwd=shop, check=True)


def sync_all(*copies):
    """Twice, so that each has heard from each."""
    for copy in (*copies, *copies):
        copy.sync()


def record_shared_file(product):
    """Ada's laptop shares everything with her desktop, and the shop with Bo."""
    story = stories.STORIES[product]
    laptop = Copy(product, "laptop", "ada@laptop")
    desktop = Copy(product, "desktop", "ada@desktop")
    teammate = Copy(product, "tower", "bo@tower")
    import_module(f"ghostpaw_{product}._web").site.fill_demo(laptop.db, Copy.clock)
    story.begin(laptop)
    laptop.rename_project()
    laptop.join("all", all=True)
    desktop.join("all", all=True)
    laptop.join_team()
    teammate.join_team()
    sync_all(laptop, desktop, teammate)
    story.clash(laptop, teammate)
    story.add_elsewhere(desktop)
    sync_all(teammate, desktop, laptop)
    check_tables_have_rows(product, laptop.db)
    laptop.save(LATEST)
    desktop.db.close()
    teammate.db.close()


def check_tables_have_rows(product, db):
    assert all(package_of(product).doctor(db).records.values())
    tables = ["edits", "rivals", "projects", "project_marks", "places", "copies"]
    if product == "questlog":  # It erases nothing, and alone has texts that can be overwritten.
        tables.append("lost")
    else:
        tables.append("erased")
    for table in tables:
        assert db.execute(f"SELECT 1 FROM ghostpaw_{table}").fetchone(), (product, table)


def record_upgraded_file(product):
    released_file(product, RECORDED_IN / "old")
    copy = Copy(product, "old", "ada@old")
    stories.STORIES[product].continue_old_file(copy)
    stories.STORIES[product].begin(copy)
    copy.save(UPGRADED)


def inspections(record):
    """The calls that show an exported record."""
    kind = record["type"]
    if kind == "belief":
        yield "inspect_codex_item", {"beliefId": record["id"]}
        yield "review_codex", {"view": "log", "beliefId": record["id"]}
    elif kind in ("quest", "questline", "repeatable_quest", "rumor"):
        target = {"kind": kind, "id": record["id"]}
        options = {"detailLevel": "full", "includeDeleted": True}
        yield "inspect_questlog_item", {"target": target, **options}
    elif kind == "soul":
        options = {"includeProvenance": True, "includeEvidence": True}
        yield "inspect_souls_item", {"soulId": record["id"], **options}
        yield "review_souls", {"view": "history", "soulId": record["id"], "limit": 100}
    elif kind == "version":
        yield "inspect_souls_item", {"soulId": record["soulId"], "version": record["number"]}
    elif kind == "shard":
        yield "search_souls", {"shardIds": [record["id"]]}


def record_answers(product, folder):
    answers = []
    with TemporaryDirectory() as scratch, chdir(scratch):
        file = released_file(product, Path(scratch), folder)
        with closing(package_of(product).connect(file)) as db:
            for record in read_json_lines(folder / f"{product}.jsonl")[1:]:
                for tool, given in inspections(record):
                    reply = call_tool(product, db, tool, given)
                    assert reply["ok"], reply
                    answers.append({"tool": tool, "input": given, "data": reply["data"]})
    write_json_lines(folder / f"{product}-answers.jsonl", answers)


def record_replies(product):
    """The calls that the workflows show, each with the fields of its reply."""
    workflows = []
    for name, text in import_module(f"ghostpaw_{product}._product").PRODUCT.workflows.items():
        calls = []
        with workflow_database(product) as db:
            for tool, given in shown_calls(text):
                reply = call_tool(product, db, tool, given)
                fields = " ".join(sorted(field_paths(reply["data"])))
                call = {"tool": tool, "input": given, "outcome": reply["outcome"], "data": fields}
                calls.append(call)
        if calls:
            workflows.append([name, calls])
    write_json_lines(LATEST / f"{product}-replies.jsonl", workflows)


def record_examples():
    pages = [*Path().glob("*.md"), *Path().glob("docs/*.md"), *Path().glob("packages/*/README.md")]
    examples = {}
    for page in sorted(pages):
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        if blocks:
            examples[page.as_posix()] = "\n".join(blocks)
    (LATEST / "examples.json").write_text(json.dumps(examples, indent=0) + "\n", "utf-8")


def write_json_lines(file, values):
    lines = [json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in values]
    file.write_text("\n".join(lines) + "\n", "utf-8")


def record_files():
    RECORDED_IN.mkdir()
    try:
        for machine in ("laptop", "desktop", "tower", "old"):
            clone_shop(machine)
        for product in PRODUCTS:
            record_shared_file(product)
            record_upgraded_file(product)
        shutil.copytree(PLACES, LATEST / "places")
    finally:
        shutil.rmtree(RECORDED_IN)


def main():
    for product in PRODUCTS:
        assert package_of(product).__version__ == LATEST.name
    os.environ |= {"GHOSTPAW_MODEL": "builtin", "GHOSTPAW_TZ": ZONE}
    shutil.rmtree(LATEST, ignore_errors=True)
    UPGRADED.mkdir(parents=True)
    shutil.copy("api-surface.json", LATEST)
    record_examples()
    record_files()
    for product in PRODUCTS:
        # The answers for 0.1.0's file are this release's too.
        for folder in (RELEASE, UPGRADED, LATEST):
            record_answers(product, folder)
        with TemporaryDirectory() as scratch, chdir(scratch):
            record_replies(product)


if __name__ == "__main__":
    main()
