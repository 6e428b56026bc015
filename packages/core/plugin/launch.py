"""Start a product from a Claude Code plugin: `launch.py PRODUCT mcp`, or `hook`.

In place of a product, `ghostpaw` starts all of them together.

The product runs from the plugin's own files. Its dependencies are in an environment in the plugin's
data folder, which a detached process installs, so that no client's timeout can end it half done.
This runs on whichever Python uv finds, from 3.9 on, and uses the standard library only.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[2]
_SUITE = "ghostpaw"

# A client gives a server 30 seconds, and its first start also compiles what it imports.
_WAIT_SECONDS = {"mcp": 12, "hook": 5}
# Of the user's settings for uv, those that say where packages and Pythons come from.
_KEPT_SETTINGS = re.compile(
    "INDEX|FIND_LINKS|KEYRING|CREDENTIALS|TLS|CERT|HTTP|TIMEOUT|INSECURE_HOST|OFFLINE|CONCURRENT"
    "|CONFIG|CACHE|LINK_MODE|PYTHON_(INSTALL|DOWNLOADS|PREFERENCE)|MANAGED_PYTHON"
)


class Environment:
    """The virtual environment that holds a product's dependencies."""

    def __init__(self, product: str) -> None:
        self.product = product
        if product == _SUITE:
            self.name = _SUITE
            self._module = "ghostpaw_core.suite"
            manifests = PACKAGES / "core" / ".claude-plugin"
            # The manifests' folder has the entry points by which the products are found.
            self._sources = [*sorted(PACKAGES.glob("*/src")), manifests]
        else:
            self.name = f"ghostpaw-{product}"
            self._module = f"ghostpaw_{product}"
            manifests = PACKAGES / product / ".claude-plugin"
            self._sources = [PACKAGES / "core" / "src", PACKAGES / product / "src"]
        data = os.environ.get("CLAUDE_PLUGIN_DATA") or Path.home() / ".ghostpaw" / "plugins"
        self.folder = Path(data).absolute() / product
        self.log = self.folder / "install.log"
        self._venv = self.folder / "venv"
        self._python = self._venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        self._project = (manifests / "environment.toml").read_bytes()
        # A copy of the project file, which is written once its install has succeeded.
        self._installed = self._venv / "installed.toml"
        self._installer: subprocess.Popen[bytes] | None = None

    def is_ready(self) -> bool:
        if not self._python.exists() or not self._installed.exists():
            return False
        return self._installed.read_bytes() == self._project

    def is_installing(self) -> bool:
        return self._installer is not None and self._installer.poll() is None

    def prepare(self, seconds: float) -> None:
        """Start installing, if that is needed, and wait for it this long at most."""
        if self.is_ready():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        # The Python that uv gave this process may be a temporary one.
        python = getattr(sys, "_base_executable", sys.executable)
        with self.log.open("wb") as log:
            self._installer = subprocess.Popen(
                [python, "-BEs", __file__, self.product, "install"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + seconds
        while self.is_installing() and time.monotonic() < deadline:
            time.sleep(0.05)

    def install(self) -> int:
        """Run `uv sync`. The hook and the server may both do so at once: uv has its own lock."""
        settings = {name: value for name, value in os.environ.items() if _is_kept_for_uv(name)}
        settings["UV_PROJECT_ENVIRONMENT"] = str(self._venv)
        self._write_project(self.folder / "pyproject.toml")
        command = [os.environ.get("UV", "uv"), "sync", "--project", str(self.folder)]
        status = subprocess.call(command, env=settings, cwd=self.folder)
        if status == 0:
            self._write_project(self._installed)
        return status

    def command(self, args: list[str]) -> tuple[list[str], dict[str, str]]:
        """The product's command line, and its variables. Nothing is written beside its source."""
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        }
        variables["PYTHONPATH"] = os.pathsep.join(map(str, self._sources))
        variables["PYTHONPYCACHEPREFIX"] = str(self.folder / "bytecode")
        variables["PYTHONSAFEPATH"] = "1"
        return [str(self._python), "-m", self._module, *args], variables

    def why_not_ready(self) -> str:
        if self.is_installing():
            return (
                f"{self.name} is still installing its dependencies, which it does once. "
                "Its tools will appear in this session when that is done."
            )
        return (
            f"{self.name} could not install its dependencies. Tell the user to see {self.log}, "
            "and then to reconnect it with /mcp or start again."
        )

    def _write_project(self, file: Path) -> None:
        """Write the project file atomically, as another installer may be reading it."""
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_bytes(self._project)
        draft.replace(file)


def _is_kept_for_uv(variable: str) -> bool:
    if variable.startswith("UV_"):
        return bool(_KEPT_SETTINGS.search(variable))
    return variable != "VIRTUAL_ENV"


def main(product: str, *args: str) -> int:
    subcommand = args[0]
    environment = Environment(product)
    if subcommand == "install":
        return environment.install()
    environment.prepare(_WAIT_SECONDS[subcommand])
    if environment.is_ready():
        command, variables = environment.command(list(args))
        if os.name == "posix":
            os.execve(command[0], command, variables)
        return subprocess.call(command, env=variables)
    if subcommand == "hook":
        later = f"The brief will then be the resource ghostpaw://{product}/brief."
        if product == _SUITE:
            later = "The briefs will then be its server's resources."
        print(environment.why_not_ready(), later)
        return 0
    from stand_in import StandIn

    return StandIn(environment).serve()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
