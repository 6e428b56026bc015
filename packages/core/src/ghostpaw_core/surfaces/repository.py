"""The repository that holds the products: its address, and where each product is in it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ghostpaw_core import limits
from ghostpaw_core.product.declaration import Product

AUTHOR = {"name": "The GhostPaw contributors"}
LICENSE = "MIT"

_GITHUB_URL = re.compile(r"https://github\.com/([\w-]+)/[\w.-]+")


@dataclass(frozen=True)
class Repository:
    root: Path
    url: str
    owner: str

    @classmethod
    def read(cls, root: Path) -> Self:
        """Read `tool.ghostpaw.repository` in the workspace's pyproject.toml."""
        settings = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
        url = settings["tool"]["ghostpaw"]["repository"]
        match = _GITHUB_URL.fullmatch(url)
        if match is None:
            raise limits.invalid_field(
                "tool.ghostpaw.repository", "must be https://github.com/OWNER/NAME"
            )
        return cls(root, url, owner=match[1])

    def server_name(self, product: Product) -> str:
        """The product's name in the MCP registry, which ties it to the owner."""
        return f"io.github.{self.owner}/{product.command}"


def folder_of(product: Product) -> str:
    return f"packages/{product.name}"
