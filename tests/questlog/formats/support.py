import io

from ghostpaw_questlog import export, import_file, read
from tests.questlog.support import NOW
from tests.support import ROOT, exported

FIXTURES = ROOT / "tests" / "fixtures"


def sample(name):
    return (FIXTURES / "questlog" / name).read_text("utf-8")


def load(db, text, **options):
    return import_file(db, io.BytesIO(text.encode()), **{"now": NOW, **options})


def quests(db):
    """Every quest in detail, by title."""
    listed = sorted([*read.list_active_quests(db), *read.list_resolved_quests(db)], key=_id)
    return {quest.title: read.get_quest_detail(db, quest.id, now=NOW) for quest in listed}


def records(db):
    """The lines of an export, without its header."""
    return exported(export, db).splitlines()[1:]


def lines(remarks):
    return [remark.line for remark in remarks]


def _id(quest):
    return quest.id
