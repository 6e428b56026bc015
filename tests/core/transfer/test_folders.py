"""Importing folders and several files, in every product."""

import json
from contextlib import closing

import pytest

import ghostpaw_codex
import ghostpaw_questlog
import ghostpaw_souls
from ghostpaw_core.cli.import_reply import import_envelope
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from tests.support import exported

TEXTS = {
    ghostpaw_codex: "- The service {} runs on its own port.\n",
    ghostpaw_questlog: "- [ ] Ship {}\n",
    ghostpaw_souls: "# Helper\n\nYou look after {}.\n",
}


class Importer:
    def __init__(self, product, db, folder):
        self.product, self.db, self.folder = product, db, folder

    def save(self, name, subject="billing"):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(TEXTS[self.product].format(subject))
        return file

    def run(self, *files, **options):
        return self.product.import_files(self.db, files or [self.folder], **options)

    def records(self):
        return exported(self.product.export, self.db).splitlines()[1:]


@pytest.fixture(params=TEXTS, ids=lambda product: product.__name__)
def importer(request, tmp_path):
    with closing(request.param.connect()) as db:
        yield Importer(request.param, db, tmp_path / "notes")


def test_a_folder_gives_only_its_own_readable_files(importer):
    folder = importer.folder
    wanted = [importer.save("a.md"), importer.save("deep/b.md", "search")]
    for name in (".git/x.md", "node_modules/x.md", "clone/x.md", "clone/.git", "code.py"):
        importer.save(name, "nothing")
    outside = importer.save("../outside/x.md", "nothing")
    (folder / "link.md").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    (folder / "empty.md").touch()
    (folder / "package.json").write_text('{"name": "x", "version": "1", "description": "A shop"}')
    (folder / "tsconfig.json").write_text("{ // strict\n}")
    (folder / "all.jsonl").write_text(exported(importer.product.export, importer.db))

    report = importer.run(folder, wanted[0])
    assert list(report.by_file) == [str(file) for file in wanted]
    assert (len(report.added), len(report.passed_over)) == (2, 10)
    assert "nothing" not in "".join(importer.records())
    envelope = import_envelope(report)
    assert "from 2 files (markdown)" in envelope["summary"]
    assert len(json.dumps(envelope["data"]["passedOver"])) < 2000
    assert importer.run().added == ()


def test_a_dry_run_reports_what_the_import_does(importer):
    for name, subject in (("a.md", "billing"), ("b.md", "billing"), ("c.md", "search")):
        importer.save(name, subject)
    trial = importer.run(dry_run=True)
    assert importer.records() == []
    real = importer.run()
    assert (len(trial.added), len(trial.skipped)) == (len(real.added), len(real.skipped)) == (2, 1)


def test_a_bad_file_leaves_nothing_behind(importer):
    good = importer.save("a.md")
    with pytest.raises(InvalidInputError, match=r"missing\.md"):
        importer.run(good, importer.folder / "missing.md")
    importer.save("b.md", "search with ghp_" + "a1B2c3D4e5F6" * 3)
    with pytest.raises(ClarificationError, match=r"notes/b.md, line"):
        importer.run(keep_secret=False)
    (importer.folder / "b.md").write_bytes(b"- [ ] Caf\xe9\n")
    with pytest.raises(InvalidInputError, match=r"notes/b.md, line 1: This is not UTF-8"):
        importer.run()
    assert importer.records() == []


def test_a_folder_without_a_readable_file_is_an_error(importer):
    importer.save("code.py")
    with pytest.raises(InvalidInputError, match="no file to import"):
        importer.run()
