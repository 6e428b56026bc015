"""What a product declares about itself. The CLI, the server and every manifest are made from it."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.brief import DEFAULT_CHARS
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.context import Hooks
from ghostpaw_core.product.findings import FindAnswers, SearchPart, WeekPart
from ghostpaw_core.product.workflows import Workflows
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.storage import Schema, open_database
from ghostpaw_core.tools import Tool

if TYPE_CHECKING:
    from ghostpaw_core.product.offers import Offer
    from ghostpaw_core.sync.service import Sync
    from ghostpaw_core.transfer import Transfer

# Takes the product's file, and whether the call is a routine one, between a server's start and end.
Upkeep = Callable[[Path, bool], None]


class Prompt(NamedTuple):
    """An MCP prompt. Its text is only made when it is asked for."""

    name: str
    description: str
    text: Callable[[], str]


class Digest(NamedTuple):
    """A product's part in the instructions of the server for all, which have 2 KB together."""

    # Completes "Use these tools ...".
    occasion: str
    habits: str


class Ui(NamedTuple):
    """The name of the module whose `site` has the pages, and their usual port."""

    module: str
    port: int


@dataclass(frozen=True, kw_only=True)
class Product:
    version: str
    # At most 100 characters, which is the MCP registry's limit.
    summary: str
    # When an agent should reach for the product: the skill's trigger.
    when_to_use: str
    # The working habits that every agent needs, as Markdown under 2,000 characters.
    instructions: str
    digest: Digest | None = None
    schema: Schema
    tools: Sequence[Tool]
    workflows: Workflows
    # The name of the module with its `TRANSFER` and `SYNC`. Few commands import it.
    exchange: str | None = None
    ui: Ui | None = None
    brief: Callable[[sqlite3.Connection, int, Caller], str]
    brief_chars: int = DEFAULT_CHARS
    # Whether a server loads the model as it starts, and not when a call first needs it.
    preloads_model: bool = True
    hooks: Hooks | None = None
    projects: ProjectCatalogue | None = None
    # Prompts made from the user's records, beside the workflows.
    stored_prompts: Callable[[sqlite3.Connection], Sequence[Prompt]] | None = None
    # Background work for a server. It must return soon, and leave long work to another process.
    upkeep: Upkeep | None = None
    # Checks what the product keeps outside its file, and returns more fields for `doctor`.
    extra_checks: Callable[[sqlite3.Connection], Any] | None = None
    # What it adds to `ghostpaw search` and to `ghostpaw week`.
    search_part: SearchPart | None = None
    week_part: WeekPart | None = None
    # In the server for all, a search by its `question_tool`, within that tool's default, points to
    # what another product's `find_answers` has.
    question_tool: str | None = None
    find_answers: FindAnswers | None = None
    # For `ghostpaw init`: what is still to do in the current project, and its closing lines.
    offers: "Callable[[sqlite3.Connection], Sequence[Offer]] | None" = None
    findings: Callable[[sqlite3.Connection], Sequence[str]] | None = None

    @property
    def name(self) -> str:
        return self.schema.product

    @property
    def command(self) -> str:
        return f"ghostpaw-{self.name}"

    @property
    def transfer(self) -> "Transfer | None":
        if not self.exchange:
            return None
        transfer: Transfer = import_module(self.exchange).TRANSFER
        return transfer

    @property
    def sync(self) -> "Sync | None":
        if not self.exchange:
            return None
        return getattr(import_module(self.exchange), "SYNC", None)

    @property
    def has_projects(self) -> bool:
        return self.projects is not None

    @property
    def embeds(self) -> bool:
        return any(tool.embeds for tool in self.tools)

    def connect(self, path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
        db = open_database(self.schema, path)
        if self.has_projects:
            # Register the current project's folder now, as that can't be done inside a transaction.
            with suppress(GhostPawError):
                scope.current_scope(db)
        return db

    def tool(self, name: str) -> Tool:
        by_name = {tool.name: tool for tool in self.tools}
        return by_name[limits.choice(name, "tool", by_name)]
