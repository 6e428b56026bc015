from ghostpaw_core.transfer.front_matter import parse_front_matter, split_front_matter


def test_values_that_are_no_yaml_are_read_as_written():
    text = (
        "\n---\nName: 'Tests'\nglobs: **/*\nmetadata:\n  type: feedback\n  at: 2026-13-45\n---\nA"
    )
    name, globs, metadata = parse_front_matter(text)
    assert (name.key, name.text, name.line, globs.text) == ("name", "Tests", 3, "**/*")
    assert [(each.key, each.text, each.line) for each in metadata.fields] == [
        ("type", "feedback", 6),
        ("at", "2026-13-45", 7),
    ]


def test_a_rule_above_a_heading_opens_no_front_matter():
    text = "---\n\n# Notes\n\nOwner: Sam\n---\n- More"
    assert (split_front_matter(text), parse_front_matter(text)) == (("", text), [])
