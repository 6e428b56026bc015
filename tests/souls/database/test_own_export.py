import json
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import rule

import ghostpaw_souls
from ghostpaw_souls import ConstraintError, doctor, export, read, write
from tests.souls.changes import test_any_history
from tests.souls.exports import assert_survives_export, import_text, prompts, records
from tests.support import ROOT, exported

NOW = datetime(2026, 12, 12, tzinfo=UTC)
PROMPT = (
    "# Reviewer\n\n*Reviews code*\n\nI learn why a change exists.\n\n## Traits\n\n"
    "- Every change needs a test.\n- Leave style to the linter."
)


@pytest.fixture
def first_format(tmp_path):
    path = shutil.copy(ROOT / "tests/fixtures/souls-v1.db", tmp_path / "v1.db")
    with closing(ghostpaw_souls.connect(path)) as connection:
        yield connection


def test_a_file_of_the_first_format_opens_whole(first_format):
    db = first_format
    assert doctor(db).healthy
    assert doctor(db).records == {
        "choice": 0,
        "verdict": 0,
        "soul": 2,
        "trait": 6,
        "shard": 3,
        "shard_soul": 4,
        "shard_tag": 3,
        "citation": 5,
        "level": 2,
        "level_trait": 7,
        "version": 9,
        "version_trait": 39,
    }
    assert read.render_soul(db, "Reviewer") == PROMPT
    assert read.get_soul(db, "书记").retired_at == datetime(2026, 12, 10, 9, tzinfo=UTC)
    statuses = {trait.id: trait.status for trait in read.list_traits(db, 1, status=None)}
    assert statuses == {
        1: "promoted",
        2: "consolidated",
        3: "consolidated",
        4: "active",
        5: "reverted",
        6: "active",
    }
    shards = read.list_shards(db, include_spent=True, now=NOW)
    assert [(s.id, s.status, s.soul_ids, s.tags, s.stance, s.cited_by) for s in shards] == [
        (2, "faded", (1,), ("outage", "tests"), None, (2, 3, 6)),
        (1, "pending", (1, 2), ("tests",), "contradicts", (2, 6)),
    ]
    history = read.get_level_history(db, 1, include_reverted=True)
    assert [(level.level, level.reverted) for level in history] == [(2, False), (3, True)]
    assert [version.number for version in read.list_versions(db, 1) if version.forced] == [8]
    assert write.reveal_shards(db, [3]).shard.content == "Held back until the release."
    assert write.drop_shard(db, content="New.", source="ci", soul_ids=[1]).shard.id == 5
    assert write.revert_level_up(db, 1).essence == "I look for the purpose first."


def test_an_import_makes_the_vectors_that_themes_need(db, first_format):
    import_text(db, exported(export, first_format))
    assert doctor(db).missing_vectors == doctor(db, rebuild=True).missing_vectors == 0
    changes = db.total_changes
    assert read.format_evidence(db, "reviewer", now=NOW).shard_count == 1
    assert db.total_changes == changes


def test_among_other_souls_an_export_gets_new_ids_and_keeps_its_history(db, first_format):
    write.create_soul(db, name="Poet", essence="E.", traits=[{"principle": "P", "provenance": "S"}])
    text = exported(export, first_format)
    import_text(db, text)
    assert not import_text(db, text).added
    assert list(prompts(db).values())[1:] == list(prompts(first_format).values())
    assert write.revert_level_up(db, "Reviewer").id == 2
    assert doctor(db).healthy


def test_of_two_souls_with_one_name_the_later_is_numbered(db, first_format):
    write.create_soul(db, name="REVIEWER", essence="E.", now=NOW)
    report = import_text(db, exported(export, first_format))
    assert [soul.name for soul in read.list_souls(db)] == ["REVIEWER (2)", "Reviewer"]
    assert [each.code for each in report.warnings] == ["clash"]
    assert doctor(db).healthy


@pytest.mark.parametrize(
    ("kind", "record_id", "edit", "cause"),
    [
        ("soul", 1, {"essence": "Edited."}, "differs from its latest version"),
        ("soul", 1, {"traitLimit": 1}, "more active traits"),
        ("trait", 4, {"principle": "Edited."}, "traits that differ"),
        ("level", 1, {"previousId": 2}, "out of place"),
        ("version", 1, {"number": 20}, "lacks some of its versions"),
        ("version", 2, {"levelId": 1}, "of another soul"),
    ],
)
def test_an_edited_export_cannot_break_the_rules(db, first_format, kind, record_id, edit, cause):
    lines = list(map(json.loads, exported(export, first_format).splitlines()))
    next(line for line in lines if (line.get("type"), line.get("id")) == (kind, record_id)).update(
        edit
    )
    with pytest.raises(ConstraintError, match=cause):
        import_text(db, "\n".join(map(json.dumps, lines)))
    assert records(db) == []


class ExportedHistory(test_any_history.History):
    @rule(
        text=st.sampled_from(["Text\u2028咖啡", 'a\r\n"b"']),
        sealed=st.booleans(),
        retire=st.booleans(),
    )
    def observe_with_another_soul(self, text, sealed, retire):
        with test_any_history.refusable:
            other = write.create_soul(self.db, name=text, essence=text)
            stance = {"stance": "supports", "trait_id": 1, "sealed": sealed, "tags": [text]}
            write.drop_shard(self.db, content=text, source=text, soul_ids=[1, other.id], **stance)
            if retire:
                write.retire_soul(self.db, other.id)

    def teardown(self):
        assert_survives_export(self.db)
        super().teardown()


TestExportedHistory = ExportedHistory.TestCase
TestExportedHistory.settings = settings(max_examples=25, stateful_step_count=25)
