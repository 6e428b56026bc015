import io
from contextlib import closing

import ghostpaw_souls
from ghostpaw_souls import read
from tests.support import exported


def texts(db, soul=1):
    found = read.get_soul(db, soul)
    principles = [trait.principle for trait in read.list_traits(db, soul)]
    return found.name, found.description, found.essence, principles


def records(db):
    return exported(ghostpaw_souls.export, db).splitlines()[1:]


def prompts(db):
    """Every version of every soul."""
    return {
        (soul.id, number): read.render_soul(db, soul.id, version=number, include_provenance=True)
        for soul in [*read.list_souls(db), *read.list_dormant_souls(db)]
        for number in range(1, soul.version + 1)
    }


def import_text(db, text, **options):
    return ghostpaw_souls.import_file(db, io.BytesIO(text.encode()), **options)


def assert_survives_export(db):
    assert ghostpaw_souls.doctor(db).integrity == "ok"
    text = exported(ghostpaw_souls.export, db)
    with closing(ghostpaw_souls.connect(":memory:")) as copy:
        import_text(copy, text)
        assert (records(copy), prompts(copy)) == (records(db), prompts(db))
        for query in ("text", read.get_soul(db, 1).name):
            assert read.search_souls(copy, query) == read.search_souls(db, query)
        assert read.search_souls(copy, read.get_soul(db, 1).name)
        assert not import_text(copy, text).added
