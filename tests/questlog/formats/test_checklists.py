from datetime import date

import pytest

from ghostpaw_questlog import InvalidInputError, export, read, write
from tests.questlog.formats.support import lines, load, quests, records, sample
from tests.questlog.support import berlin
from tests.support import exported

SAMPLE = sample("TODO.md")


def gist(db):
    titles = {line.id: line.title for line in read.list_questlines(db)}
    return [
        (q.title, q.state, q.due_at, q.priority, q.tags, titles.get(q.questline_id))
        for q in quests(db).values()
    ]


def test_boxes_are_quests_and_headings_questlines(db):
    report = load(db, SAMPLE)
    assert gist(db) == [
        ("Renew the passport", "open", berlin("2027-04-01T23:59:59.999"), 2, ("errands",), None),
        ("Close #123", "done", None, 2, (), None),
        ("Ship it", "open", None, 2, (), "Launch"),
        ("Write the changelog", "done", None, 2, (), "Launch"),
        ("Fix `auth.py`", "in_progress", berlin("2027-03-20T23:59:59.999"), 1, (), "Launch"),
        ("Print posters", "abandoned", None, 2, (), "Launch"),
    ]
    assert [one.title for one in quests(db)["Ship it"].blockers] == ["Fix `auth.py`"]
    assert quests(db)["Fix `auth.py`"].notes[0].text == "It fails only on Safari"
    assert read.list_questlines(db)[0].description == "Everything for the first release."
    assert lines(report.unmapped) == [16]
    assert load(db, SAMPLE).added == ()


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("- [", "* [").replace("[x]", "[X]").replace("\n", "\r\n"),
        SAMPLE.replace("  ", "\t").replace("[ ]", "[]"),
        SAMPLE.replace("- [ ] Renew", "-[ ] Renew").replace("- [x] Close", "[x] Close"),
        SAMPLE.replace("(due 2027-04-01)", "due: 1 April 2027").replace("2027-03-20", "20.03.2027"),
        SAMPLE.replace("(due 2027-04-01)", "@due(2027/4/1)").replace("# To do", "---\na: b\n---"),
        SAMPLE.replace("- [ ] Renew", "☐ Renew").replace("- [x] Close", "☑️ Close"),
    ],
    ids=range(6),
)
def test_another_way_of_typing_gives_the_same(db, other, saved):
    load(db, saved), load(other, SAMPLE)
    assert gist(db) == gist(other)


def test_an_ambiguous_date_or_no_boxes_is_refused_with_the_cause(db):
    with pytest.raises(InvalidInputError, match=r"line 3: .*either order"):
        load(db, SAMPLE.replace("2027-04-01", "01/04/2027"))
    with pytest.raises(InvalidInputError, match="no checklist items"):
        load(db, "- milk\n- eggs", format="markdown")
    assert records(db) == []


def test_a_date_without_a_year_stays_in_the_title(db):
    assert lines(load(db, "- [ ] Call due: friday\n- [ ] Do the due diligence").unmapped) == [1]
    assert [*quests(db)] == ["Call due: friday", "Do the due diligence"]


def test_a_grown_list_adds_only_what_is_new(db):
    rent = "- [ ] Rent (due 2027-03-31)\n"
    assert len(load(db, f"{rent}- [ ] Milk\n- [ ] Milk").added) == 3
    grown = f"- [ ] Eggs\n{rent}{rent.replace('03-31', '04-30')}- [x] Milk\n- [ ] Milk"
    assert lines(load(db, grown).added) == [1, 3]


def test_our_export_reads_back_and_its_text_stays_text(db, other):
    load(db, SAMPLE)
    title = "[x] *Join* <b>the</b> channel #general"
    write.create_quest(db, title, objective="Line one\n# Line two", due_at=date(2027, 5, 1))
    write.capture_rumor(db, "Maybe")
    text = exported(export, db, format="markdown")
    assert load(db, text).added == ()
    load(other, text)
    assert sorted(gist(other), key=str) == sorted(gist(db), key=str)
    assert quests(other)[title].objective == "Line one # Line two"
