"""An MCP server for one or more products: their tools, their prompts, and their briefs."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.shared.exceptions import MCPError

from ghostpaw_core import limits
from ghostpaw_core.errors import GhostPawError, InvalidInputError, report_bug
from ghostpaw_core.hooks.answers import HOOK_TOOL, HookSource, answer_call_together
from ghostpaw_core.mcp.framing import framed_stdio
from ghostpaw_core.mcp.served_product import DbPath, ServedProduct
from ghostpaw_core.product.declaration import Product, Prompt
from ghostpaw_core.settings.forwarded import drop_empty_variables
from ghostpaw_core.tools.envelope import dumps

_MARKDOWN = "text/markdown"
_HOOK_WAIT_SECONDS = 1


def create_server(product: Product, db_path: DbPath = None) -> Server[Any]:
    """The SDK's server for the product. The file is opened by the first request that needs it."""
    handlers = _Handlers(product.command, [ServedProduct(product, db_path)])
    return _build_server(handlers, product.version, product.instructions)


def _build_server(handlers: "_Handlers", version: str, instructions: str) -> Server[Any]:
    return Server(
        handlers.name,
        version=version,
        instructions=instructions,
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
    served = [ServedProduct(product, db_path)]
    serve_together(product.command, product.version, product.instructions, served)


def serve_together(
    name: str, version: str, instructions: str, served: Sequence[ServedProduct]
) -> None:
    """Serve on standard input and output until the input ends, or SIGTERM or SIGINT comes."""
    drop_empty_variables()
    handlers = _Handlers(name, served)
    server = _build_server(handlers, version, instructions)
    embedding = [each.product for each in served if each.product.embeds]

    async def run() -> None:
        async with framed_stdio(handlers.close) as (incoming, outgoing):
            if embedding:
                from ghostpaw_core.embeddings import prepare_model

                preloads = any(product.preloads_model for product in embedding)
                prepare_model(background=True, load=preloads)
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


class _Handlers:
    def __init__(self, name: str, served: Sequence[ServedProduct]) -> None:
        self.name = name
        self._served = served
        self._by_tool = {tool.name: each for each in served for tool in each.product.tools}
        self._by_brief_uri = {f"ghostpaw://{each.product.name}/brief": each for each in served}

    @asynccontextmanager
    async def lifespan(self, _: Server[Any]) -> AsyncIterator[None]:
        for each in self._served:
            each.start()
        try:
            yield
        finally:
            for each in self._served:
                # A request that is still at work keeps its connection.
                if not each.db_lock.locked():
                    each.close()

    def close(self) -> None:
        for each in self._served:
            each.close()

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        tools = [tool for each in self._served for tool in each.product.tools]
        return types.ListToolsResult(
            tools=[types.Tool.model_validate(tool.definition) for tool in tools]
        )

    async def call_tool(
        self, _: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name == HOOK_TOOL and any(each.product.hooks for each in self._served):
            text = await self._answer_hook(params.arguments or {})
            return types.CallToolResult(content=[types.TextContent(type="text", text=text)])
        try:
            name = limits.choice(params.name, "tool", self._by_tool)
        except InvalidInputError as error:
            raise _protocol_error(error) from None
        served = self._by_tool[name]
        tool = served.product.tool(name)
        arguments = params.arguments or {}
        envelope = await served.call_tool(tool, params.arguments)
        if envelope["ok"] and served.is_asked_question(tool, arguments):
            for other in self._served:
                if pointer := await other.point_to_answer(arguments):
                    envelope.setdefault("next", []).insert(0, pointer)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=dumps(envelope))],
            structured_content=envelope,
            is_error=envelope["outcome"] == "error",
        )

    async def list_prompts(self, *_: object) -> types.ListPromptsResult:
        prompts = await self._prompts_by_name()
        return types.ListPromptsResult(
            prompts=[
                types.Prompt(name=name, description=prompt.description)
                for name, (_, prompt) in prompts.items()
            ]
        )

    async def get_prompt(
        self, _: object, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        prompts = await self._prompts_by_name()
        try:
            served, prompt = prompts[limits.choice(params.name, "prompt", prompts)]
            text = await served.read_prompt(prompt)
        except Exception as error:
            raise _protocol_error(error) from None
        message = types.PromptMessage(
            role="user", content=types.TextContent(type="text", text=text)
        )
        return types.GetPromptResult(description=prompt.description, messages=[message])

    async def list_resources(self, *_: object) -> types.ListResourcesResult:
        description = "What an agent should know as it starts."
        briefs = [
            types.Resource(uri=uri, name="brief", description=description, mime_type=_MARKDOWN)
            for uri in self._by_brief_uri
        ]
        return types.ListResourcesResult(resources=briefs)

    async def list_resource_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, _: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            uri = limits.choice(str(params.uri), "resource", self._by_brief_uri)
            text = await self._by_brief_uri[uri].read_brief()
        except Exception as error:
            raise _protocol_error(error) from None
        contents = types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def _prompts_by_name(self) -> dict[str, tuple[ServedProduct, Prompt]]:
        """A name that several products use gets the product's name in front."""
        pairs = [(each, prompt) for each in self._served for prompt in await each.list_prompts()]
        counts = Counter(prompt.name for _, prompt in pairs)
        prompts = {}
        for served, prompt in pairs:
            name = prompt.name
            if counts[name] > 1:
                name = f"{served.product.name}-{name}"
            prompts[name] = (served, prompt)
        return prompts

    async def _answer_hook(self, arguments: dict[str, Any]) -> str:
        """What the `hook` command would print, less any product whose file a request holds."""
        sources = []
        async with AsyncExitStack() as held_locks:
            for each in self._served:
                hooks = each.product.hooks
                if not hooks or str(arguments.get("kind")) not in hooks.handlers:
                    continue
                with anyio.move_on_after(_HOOK_WAIT_SECONDS):
                    await held_locks.enter_async_context(each.db_lock)
                    sources.append(HookSource(hooks, each.file.use))
            return await anyio.to_thread.run_sync(
                answer_call_together, self.name, sources, arguments
            )


def _protocol_error(error: Exception) -> MCPError:
    if isinstance(error, InvalidInputError):
        return MCPError(types.INVALID_PARAMS, error.message)
    if isinstance(error, GhostPawError):
        return MCPError(types.INTERNAL_ERROR, error.message)
    return MCPError(types.INTERNAL_ERROR, report_bug("The request", error).message)
