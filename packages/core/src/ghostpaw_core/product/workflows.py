"""A product's workflows: the Markdown files in its `skills` package."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from ghostpaw_core.text import one_line


class Workflows(Mapping[str, str]):
    """Markdown by name. Each has a `# Title`, then a paragraph that says when it applies."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {file.stem: file.read_text("utf-8") for file in sorted(self._folder.glob("*.md"))}

    def __getitem__(self, name: str) -> str:
        return self._texts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def summary(self, name: str) -> str:
        """The paragraph after the title."""
        paragraphs = self[name].split("\n\n")
        return one_line(paragraphs[1])
