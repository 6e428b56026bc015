"""Writing a product's server, hooks and skill into a client's settings, and taking them out."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ghostpaw_core.clients.catalogue import Client
from ghostpaw_core.clients.jsonc import Document, Keys
from ghostpaw_core.clients.toml_tables import with_table
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_core.hooks.events import CURSOR
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.product.skill import skill_text

# Codex CLI gives its hooks all of the user's variables, and a server only those that it is told.
_FORWARDED = ("MODEL", "TZ", "QUIET", "SOUL", "AUTHOR")


class Edit(NamedTuple):
    """A file's text, which is None where there is no file."""

    file: Path
    before: str | None
    after: str | None

    def apply(self) -> None:
        # A link into someone's dotfiles stays one.
        target = self.file.resolve()
        if self.after is None and not self.file.is_symlink():
            target.unlink()
            with suppress(OSError):
                for folder in target.parents[:2] if target.suffix == ".md" else ():
                    folder.rmdir()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{target.name}.{os.getpid()}")
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes((self.after or "{}\n" * (target.suffix == ".json")).encode())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


class Setup:
    """For the user, or for the folder `project`. `db` is a file other than the usual one."""

    def __init__(
        self, product: Product, client: Client, project: Path | None, db: str | None = None
    ) -> None:
        self._product, self._client, self._files = product, client, client.files(project)
        self._program = _program(product, by_name=project is not None)
        self._db = ["--db", str(Path(db).expanduser().absolute())] if db else []
        self._named = re.compile(rf"\bghostpaw[-_]{product.name}\b")

    def plan(self, *, remove: bool) -> list[Edit]:
        """The files that would change. If one can't be read, none is to be touched."""
        files, texts = self._files, dict[Path, str | None]()
        servers = self._toml_server if files.servers.suffix == ".toml" else self._json_server
        steps: list[tuple[Path, Callable[[str, bool], str]]] = [
            (files.servers, servers),
            (files.hooks, self._hooks),
        ]
        for file, change in steps:
            before = texts.get(file, read_text(file))
            if before is not None or not remove:
                with _understood(file):
                    after = change(before or "", remove)
                is_empty = re.sub(r"\s", "", after) in ("", "{}", '{"version":1}')
                texts[file] = None if is_empty and after != before else after
        edits = (
            Edit(file, read_text(file), text)
            for file, text in (texts | self._skill(remove)).items()
        )
        return [edit for edit in edits if edit.before != edit.after]

    def connections(self) -> list[Path]:
        """The settings files that have the product's server or one of its hooks."""
        files = dict.fromkeys(self._files[:2])
        return [edit.file for edit in self.plan(remove=True) if edit.file in files]

    def _server(self, servers: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """Its name, and what to set. What the user added to an earlier entry stays."""
        product = self._product
        # The first release's README had users give it the product's bare name.
        is_bare = self._named.search(str(servers.get(product.name)))
        name = product.name if is_bare and product.command not in servers else product.command
        earlier = servers.get(name) or {}
        had = list(earlier.get("args") or [])
        self._db = self._db or (had[had.index("--db") :][:2] if "--db" in had else [])
        words = [*self._program, "mcp", "--scope", self._client.project_folder, *self._db]
        return name, {"command": words[0], "args": words[1:]}

    def _json_server(self, text: str, remove: bool) -> str:
        document = Document(text)
        servers = document.get(("mcpServers",)) or {}
        name, fields = self._server(servers)
        if remove and name not in servers:
            return text
        if remove:
            document.remove(("mcpServers", name))
            return document.text
        for field, value in fields.items():
            document.put(("mcpServers", name, field), value)
        for variable, value in self._product.agent_settings:
            if document.get(place := ("mcpServers", name, "env", variable)) is None:
                document.put(place, value)
        return document.text

    def _toml_server(self, text: str, remove: bool) -> str:
        servers = tomllib.loads(text).get("mcp_servers", {})
        name, fields = self._server(servers)
        own = (*_FORWARDED, f"{self._product.name.upper()}_DB")
        usual: dict[str, Any] = {"env_vars": [f"GHOSTPAW_{each}" for each in own]}
        if self._product.agent_settings:
            usual["env"] = dict(self._product.agent_settings)
        table = fields | usual | servers.get(name, {}) | fields
        return with_table(text, "mcp_servers", name, None if remove else table)

    def _hooks(self, text: str, remove: bool) -> str:
        document, wanted = Document(text), {} if remove else self._wanted_hooks()
        while stale := [
            place
            for place, line in self._own_hooks(document)
            if wanted.get(place[1], ("",))[0] != line
        ]:
            place = stale[0]
            is_alone = len(place) > 3 and len(document.get(place[:-1])) == 1
            document.remove(place[:3] if is_alone else place)
        present = {place[1] for place, _ in self._own_hooks(document)}
        for event, (line, matcher) in wanted.items():
            if event not in present:
                hook: dict[str, Any] = {"command": line, "timeout": self._client.timeout}
                if self._client.name != CURSOR:
                    hook = {"hooks": [{"type": "command"} | hook]}
                elif document.get(("version",)) is None:
                    document.put(("version",), 1)
                end = len(document.get(("hooks", event)) or [])
                document.put(
                    ("hooks", event, end), ({"matcher": matcher} if matcher else {}) | hook
                )
        return text if document.text == Document(text).text else document.text

    def _wanted_hooks(self) -> dict[str | int, tuple[str, str | None]]:
        """By event, the command line and the matcher."""
        hooks, client = self._product.hooks, self._client
        wanted: dict[str | int, tuple[str, str | None]] = {}
        for kind in ("start", *(hooks.handlers if hooks else ()), "compact"):
            if kind in client.events:
                words = [*self._program, "hook", *[kind] * (kind != "start")]
                words += ["--client", client.name, *self._db]
                # Status 2, as from an older release on the PATH, would discard the prompt.
                is_posix = os.name == "posix"
                line = (
                    f"{shlex.join(words)} || true" if is_posix else subprocess.list2cmdline(words)
                )
                event, matcher = client.events[kind]
                wanted[event] = line, matcher
        return wanted

    def _own_hooks(self, document: Document) -> Iterator[tuple[Keys, str]]:
        ours = re.compile(rf"{self._named.pattern}\S* hook( \w+)? --client {self._client.name}\b")
        for event, entries in (document.get(("hooks",)) or {}).items():
            for at, entry in enumerate(entries if isinstance(entries, list) else ()):
                inner = entry.get("hooks", ()) if isinstance(entry, dict) else ()
                nested = ((("hooks", event, at, "hooks", n), hook) for n, hook in enumerate(inner))
                for place, hook in [(("hooks", event, at), entry), *nested]:
                    if isinstance(hook, dict) and ours.search(str(hook.get("command"))):
                        yield place, hook["command"]

    def _skill(self, remove: bool) -> dict[Path, str | None]:
        product, folder = self._product, self._files.skills / self._product.name
        present = read_text(folder / "SKILL.md")
        if present is not None and not self._named.search(present):
            if remove:
                return {}
            raise ConflictError(f"{folder} holds another skill.", recovery="Move or rename it.")
        texts = {folder / f"references/{name}.md": text for name, text in product.workflows.items()}
        texts[folder / "SKILL.md"] = skill_text(product)
        return {file: None if remove else text for file, text in texts.items()}


def read_text(file: Path) -> str | None:
    with _understood(file):
        return file.read_bytes().decode() if file.exists() else None


@contextmanager
def _understood(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        is_syntax = isinstance(error, ValueError)
        cause = error if is_syntax else "its servers or hooks have an unknown shape"
        raise InvalidInputError(
            f"Can't read {file}: {cause}.", recovery="Nothing was changed. Correct that file."
        ) from error


def _program(product: Product, *, by_name: bool) -> list[str]:
    """This installation by its path, as a client's PATH may lack it. A team shares only a name."""
    if by_name and shutil.which(product.command):
        return [product.command]
    script = shutil.which(product.command, path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-m", f"ghostpaw_{product.name}"]
