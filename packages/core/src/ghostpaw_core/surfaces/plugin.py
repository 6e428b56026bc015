"""A product as a Claude Code plugin: its server, its skill and its SessionStart hook."""

from collections.abc import Sequence

from ghostpaw_core import scope
from ghostpaw_core.hooks.events import PROJECT_VARIABLE
from ghostpaw_core.product import Product
from ghostpaw_core.surfaces.repository import AUTHOR, LICENSE, Repository, folder_of
from ghostpaw_core.tools.envelope import Json

MARKETPLACE = "ghostpaw"

# The first start installs the dependencies. Later ones take a fraction of a second.
_HOOK_SECONDS = 30


def marketplace(products: Sequence[Product], repository: Repository) -> Json:
    """Installing copies only a plugin's source, so that is the whole repository, with core."""
    plugins = [
        manifest(product, repository)
        | {"source": "./", "strict": False, "skills": [f"./{skill_folder(product)}"]}
        | servers(product)
        | hooks(product)
        for product in products
    ]
    return {
        "name": MARKETPLACE,
        "description": "Memory, tasks and identity for AI agents, in local files.",
        "owner": AUTHOR,
        "plugins": plugins,
    }


def manifest(product: Product, repository: Repository) -> Json:
    return {
        "name": product.command,
        "version": product.version,
        "description": product.summary,
        "author": AUTHOR,
        "repository": repository.url,
        "license": LICENSE,
    }


def servers(product: Product) -> Json:
    environment = {"env": {scope.VARIABLE: f"${{{PROJECT_VARIABLE}}}"}} if product.scoped else {}
    return {"mcpServers": {product.name: _launch(product, "mcp") | environment}}


def hooks(product: Product) -> Json:
    hook = {"type": "command", **_launch(product, "hook"), "timeout": _HOOK_SECONDS}
    start = {"matcher": "startup|resume|clear|compact", "hooks": [hook]}
    return {"hooks": {"SessionStart": [start]}}


def skill_folder(product: Product) -> str:
    return f"{folder_of(product)}/skills/{product.name}"


def _launch(product: Product, subcommand: str) -> Json:
    """Run from the plugin's own files, whether its root is the workspace or the product's folder.

    Unlike uvx, `uv run` keeps its resolution, so only the first start needs the network.
    """
    project = ["--project", "${CLAUDE_PLUGIN_ROOT}", "--package", product.command]
    return {
        "command": "uv",
        "args": ["run", "--quiet", "--no-dev", *project, product.command, subcommand],
    }
