"""A product inside a server: its file, its background work, and its turn for each request."""

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import anyio

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.counting import count_brief
from ghostpaw_core.mcp.pointers import find_pointer, is_plain_question
from ghostpaw_core.mcp.upkeep import UpkeepTimer
from ghostpaw_core.product.declaration import Product, Prompt
from ghostpaw_core.storage import database_path
from ghostpaw_core.storage.connection import MEMORY
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.sync.background import BackgroundSync
from ghostpaw_core.tools import Envelope, Tool, failure
from ghostpaw_core.tools.envelope import Json

# For its turn on the file.
_POINTER_WAIT_SECONDS = 0.5

T = TypeVar("T")
DbPath = str | os.PathLike[str] | None


class ServedProduct:
    def __init__(self, product: Product, db_path: DbPath) -> None:
        self.product = product
        self._path = database_path(product.name, db_path)
        self._sync: BackgroundSync | None = None
        self._upkeep: UpkeepTimer | None = None
        if str(self._path) != MEMORY:
            self._path = self._path.absolute()
            if product.sync:
                self._sync = BackgroundSync(product.name, self._path)
            if product.upkeep:
                self._upkeep = UpkeepTimer(product.upkeep, self._path)
        self.file = LiveFile(partial(product.connect, self._path))
        self.db_lock = anyio.Lock()

    def start(self) -> None:
        if self._sync and self._path.is_file():
            threading.Thread(target=self._start_syncing, daemon=True).start()
        if self._upkeep:
            self._upkeep.start()

    def close(self) -> None:
        self.file.close()
        if self._sync:
            self._sync.flush()
        if self._upkeep:
            self._upkeep.stop()

    def _start_syncing(self) -> None:
        """Each use of the file starts a sync if one is due, so an empty use starts the first."""
        # The first tool call will say what is wrong with the file.
        with suppress(GhostPawError):
            self._use_db(lambda db: None)

    async def call_tool(self, tool: Tool, arguments: dict[str, Any] | None) -> Envelope:
        try:
            return await self._use_db_in_turn(
                lambda db: tool.handler(db, arguments, caller=Caller.SERVER)
            )
        except GhostPawError as error:
            return failure(error)

    async def read_brief(self) -> str:
        return await self._use_db_in_turn(self._give_brief)

    def _give_brief(self, db: sqlite3.Connection) -> str:
        brief = self.product.brief(db, self.product.brief_chars, Caller.SERVER)
        count_brief(self.product.hooks, db, brief)
        return brief

    def is_asked_question(self, tool: Tool, arguments: dict[str, Any]) -> bool:
        if tool.name != self.product.question_tool or not is_plain_question(arguments):
            return False
        return arguments.get("within") in (None, tool.default)

    async def point_to_answer(self, arguments: dict[str, Any]) -> Json | None:
        """Another product's search must neither fail nor wait long because of this one."""
        if self.product.find_answers is None:
            return None
        with suppress(GhostPawError), anyio.move_on_after(_POINTER_WAIT_SECONDS):
            find = partial(find_pointer, self.product.find_answers, arguments)
            return await self._use_db_in_turn(find)
        return None

    async def list_prompts(self) -> list[Prompt]:
        workflows = self.product.workflows
        prompts = [
            Prompt(name, workflows.summary(name), partial(workflows.__getitem__, name))
            for name in workflows
        ]
        if self.product.stored_prompts:
            # The workflows need no file, and the first tool call will say what is wrong with it.
            with suppress(GhostPawError):
                prompts += await self._use_db_in_turn(self.product.stored_prompts)
        return prompts

    async def read_prompt(self, prompt: Prompt) -> str:
        if prompt.name in self.product.workflows:
            return prompt.text()
        return await self._use_db_in_turn(partial(self._read_stored_prompt, prompt.name))

    def _read_stored_prompt(self, name: str, db: sqlite3.Connection) -> str:
        """List the prompts again, as each reads its text from the connection that listed it."""
        prompts = {}
        if self.product.stored_prompts:
            prompts = {prompt.name: prompt for prompt in self.product.stored_prompts(db)}
        return prompts[limits.choice(name, "prompt", prompts)].text()

    async def _use_db_in_turn(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Requests take turns on one connection, in order of arrival, off the event loop."""
        async with self.db_lock:
            return await anyio.to_thread.run_sync(self._use_db, work)

    def _use_db(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self.file.use() as db:
            result = work(db)
            if self._sync:
                with suppress(GhostPawError):
                    self._sync.schedule_if_changed(db)
            return result
