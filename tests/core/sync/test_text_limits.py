"""The tools' limits hold for what arrives, but a user's own longer texts reach their copies."""

import io
import json

import pytest

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import atomic, execute, fetch_column
from ghostpaw_core.sync import state_file
from tests.core.sync.support import Copy
from tests.support import exported

# The table, the column and its limit.
TEXTS = {
    "codex": ("codex_beliefs", "claim", 4_000),
    "questlog": ("questlog_quests", "title", 500),
    "souls": ("souls_shards", "content", 4_000),
}


@pytest.fixture(params=TEXTS)
def product(request):
    return request.param


@pytest.fixture
def make_copy(product, tmp_path):
    copies = []

    def make_copy(name):
        copies.append(Copy(product, tmp_path / name / "file.db"))
        return copies[-1]

    yield make_copy
    for copy in copies:
        copy.db.close()


@pytest.fixture
def long_text(product):
    return "x" * (TEXTS[product][2] + 1)


@pytest.fixture
def ann(product, make_copy, long_text):
    """Her file holds a text over its limit, as one adopted from an npm package may."""
    copy = make_copy("ann")
    if product == "codex":
        copy.remember("Short", scope="shop")
    elif product == "questlog":
        copy.create_quest("Short", scope="shop")
    else:
        soul = copy.create_soul(name="Coder", description="Codes", essence="You code.")
        copy.drop_shard(content="Short", source="user", soul_ids=[soul.id], scope="shop")
    table, column, _ = TEXTS[product]
    with atomic(copy.db):
        execute(copy.db, f"UPDATE {table} SET {column} = ?", (long_text,))
    return copy


def texts(product, copy):
    table, column, _ = TEXTS[product]
    return fetch_column(copy.db, f"SELECT {column} FROM {table}")


def import_text(copy, text):
    return copy.import_file(io.BytesIO(text.encode()))


def edit_state_file(folder, edit):
    """Change Ann's file, and give it the digest that goes with that."""
    [file] = folder.rglob("ann*.jsonl")
    header_line, _, body = edit(file.read_text()).partition("\n")
    header = json.loads(header_line) | {"digest": state_file._digest(body.encode())}
    file.write_text(f"{json.dumps(header)}\n{body}")


def test_an_export_imports_whole_unless_its_long_text_was_edited(
    product, ann, make_copy, long_text
):
    text = exported(ann.package.export, ann.db)
    other = make_copy("other")
    with pytest.raises(
        InvalidInputError, match=r"line \d+: \w+ has [\d,]+ characters; the limit is"
    ):
        import_text(other, text.replace(long_text, long_text + "y"))
    import_text(other, text)
    assert texts(product, other) == [long_text]


def test_an_export_of_format_2_imports_whole(product, ann, make_copy, long_text):
    header_line, _, body = exported(ann.package.export, ann.db).partition("\n")
    header = json.loads(header_line) | {"version": 2}
    del header["longTexts"]
    header.pop("projects", None)
    other = make_copy("other")
    import_text(other, f"{json.dumps(header)}\n{body}")
    assert texts(product, other) == [long_text]


@pytest.mark.parametrize("is_edited", [False, True])
def test_an_all_place_takes_it_unless_edited(
    product, ann, make_copy, long_text, tmp_path, is_edited
):
    laptop = make_copy("laptop")
    ann.add_place("mine", str(tmp_path / "mine"), all=True, author="ann")
    laptop.add_place("mine", str(tmp_path / "mine"), all=True, author="laptop")
    ann.sync()
    if is_edited:
        edit_state_file(tmp_path / "mine", lambda text: text.replace(long_text, long_text + "y"))
    [report] = laptop.package.sync(laptop.db)
    assert bool(report.skipped) == is_edited
    assert (long_text in "".join(texts(product, laptop))) != is_edited


@pytest.mark.parametrize("version", [2, 3])
def test_a_team_cannot_vouch_for_a_long_text(product, ann, make_copy, tmp_path, version):
    bob = make_copy("bob")
    holds = {"scope": "shop"}
    if product == "souls":
        holds["souls"] = ["Coder"]
    ann.add_place("team", str(tmp_path / "team"), author="ann", **holds)
    bob.add_place("team", str(tmp_path / "team"), author="bob", **holds)
    ann.sync()
    digests = json.loads(exported(ann.package.export, ann.db).partition("\n")[0])["longTexts"]
    forged = f'"version":{version},"longTexts":{json.dumps(digests)}'
    edit_state_file(tmp_path / "team", lambda text: text.replace('"version":3', forged, 1))

    [report] = bob.package.sync(bob.db)
    [problem] = report.skipped.values()
    assert "the limit is" in problem
    assert texts(product, bob) == []


@pytest.mark.parametrize("product", ["souls"])
def test_a_teammates_new_version_may_repeat_a_long_text_that_is_held(make_copy, tmp_path):
    ann, bob = make_copy("ann"), make_copy("bob")
    soul = ann.create_soul(name="Coder", description="Codes", essence="You code.")
    ann.add_trait(soul.id, principle="Short", provenance="Seen")
    with atomic(ann.db):
        for table in ("souls_traits", "souls_version_traits"):
            execute(ann.db, f"UPDATE {table} SET principle = ?", ("x" * 5_000,))
    import_text(bob, exported(ann.package.export, ann.db))
    for name, copy in {"ann": ann, "bob": bob}.items():
        copy.add_place("team", str(tmp_path / "team"), scope="shop", souls=["Coder"], author=name)
    ann.add_trait(soul.id, principle="Test first", provenance="Seen")
    ann.sync()
    bob.sync()
    assert sorted(len(trait.principle) for trait in bob.list_traits(soul.id)) == [10, 5_000]
