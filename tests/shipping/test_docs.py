"""Every Python example in the docs runs, and every link to a file leads to one."""

import sys
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.shipping.support import run
from tests.support import ROOT

_PLACES = (
    "*.md",
    "docs/**/*.md",
    "benchmarks/*.md",
    "packages/*/*.md",
    "packages/*/skills/**/*.md",
)
PAGES = {
    file.relative_to(ROOT).as_posix(): MarkdownIt("js-default").parse(file.read_text("utf-8"))
    for place in _PLACES
    for file in sorted(ROOT.glob(place))
}


def examples(page):
    """The page's Python blocks as one script, each on the lines that it has in the page."""
    lines = []
    for token in PAGES[page]:
        if token.type == "fence" and token.info.split()[:1] in (["python"], ["py"]):
            lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.splitlines()
    return "\n".join(lines)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_python_examples_run(page, tmp_path):
    script = tmp_path / "example.py"
    script.write_text(examples(page), "utf-8")
    run(sys.executable, script, cwd=tmp_path, env={"HOME": str(tmp_path)})


def test_links_to_files_lead_somewhere():
    links = [
        (page, urlsplit(child.attrs.get("href") or child.attrs["src"]))
        for page, tokens in PAGES.items()
        for token in tokens
        for child in token.children or ()
        if child.type in ("link_open", "image")
    ]
    files = [(page, unquote(link.path)) for page, link in links if link.path and not link.scheme]
    assert files
    assert not [(page, path) for page, path in files if not ((ROOT / page).parent / path).exists()]
