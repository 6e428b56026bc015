import pytest

from ghostpaw_core.text.redaction import redact

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>x</private>b", "a b"),
        ("a <PRIVATE>x\ny</Private >b <private>z</private>c", "a b c"),
        ("a <private>x <private>y</private> z</private>b", "a b"),
        ("a <private>x <private>y</private> z", "a"),
        ('a <private why="pay">x', "a"),
        ("a </private>b <private>x</private>", "a b"),
        ("List<PrivateKey> and <private-key>", "List<PrivateKey> and <private-key>"),
        (f"{TOKEN[:9]}<private>x</private>{TOKEN[9:]}", "[masked]"),
    ],
)
def test_private_parts_are_dropped(text, expected):
    assert redact(text) == expected


def test_text_after_a_long_private_part_is_kept():
    assert redact(f"<private>{'x' * 100_000}</private>The rest", 50) == "The rest"


def test_no_cut_leaves_the_start_of_a_secret():
    for limit in range(5, 60):
        assert "ghp" not in redact(f"Use {TOKEN} for it. {'More. ' * 1000}", limit)
    # Masks make this much shorter than the part that is searched.
    for padding in range(41):
        assert "ghp" not in redact("x" * padding + f" {TOKEN}" * 200, 1000)


def test_text_around_a_long_secret_is_kept():
    key = f"-----BEGIN PRIVATE KEY-----\n{'aB3d' * 1000}\n-----END PRIVATE KEY-----"
    text = redact(f"Load {key} first", 200)
    assert text.startswith("Load ")
    assert text.endswith(" first")
    assert "aB3d" not in text


def test_letters_that_change_their_length_in_lower_case_hide_no_secret():
    assert redact("İZMİR İÇİN password: hunter2x") == "İZMİR İÇİN password: [masked]"
