import gzip
import io

from ghostpaw_questlog import doctor, import_file, read, sync
from ghostpaw_questlog.tools import get_questlog_tool_by_name


def sync_all(*copies):
    """Until every copy has heard of the others' reactions too."""
    for _ in range(3):
        for db in copies:
            assert [report.problem for report in sync(db) if report.problem] == []
    assert all(doctor(db).healthy for db in copies)


def published(tmp_path, place):
    texts = []
    for path in (tmp_path / "places" / place).rglob("*"):
        if path.is_file():
            data = path.read_bytes()
            if data.startswith(b"\x1f\x8b"):
                data = gzip.decompress(data)
            texts.append(data.decode())
    return "\n".join(texts).lower()


def stored_bytes(tmp_path, name):
    """The file, its log and the hooks' journal."""
    paths = [tmp_path / f"{name}.db{suffix}" for suffix in ("", "-wal", "-hooks")]
    return b"".join(path.read_bytes() for path in paths if path.exists()).lower()


def titles(db, scope="all"):
    """Of all the records that aren't hidden."""
    changes = read.list_changes(db, scope=scope)
    return sorted(change.record.title for change in changes if not change.record.deleted_at)


def quest_named(db, title):
    [hit] = read.search_questlog(db, title, kinds=["quest"], include_deleted=True, scope="all")
    return read.get_quest_detail(db, hit.id, include_deleted=True)


def call(db, tool, /, **fields):
    envelope = get_questlog_tool_by_name(tool).handler(db, fields)
    assert envelope["ok"], envelope
    return envelope


def import_text(db, text, **options):
    return import_file(db, io.BytesIO(text.encode()), **options)
