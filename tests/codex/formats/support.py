import io
import json

from ghostpaw_codex import export, import_file, read
from tests.support import ROOT, exported

FIXTURES = ROOT / "tests" / "fixtures"
SAMPLES = FIXTURES / "codex"


def load(db, content, **options):
    """Import text, or any other value as JSON."""
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    return import_file(db, io.BytesIO(text.encode()), **options)


def held(db):
    return read.list_beliefs(db, scope="all")[::-1]


def claims(db):
    return [belief.claim for belief in held(db)]


def records(db):
    """The lines of an export, without its header."""
    return exported(export, db).splitlines()[1:]


def remarks(found):
    return [(remark.line, remark.message) for remark in found]
