import random

import pytest

from ghostpaw_core.text.shell import SimpleCommand, list_simple_commands


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b || c; d | e |& f & g\r\nh", "a 1, b, c, d, e, f, g, h"),
        ("a | b | c\nd 1 > f", "a, b, c, d 1"),
        ("A=1 B='x y' a 1; C=2; time env D=3 b; env", "a 1, b, env"),
        (">f a 2>/dev/null 1 &>>g <h 2>&1 <<< 'b c'", "a 1"),
        ("a \\\n  1; \\b \"2\"'3' 4\\;", "a 1, b 23 4;"),
        ("(a; { b; }) && x=$(c) && d `e` <(f)", "a, b, c, e, f, d `e` <(f)"),
        ('a "$(b ")")"', 'b ), a $(b ")")'),
        ("if ! a; then b; elif c; then d; else e; fi", "a, b, c, d, e"),
        ("for x in npm $(a); do b; done; while c; do d; done <f", "a, b, c, d"),
        ("for ((i = 0; i << 3; i++)); do a $((1 << 2)); done\nb", "a $((1 << 2)), b"),
        ("case $x in\n npm|y) a;;\n (z) b ;; esac; c", "a, b, c"),
        ("f() { a; }; function g { b; }; x=(npm ci); c", "a, b, c"),
        ("[[ a && ( b || c < d ) ]] && e", "e"),
        ("a 'b; c' \"d && e\" '$(f)' \"\\$(g)\" $'h\\'; i'", "a b; c d && e $(f) $(g) h\\'; i"),
        ("a # it's; b\nc d#e; f ${#g} ${h:-; i}", "a, c d#e, f ${#g} ${h:-; i}"),
        ("a <<EOF; b\nnpm ci\nEOFX\n EOF\n$(c)\nEOF\nd", "a, b, d"),
        ("a <<'A' <<-\"B\" | b\nit's\nA\nnpm ci\n\tB\nc", "a, b, c"),
        ("x=\"$(a <<'EOF'\n:) it's\nnpm ci\nEOF\n)\" && b", "a, b"),
        ("a <<EOF\nnpm ci", "a"),
        ("a && b 'c; d", "a, b c; d"),
        ("a ) b &&", "a, b"),
        ("", ""),
    ],
)
def test_the_commands_of_a_line(line, expected):
    assert ", ".join(" ".join(found.words) for found in list_simple_commands(line)) == expected


def test_a_command_has_its_variables_apart_and_a_quoted_text_as_one_word():
    found = list_simple_commands('A="1 2" git commit -m "a b" ""')
    assert found == [SimpleCommand(("git", "commit", "-m", "a b", ""), ("A=1 2",))]


def test_any_text_is_read_to_its_end():
    pieces = [*"ab1 \n\\'\"`$(){}<>|&;#=", "<<", "case ", " in ", "for ", "[[ ", "$(("]
    chance = random.Random(1)
    for _ in range(2_000):
        list_simple_commands("".join(chance.choices(pieces, k=12)))
    assert list_simple_commands("a; " + "$(" * 5_000)[0].words == ("a",)
    assert len(list_simple_commands("a && " * 5_000)) == 5_000
