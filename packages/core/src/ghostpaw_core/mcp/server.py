"""A product as an MCP server: its tools, its workflows as prompts, and its brief as a resource."""

import math
import os
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.shared.exceptions import MCPError

from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError, InvalidInputError, report_bug
from ghostpaw_core.hooks.answers import HOOK_TOOL, answer_call
from ghostpaw_core.hooks.context import Hooks
from ghostpaw_core.mcp.framing import framed_stdio
from ghostpaw_core.mcp.upkeep import UpkeepTimer
from ghostpaw_core.product.declaration import Product, Prompt
from ghostpaw_core.storage import database_path
from ghostpaw_core.storage.connection import MEMORY
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.sync.background import BackgroundSync
from ghostpaw_core.tools import failure
from ghostpaw_core.tools.envelope import dumps

T = TypeVar("T")
DbPath = str | os.PathLike[str] | None

_MARKDOWN = "text/markdown"
_HOOK_WAIT_SECONDS = 1


def create_server(product: Product, db_path: DbPath = None) -> Server[Any]:
    """The SDK's server for the product. The file is opened by the first request that needs it."""
    return _build_server(product, _Handlers(product, db_path))


def _build_server(product: Product, handlers: "_Handlers") -> Server[Any]:
    return Server(
        product.command,
        version=product.version,
        instructions=product.instructions,
        lifespan=handlers.lifespan,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )


def serve(product: Product, db_path: DbPath = None) -> None:
    """Serve on standard input and output until the input ends, or SIGTERM or SIGINT comes."""
    handlers = _Handlers(product, db_path)
    server = _build_server(product, handlers)

    async def run() -> None:
        async with framed_stdio(handlers.close) as (incoming, outgoing):
            if product.embeds:
                from ghostpaw_core.embeddings import prepare_model

                prepare_model(background=True, load=product.preloads_model)
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


class _Handlers:
    def __init__(self, product: Product, db_path: DbPath) -> None:
        self._product = product
        self._path = database_path(product.name, db_path)
        self._sync: BackgroundSync | None = None
        self._upkeep: UpkeepTimer | None = None
        if str(self._path) != MEMORY:
            self._path = self._path.absolute()
            if product.sync:
                self._sync = BackgroundSync(product.name, self._path)
            if product.upkeep:
                self._upkeep = UpkeepTimer(product.upkeep, self._path)
        self._file = LiveFile(partial(product.connect, self._path))
        self._db_lock = anyio.Lock()
        self._brief_uri = f"ghostpaw://{product.name}/brief"

    @asynccontextmanager
    async def lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        if self._sync and self._path.is_file():
            threading.Thread(target=self._start_syncing, daemon=True).start()
        if self._upkeep:
            self._upkeep.start()
        try:
            yield
        finally:
            # A request that is still at work keeps its connection.
            if not self._db_lock.locked():
                self.close()

    def close(self) -> None:
        self._file.close()
        if self._sync:
            self._sync.flush()
        if self._upkeep:
            self._upkeep.stop()

    def _start_syncing(self) -> None:
        """Each use of the file starts a sync if one is due, so an empty use starts the first."""
        # The first tool call will say what is wrong with the file.
        with suppress(GhostPawError):
            self._use_db(lambda db: None)

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        tools = [types.Tool.model_validate(tool.definition) for tool in self._product.tools]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        self, _: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if self._product.hooks and params.name == HOOK_TOOL:
            text = await self._answer_hook(self._product.hooks, params.arguments or {})
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
        try:
            tool = self._product.tool(params.name)
        except InvalidInputError as error:
            raise _protocol_error(error) from None
        try:
            envelope = await self._use_db_in_turn(
                lambda db: tool.handler(db, params.arguments, caller=Caller.SERVER)
            )
        except GhostPawError as error:
            envelope = failure(error)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=dumps(envelope))],
            structured_content=envelope,
            is_error=envelope["outcome"] == "error",
        )

    async def list_prompts(self, *_: object) -> types.ListPromptsResult:
        prompts = await self._prompts_by_name()
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(name=prompt.name, description=prompt.description)
                for prompt in prompts.values()
            ]
        )

    async def get_prompt(
        self, _: object, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        prompts = await self._prompts_by_name()
        try:
            prompt = prompts[limits.choice(params.name, "prompt", prompts)]
            if prompt.name in self._product.workflows:
                text = prompt.text()
            else:
                text = await self._use_db_in_turn(partial(self._read_stored_prompt, prompt.name))
        except Exception as error:
            raise _protocol_error(error) from None
        message = types.PromptMessage(
            role="user", content=types.TextContent(type="text", text=text)
        )
        return types.GetPromptResult(description=prompt.description, messages=[message])

    async def list_resources(self, *_: object) -> types.ListResourcesResult:
        brief = types.Resource(
            uri=self._brief_uri,
            name="brief",
            description="What an agent should know as it starts.",
            mime_type=_MARKDOWN,
        )
        return types.ListResourcesResult(resources=[brief])

    async def list_resource_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        product = self._product
        try:
            uri = limits.choice(str(params.uri), "resource", [self._brief_uri])
            text = await self._use_db_in_turn(
                lambda db: product.brief(db, product.brief_chars, Caller.SERVER)
            )
        except Exception as error:
            raise _protocol_error(error) from None
        contents = types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def _prompts_by_name(self) -> dict[str, Prompt]:
        workflows = self._product.workflows
        prompts = [
            Prompt(name, workflows.summary(name), partial(workflows.__getitem__, name))
            for name in workflows
        ]
        if self._product.stored_prompts:
            # The workflows need no file, and the first tool call will say what is wrong with it.
            with suppress(GhostPawError):
                prompts += await self._use_db_in_turn(self._product.stored_prompts)
        return {prompt.name: prompt for prompt in prompts}

    async def _answer_hook(self, hooks: Hooks, arguments: dict[str, Any]) -> str:
        """What the `hook` command would print, or nothing if another request holds the file."""
        with anyio.move_on_after(_HOOK_WAIT_SECONDS) as timeout:
            async with self._db_lock:
                # Only the wait for the lock is limited.
                timeout.deadline = math.inf
                return await anyio.to_thread.run_sync(answer_call, hooks, self._file.use, arguments)
        return ""

    def _read_stored_prompt(self, name: str, db: sqlite3.Connection) -> str:
        """List the prompts again, as each reads its text from the connection that listed it."""
        prompts = {}
        if self._product.stored_prompts:
            prompts = {prompt.name: prompt for prompt in self._product.stored_prompts(db)}
        return prompts[limits.choice(name, "prompt", prompts)].text()

    async def _use_db_in_turn(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Requests take turns on one connection, in order of arrival, off the event loop."""
        async with self._db_lock:
            return await anyio.to_thread.run_sync(self._use_db, work)

    def _use_db(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._file.use() as db:
            result = work(db)
            if self._sync:
                with suppress(GhostPawError):
                    self._sync.schedule_if_changed(db)
            return result


def _protocol_error(error: Exception) -> MCPError:
    if isinstance(error, InvalidInputError):
        return MCPError(types.INVALID_PARAMS, error.message)
    if isinstance(error, GhostPawError):
        return MCPError(types.INTERNAL_ERROR, error.message)
    return MCPError(types.INTERNAL_ERROR, report_bug("The request", error).message)
