"""Making the generated files, writing them, and finding those that are out of date."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ghostpaw_core.cli import Cli
from ghostpaw_core.product.skill import skill_text
from ghostpaw_core.surfaces import distribution, plugin, reference
from ghostpaw_core.surfaces.readme import readme
from ghostpaw_core.surfaces.repository import Repository, folder_of
from ghostpaw_core.tools.envelope import Json

# Everything here is generated, so a page that no longer is has to go.
_OWNED = ("packages/*/skills/**/*.md", "docs/reference/*.md")


def surfaces(clis: Sequence[Cli], repository: Repository) -> dict[str, str]:
    """The text of every generated file, by its path in the repository."""
    products = [cli.product for cli in clis]
    files = {
        ".claude-plugin/marketplace.json": _json(plugin.marketplace(products, repository)),
        f"{plugin.ALL_IN_ONE}/.claude-plugin/plugin.json": _json(
            plugin.all_in_one(products, repository)
        ),
        ".agents/plugins/marketplace.json": _json(plugin.codex_cli_marketplace()),
    }
    for cli in clis:
        files |= _product_files(cli, repository)
    return files


def drift(files: Mapping[str, str], root: Path) -> list[str]:
    """The paths that are missing, different or left over."""
    present = {path.relative_to(root).as_posix() for owned in _OWNED for path in root.glob(owned)}
    return [path for path in sorted({*files, *present}) if _read(root / path) != files.get(path)]


def write(files: Mapping[str, str], root: Path) -> list[str]:
    """Bring the repository up to date, and return the paths that changed."""
    changed = drift(files, root)
    for path in changed:
        if path in files:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(files[path], "utf-8", newline="\n")
        else:
            (root / path).unlink()
    return changed


def _product_files(cli: Cli, repository: Repository) -> dict[str, str]:
    product = cli.product
    name, folder, skill = product.name, folder_of(product), plugin.skill_folder(product)
    return {
        f"{skill}/SKILL.md": skill_text(product),
        **{f"{skill}/references/{each}.md": text for each, text in product.workflows.items()},
        f"{folder}/SKILL.md": skill_text(product, f"skills/{name}/references"),
        f"{folder}/.claude-plugin/plugin.json": _json(plugin.manifest(product, repository)),
        f"{folder}/.claude-plugin/environment.toml": plugin.environment(product, repository),
        f"{folder}/.mcp.json": _json(plugin.servers(product, plugin.IN_CLONE)),
        f"{folder}/hooks/hooks.json": _json(plugin.hooks(product, plugin.IN_CLONE)),
        f"{folder}/server.json": _json(distribution.server_json(product, repository)),
        f"{folder}/manifest.json": _json(distribution.bundle_manifest(product, repository)),
        f"{folder}/Dockerfile": distribution.dockerfile(product, repository),
        f"{folder}/README.md": readme(product, repository),
        f"docs/reference/{name}-commands.md": reference.commands_page(cli),
        f"docs/reference/{name}-python.md": reference.python_page(product),
        f"docs/reference/{name}-tools.md": reference.tools_page(product),
    }


def _json(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _read(file: Path) -> str | None:
    return file.read_text("utf-8") if file.exists() else None
