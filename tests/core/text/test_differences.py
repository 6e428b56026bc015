import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostpaw_core.text.differences import differences


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("Deploys go out on Tuesdays.", "Deploys go out on Fridays.", ["Tuesdays", "Fridays"]),
        ("We use plain npm here", "We use only pnpm here", ["plain npm", "only pnpm"]),
        ("我每天喝咖啡", "我每天喝绿茶", ["咖啡", "绿茶"]),
        ("one\ntwo\n", "one\nnew\ntwo\n", ["new\n"]),
    ],
)
def test_differences_are_whole_words(old, new, changed):
    assert [text for kind, text in differences(old, new) if kind != "same"] == changed


@given(st.text("ab \n.咖"), st.text("ab \n.咖"), st.floats(0, 1))
def test_differences_hold_both_texts_whole(old, new, min_shared):
    pieces = differences(old, new, min_shared)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new
