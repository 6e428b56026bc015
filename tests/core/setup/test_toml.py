import tomllib

import pytest

from ghostpaw_core.setup.toml import TomlDocument

OURS = ("servers", "ours")
ENTRY = {"command": "new", "args": ["mcp"], "env": {"A": "1"}}


def put_entry(text):
    document = TomlDocument(text)
    for key, value in ENTRY.items():
        document.put((*OURS, key), value)
    assert tomllib.loads(document.text)["servers"]["ours"].items() >= ENTRY.items()
    return document.text


def remove_entry(text):
    document = TomlDocument(text)
    document.remove(OURS)
    return document.text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x = nan\n",
        "# Only a comment\n",
        "[servers.a]\r\nx = 1\r\n\r\n# About b\r\n[b]\r\n",
        "[servers.a]\nx = 1\n[b]\n[servers.c]\n# The end\n",
        "[[p]]\nx = 1\n\n# About b\n[b]\n\n# The second\n[[p]]\nx = 2\n",
        'text = """\n[servers.ours]\ncommand = "quoted"\n"""\n',
    ],
)
def test_a_new_table_goes_at_the_end_and_leaves_no_trace(text):
    edited = put_entry(text)
    assert edited.startswith(text)
    assert remove_entry(edited) == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_table_is_changed_where_it_stands_and_keeps_the_users_comments(line_end):
    before = (
        '# About ours\n[servers."ours"]\ncommand = "old"  # Why\n# Mine\ntimeout = 5\n'
        "\n# About b\n[b]\n"
    )
    after = (
        '# About ours\n[servers."ours"]\ncommand = "new"  # Why\n# Mine\ntimeout = 5\n'
        'args = ["mcp"]\n\n[servers."ours".env]\nA = "1"\n\n# About b\n[b]\n'
    )
    assert put_entry(before.replace("\n", line_end)) == after.replace("\n", line_end)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (
            "[a]\n\n[servers.ours]\nx = 1\n\n# About b\n[servers.b]\n",
            "[a]\n\n# About b\n[servers.b]\n",
        ),
        (
            "[servers.ours]\n# About b\n[b]\n[servers.ours.tools]\n# End\n",
            "# About b\n[b]\n# End\n",
        ),
        ("[servers]\nours = {x = 1}\n# About b\nb = {}\n", "[servers]\n# About b\nb = {}\n"),
        ("servers.ours.x = 1\nservers.ours.y = 2\n# About z\nz = 3\n", "# About z\nz = 3\n"),
    ],
)
def test_removing_a_table_keeps_the_comments_after_it(text, rest):
    assert remove_entry(text) == rest
    assert remove_entry(put_entry(text)) == rest
