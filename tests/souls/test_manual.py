"""The output that the manual shows is what its examples print."""

import re

from tests.support import ROOT

EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.DOTALL)


def test_the_worked_example_prints_what_is_shown(capsys):
    examples, names = EXAMPLE.findall((ROOT / "docs/souls.md").read_text("utf-8")), {}
    assert examples
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
    names["db"].close()
