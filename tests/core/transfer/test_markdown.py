"""Markdown that is odd in its depth or size."""

import pytest

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer import markdown
from ghostpaw_core.transfer.markdown import parse_blocks


def nested(depth):
    return "".join(f"{'  ' * level}- level {level}\n" for level in range(depth)) + "\nThe end\n"


@pytest.mark.parametrize("depth", [55, 100])
def test_a_deep_list_is_read_whole(depth):
    *items, last = parse_blocks(nested(depth))
    assert (len(items), items[-1].parent.text, last.text) == (
        depth,
        f"level {depth - 2}",
        "The end",
    )


@pytest.mark.parametrize(
    ("text", "line"), [(nested(101), 101), ("a\n\n" + ">" * 500, 3)], ids=["list", "quote"]
)
def test_a_deeper_one_is_refused_with_its_line(text, line):
    with pytest.raises(InvalidInputError, match=f"Line {line}: .*nested"):
        parse_blocks(text)


@pytest.mark.parametrize("count", [900, 1500])
def test_a_heap_of_stars_keeps_its_word(count):
    [block] = parse_blocks(f"a {'*' * count}word{'*' * count}")
    assert block.text.replace("*", "") == "a word"


def test_only_closed_comments_vanish():
    assert [block.text for block in parse_blocks("<!-- a --> b <!-- c")] == ["b <!-- c"]


def test_too_many_blocks_are_refused(monkeypatch):
    monkeypatch.setattr(markdown, "_MAX_TOKENS", 100)
    with pytest.raises(InvalidInputError, match="too many items"):
        parse_blocks("- a\n" * 30)
