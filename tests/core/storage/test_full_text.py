import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_core.storage import match_all, match_any
from ghostpaw_core.text.words import words
from tests.core.notebook import SCHEMA, add_note, matching

FINDS = {
    "We write C++ here": ["c++", "C++?"],
    "We write C# there": ["C#"],
    "Plain C is fine": ["c"],
    "Fix auth.py today": ["auth.py", "auth"],
    "The sign-in page": ["sign-in", "Sign-In page"],
    "See #123": ["#123", "123"],
    "Rent is due": ["what's due?", "rent's"],
    "Do NOT panic": ["NOT", '"panic'],
    "Call getUserById first": ["getUserById", "getuserbyid", "get_user_by_id", "user"],
    "Use load_http_config": ["loadHttpConfig", "loadHTTPConfig", "config"],
    "Deploys are running": ["deploy", "runs"],
    "Ｃafé in der Straße, Łódź": ["cafe", "CAFÉ", "strasse", "lodz"],
    "我每天早上喝咖啡": ["咖啡", "啡", "早上"],
    "毎朝コーヒーを飲むPython派": ["コーヒー", "python"],
    "저는 매일 커피를 마셔요": ["커피"],
    "Резервная копия базы, ёлка": ["база", "копии", "елка"],
    "أشرب القَهوة كل صباح": ["القهوة", "قهوة"],
    "نحفظ البيانات والتحديثات": ["بيانات", "تحديثات"],
    "मुझे किताबें पसंद हैं": ["किताब"],
    "Shipped 🦀rust": ["rust"],
    "Datenbankmigration planen": ["Migration", "Datenbank", "Migration planen"],
    "Send the Umsatzsteuervoranmeldung": ["Steuer", "Anmeldung"],
    "Der Kühlschrank brummt": ["Schrank", "kühl"],
    "National holidays": ["national"],
    "The international office": ["international"],
}


@pytest.fixture(scope="module")
def notes():
    db = sqlite3.connect(":memory:")
    SCHEMA.install(db)
    for title in FINDS:
        add_note(db, title)
    return db


@pytest.mark.parametrize(
    ("title", "query"), [(t, q) for t, queries in FINDS.items() for q in queries]
)
def test_a_query_finds_its_text_and_nothing_else(notes, title, query):
    assert matching(notes, match_all(query)) == [title]
    assert matching(notes, match_any(query))[0] == title


def test_any_word_is_enough_for_a_question_in_chinese(notes):
    assert matching(notes, match_any("你喜欢咖啡吗")) == ["我每天早上喝咖啡"]
    assert matching(notes, match_all("你喜欢咖啡吗")) == []


@given(st.text(st.sampled_from("\"'*^:()-+#. aNOT咖я\u0301_") | st.characters(codec="utf-8")))
def test_no_query_is_syntax(notes, query):
    for match in (match_all(query), match_any(query)):
        assert (match is not None) == bool(words(query))
        # FTS5 raises if it can't parse the query.
        matching(notes, match)


@pytest.mark.parametrize("query", ["rent OR panic", "rent NOT panic", "title:rent", "ren*"])
def test_the_operators_of_fts5_have_no_effect(notes, query):
    assert matching(notes, query) != []
    assert matching(notes, match_all(query)) == []


def test_another_sqlite_tool_keeps_the_index_right(db, path):
    note = add_note(db, "before")
    with sqlite3.connect(path) as other:
        other.execute("UPDATE notebook_notes SET title = 'after' WHERE id = ?", (note,))
    assert matching(db, match_all("after")) == ["after"]
    assert matching(db, match_all("before")) == []
