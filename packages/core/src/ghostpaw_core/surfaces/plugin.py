"""Claude Code plugins, for one product or for all: server, skills, hooks and environment."""

import json
import tomllib
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from ghostpaw_core.clients.claude_code import EVENT_NAMES, MATCHERS, PROJECT_VARIABLE
from ghostpaw_core.hooks.answers import HOOK_TOOL
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import scope
from ghostpaw_core.suite import NAME
from ghostpaw_core.suite.installed import GROUP
from ghostpaw_core.surfaces.repository import AUTHOR, LICENSE, Repository, folder_of
from ghostpaw_core.tools.envelope import Json

MARKETPLACE = "ghostpaw"
# Has what the plugin for all products needs to start.
SUITE_FOLDER = "packages/core/.claude-plugin"

_DESCRIPTION = "Memory, tasks and identity for AI agents, in local files."
# Where `packages` is: for an installed plugin, and for `claude --plugin-dir packages/codex`.
INSTALLED = "${CLAUDE_PLUGIN_ROOT}"
IN_CLONE = "${CLAUDE_PLUGIN_ROOT}/.."
_START_TIMEOUT_SECONDS = 30
_CALL_TIMEOUT_SECONDS = 10
# The fields of each event that the server needs, besides the session's and the agent's id.
_EVENT_FIELDS = {
    "prompt": ["prompt"],
    "file": ["cwd", "tool_input.file_path", "tool_input.notebook_path"],
    "command": ["cwd", "tool_input.command"],
    "failure": ["cwd", "tool_input.command", "error", "is_interrupt"],
    "subagent": ["agent_type"],
    "stop": ["last_assistant_message"],
}


class Plugin(NamedTuple):
    name: str
    # Its server's name, which also tells `launch.py` what to start.
    server: str
    description: str
    products: Sequence[Product]


def product_plugin(product: Product) -> Plugin:
    return Plugin(product.command, product.name, product.summary, [product])


def suite_plugin(products: Sequence[Product]) -> Plugin:
    return Plugin(NAME, NAME, _DESCRIPTION, products)


def marketplace(products: Sequence[Product], repository: Repository) -> Json:
    plugins = [*map(product_plugin, products), suite_plugin(products)]
    entries = [_marketplace_entry(plugin, repository) for plugin in plugins]
    return {"name": MARKETPLACE, "description": _DESCRIPTION, "owner": AUTHOR, "plugins": entries}


def _marketplace_entry(plugin: Plugin, repository: Repository) -> Json:
    return {
        **manifest(plugin, repository),
        # A plugin is updated only when its version changes, so that must follow its code.
        "version": f"{plugin.products[0].version}+{_source_digest(plugin, repository)}",
        # Installing copies this folder. It must hold core, and must not hold the clone's `.venv`.
        "source": "./packages",
        "strict": False,
        "skills": [f"./{product.name}/skills/{product.name}" for product in plugin.products],
        **servers(plugin, INSTALLED),
        **hooks(plugin, INSTALLED),
    }


def codex_cli_marketplace() -> Json:
    """An empty one, or Codex CLI would read Claude Code's, whose servers it fails to start."""
    return {"name": MARKETPLACE, "plugins": []}


def manifest(plugin: Plugin, repository: Repository) -> Json:
    return {
        "name": plugin.name,
        "version": plugin.products[0].version,
        "description": plugin.description,
        "author": AUTHOR,
        "repository": repository.url,
        "license": LICENSE,
    }


def suite_files(plugin: Plugin, repository: Repository) -> dict[str, str]:
    """The plugin's environment, and the entry points of its products, which run uninstalled."""
    metadata = f"{SUITE_FOLDER}/ghostpaw_plugin-0.dist-info"
    points = [f"{product.name} = ghostpaw_{product.name}\n" for product in plugin.products]
    return {
        f"{SUITE_FOLDER}/environment.toml": environment(plugin, repository),
        f"{metadata}/METADATA": "Metadata-Version: 2.1\nName: ghostpaw-plugin\nVersion: 0\n",
        f"{metadata}/entry_points.txt": f"[{GROUP}]\n{''.join(points)}",
    }


def servers(plugin: Plugin, packages: str) -> Json:
    variables = {}
    if any(product.has_projects for product in plugin.products):
        variables[scope.VARIABLE] = _placeholder(PROJECT_VARIABLE)
    command, *args = _launch_command(plugin, packages, "mcp")
    return {"mcpServers": {plugin.server: {"command": command, "args": args, "env": variables}}}


def hooks(plugin: Plugin, packages: str) -> Json:
    start = {
        "matcher": "startup|resume|clear|compact|fork",
        "hooks": [_command_hook(plugin, packages)],
    }
    events: Json = {EVENT_NAMES["start"]: [start]}
    kinds: list[str] = []
    for product in plugin.products:
        if product.hooks:
            kinds.extend(product.hooks.handlers)
    for kind in dict.fromkeys(kinds):
        entry: Json = {}
        if kind in MATCHERS:
            entry["matcher"] = MATCHERS[kind]
        entry["hooks"] = [_tool_hook(plugin, kind)]
        events[EVENT_NAMES[kind]] = [entry]
    return {"hooks": events}


def environment(plugin: Plugin, repository: Repository) -> str:
    """The project that a plugin installs: all that its products and core depend on."""
    workspace = _read_pyproject(repository, ".")
    requirements: set[str] = set()
    for product in plugin.products:
        requirements.update(_outside_dependencies(product, repository))
    return f"""\
# Generated by scripts/generate_surfaces.py.
[project]
name = "plugin-environment"
version = "0"
requires-python = "{workspace["project"]["requires-python"]}"
dependencies = {json.dumps(sorted(requirements), indent=4)}

[tool.uv]
package = false
exclude-newer = "{workspace["tool"]["uv"]["exclude-newer"]}"

# No project in a folder above may take this one in.
[tool.uv.workspace]
"""


def skill_folder(product: Product) -> str:
    return f"{folder_of(product)}/skills/{product.name}"


def _outside_dependencies(product: Product, repository: Repository) -> list[str]:
    """The product's requirements, with `ghostpaw-core[extra]` replaced by what that requires."""
    core = _read_pyproject(repository, "packages/core")["project"]
    package = _read_pyproject(repository, folder_of(product))["project"]
    requirements = set(core["dependencies"])
    for requirement in package["dependencies"]:
        if not requirement.startswith("ghostpaw-"):
            requirements.add(requirement)
            continue
        for extra, extra_requirements in core["optional-dependencies"].items():
            if f"[{extra}]" in requirement:
                requirements.update(extra_requirements)
    return sorted(requirements)


def _read_pyproject(repository: Repository, folder: str) -> Json:
    return tomllib.loads((repository.root / folder / "pyproject.toml").read_text("utf-8"))


def _source_digest(plugin: Plugin, repository: Repository) -> str:
    """A short hash of all that the plugin runs: its environment, core and the products."""
    digest = sha256(environment(plugin, repository).encode())
    sources = [f"{folder_of(product)}/src" for product in plugin.products]
    for folder in ("packages/core/src", "packages/core/plugin", *sources):
        files = [file for file in (repository.root / folder).rglob("[!.]*") if file.is_file()]
        names = [file.relative_to(repository.root).as_posix() for file in files]
        for name in sorted(names):
            if "__pycache__" not in name:
                content = (repository.root / name).read_bytes().replace(b"\r\n", b"\n")
                digest.update(name.encode() + b"\0" + content)
    return digest.hexdigest()[:8]


def _command_hook(plugin: Plugin, packages: str) -> Json:
    """The hook for a session's start. It runs a command, as no server is running yet."""
    words = _launch_command(plugin, packages, "hook")
    command = " ".join(_quote_for_shell(word) for word in words)
    # It is a line for the shell, so that it can still say something if uv is missing.
    fallback = f"{plugin.name} has no brief: uv is not on the PATH, or could not start it."
    return {
        "type": "command",
        "command": f'{command} || echo "{fallback}"',
        "timeout": _START_TIMEOUT_SECONDS,
    }


def _tool_hook(plugin: Plugin, kind: str) -> Json:
    """A hook that passes the event's fields to a tool of the running server."""
    arguments = {"kind": kind}
    for path in ("session_id", "agent_id", *_EVENT_FIELDS[kind]):
        name = path.split(".")[-1]
        arguments[name] = _placeholder(path)
    return {
        "type": "mcp_tool",
        "server": f"plugin:{plugin.name}:{plugin.server}",
        "tool": HOOK_TOOL,
        "input": arguments,
        "timeout": _CALL_TIMEOUT_SECONDS,
    }


def _launch_command(plugin: Plugin, packages: str, subcommand: str) -> list[str]:
    """Run `launch.py`. uv only finds a Python, and ignores the user's project and environment."""
    isolation = ["--no-project", "--frozen", "--no-env-file", "--project", INSTALLED]
    uv = ["uv", "run", "--quiet", *isolation, "--python", ">=3.9"]
    return [*uv, "python", "-BEs", f"{packages}/core/plugin/launch.py", plugin.server, subcommand]


def _quote_for_shell(word: str) -> str:
    """Double quotes, inside which a variable is still expanded."""
    if "$" in word or ">" in word:
        return f'"{word}"'
    return word


def _placeholder(name: str) -> str:
    """`${name}`, which Claude Code replaces with its value."""
    return "${" + name + "}"
