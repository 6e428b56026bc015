from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostpaw_questlog import InvalidInputError, connect, doctor, export, read, write
from ghostpaw_questlog._brief import render_brief
from tests.questlog.formats.support import lines, load, quests, records, sample
from tests.questlog.support import NOW, berlin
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


EMOJI = """\
- [ ] Draft #work 🆔 a1 🔺 ➕ 2027-01-02 🛫 2031-01-10 ^x1
- [-] Ask 🆔 b2 ❌ 2027-02-03
- [ ] Send ⛔ a1,b2 🏁 keep 📅 2031-01-20
- [x] Bins 🔁 every week 📅 2027-03-09 ✅ 2027-03-10
- [ ] Bins 🔁 every week 🛫 2027-03-14 📅 2027-03-16
- [ ] Water 🔁 every 3 days when done
"""
DATAVIEW = """\
- [ ] Draft #work  [id:: a1]  [priority:: highest]  [created:: 2027-01-02], (start:: 2031-01-10)
- [-] Ask [id:: b2] [cancelled:: 2027-02-03]
- [ ] Send [dependsOn:: a1, b2] [onCompletion:: keep] [due:: 2031-01-20]
- [x] Bins [repeat:: every week] [due:: 2027-03-09] [completion:: 2027-03-10]
- [ ] Bins [repeat:: every week] [start:: 2027-03-14] [due:: 2027-03-16]
- [ ] Water [repeat:: every 3 days when done]
"""


@pytest.mark.parametrize("text", [EMOJI, DATAVIEW], ids=["emoji", "dataview"])
def test_the_fields_of_obsidian_tasks(db, text):
    assert load(db, text).unmapped == ()
    draft, ask, send, done = quests(db).values()
    assert [one.title for one in (draft, ask, send, done)] == ["Draft", "Ask", "Send", "Bins"]
    assert (draft.priority, draft.tags, draft.not_before_at) == (0, ("work",), berlin("2031-01-10"))
    assert (draft.created_at, ask.resolved_at) == (berlin("2027-01-02"), berlin("2027-02-03"))
    assert ([one.title for one in send.blockers], done.state) == (["Draft"], "done")
    bins, water = read.list_repeatable_quests(db, now=NOW)
    assert bins.next_occurrences[:2] == (berlin("2027-03-16"), berlin("2027-03-23"))
    assert bins.not_before_offset_seconds == -2 * 86_400
    assert (water.rrule, water.after_completion) == ("FREQ=DAILY;INTERVAL=3", True)
    assert load(db, text.replace("03-16", "03-23")).added == ()


def test_what_is_no_field_stays_and_what_is_lost_is_reported(db):
    titles = ["⛔ do not deploy on Friday", "Sing 🔁 every blue moon", "Read [pages:: 30]"]
    text = "".join(f"- [ ] {title}\n" for title in [*titles, "Wait ⛔ zz"])
    assert lines(load(db, text).unmapped) == [2, 3, 4]
    assert [*quests(db)] == [*titles, "Wait"]


def test_a_sign_before_an_unreadable_date_is_reported(db):
    report = load(db, "- [ ] Call ⏳ tomorrow\n- [ ] Write ➕ 2027-03\n- [ ] Salt ➕ pepper\n")
    assert lines(report.unmapped) == [1, 2]


def test_a_date_off_the_rhythm_is_still_owed(db):
    load(db, "- [ ] Report 🔁 every week on Monday 📅 2027-03-17")
    assert [work.due_at.day for work in read.list_agenda(db, end=date(2027, 3, 23), now=NOW)] == [
        17,
        22,
    ]


MARKS = [
    *"📅⏳🛫➕✅❌🆔⛔🔁🏁🔺\ufe0f[](),#*`\\",
    *("#tag", "^id", "a1", "due:", "@due(", "Call", "9:00", "25:00"),
    *("[due::", "[repeat::", "[dependsOn::", "[priority::", "low", "(priority 1)", "when done"),
    *("2027-02-28", "2027-02-31", "0001-01-01", "8999-12-31", "5 Jan 2027", "\n- [x]", "\n  - [ ]"),
    *("every day", "every 0 days", "every month on the 31st", "every feb 30", "every 999999 years"),
    *("📅 2027-03-31", "🛫 2027-05-01", "⏳ 2027-01-01 9:00", "🔁 every month", "🆔 a1", "⛔ a1"),
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(MARKS), max_size=9))
def test_any_marks_are_read_or_refused_with_their_line(marks):
    db, text = connect(":memory:"), f"- [ ] Task {' '.join(marks)}"
    try:
        load(db, text)
    except InvalidInputError as error:
        assert "line" in error.details
        return
    assert "Task" in render_brief(db, now=berlin("2027-12-31")) + exported(export, db)
    assert doctor(db).healthy
    assert load(db, text).added == ()
