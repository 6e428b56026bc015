"""Making the generated files, writing them, and finding those that are out of date."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ghostpaw_core.cli import Cli
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.surfaces import distribution, plugin, reference
from ghostpaw_core.surfaces.readme import readme_text
from ghostpaw_core.surfaces.repository import Repository, folder_of
from ghostpaw_core.tools.envelope import Json

# Every file that matches is generated, so one that is no longer generated gets deleted.
_GENERATED_PATTERNS = (
    "packages/*/skills/**/*.md",
    "docs/reference/*.md",
    ".claude-plugin/**/*.json",
)


def generate_files(clis: Sequence[Cli], repository: Repository) -> dict[str, str]:
    """The text of every generated file, by its path in the repository."""
    products = [cli.product for cli in clis]
    files = {
        ".claude-plugin/marketplace.json": _format_json(plugin.marketplace(products, repository)),
        **plugin.suite_files(plugin.suite_plugin(products), repository),
        ".agents/plugins/marketplace.json": _format_json(plugin.codex_cli_marketplace()),
    }
    for cli in clis:
        files |= _product_files(cli, repository)
    return files


def find_stale_paths(files: Mapping[str, str], root: Path) -> list[str]:
    """The paths that are missing, different or left over."""
    paths = set(files)
    for pattern in _GENERATED_PATTERNS:
        paths.update(file.relative_to(root).as_posix() for file in root.glob(pattern))
    return [path for path in sorted(paths) if _read_if_present(root / path) != files.get(path)]


def write_files(files: Mapping[str, str], root: Path) -> list[str]:
    """Bring the repository up to date, and return the paths that changed."""
    changed = find_stale_paths(files, root)
    for path in changed:
        if path in files:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(files[path], "utf-8", newline="\n")
        else:
            (root / path).unlink()
    return changed


def _product_files(cli: Cli, repository: Repository) -> dict[str, str]:
    product = cli.product
    name = product.name
    folder = folder_of(product)
    own_plugin = plugin.product_plugin(product)
    skill = plugin.skill_folder(product)
    workflows = {
        f"{skill}/references/{workflow}.md": text for workflow, text in product.workflows.items()
    }
    return {
        f"{skill}/SKILL.md": skill_text(product),
        **workflows,
        f"{folder}/SKILL.md": skill_text(product, f"skills/{name}/references"),
        f"{folder}/.claude-plugin/plugin.json": _format_json(
            plugin.manifest(own_plugin, repository)
        ),
        f"{folder}/.claude-plugin/environment.toml": plugin.environment(own_plugin, repository),
        f"{folder}/.mcp.json": _format_json(plugin.servers(own_plugin, plugin.IN_CLONE)),
        f"{folder}/hooks/hooks.json": _format_json(plugin.hooks(own_plugin, plugin.IN_CLONE)),
        f"{folder}/server.json": _format_json(distribution.server_json(product, repository)),
        f"{folder}/manifest.json": _format_json(distribution.bundle_manifest(product, repository)),
        f"{folder}/Dockerfile": distribution.dockerfile(product, repository),
        f"{folder}/README.md": readme_text(product, repository),
        f"docs/reference/{name}-commands.md": reference.commands_page(cli),
        f"docs/reference/{name}-python.md": reference.python_page(product),
        f"docs/reference/{name}-tools.md": reference.tools_page(product),
    }


def _format_json(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _read_if_present(file: Path) -> str | None:
    return file.read_text("utf-8") if file.exists() else None
