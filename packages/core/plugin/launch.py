"""Start a product from a Claude Code plugin: `launch.py PRODUCT mcp`, or `hook`.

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

# A client gives a server 30 seconds, and its first start also compiles what it imports.
_WAIT_SECONDS = {"mcp": 12, "hook": 5}
# Of the user's settings for uv, those that say where packages and Pythons come from.
_KEPT_SETTINGS = re.compile(
    "INDEX|FIND_LINKS|KEYRING|CREDENTIALS|TLS|CERT|HTTP|TIMEOUT|INSECURE_HOST|OFFLINE|CONCURRENT"
    "|CONFIG|CACHE|LINK_MODE|PYTHON_(INSTALL|DOWNLOADS|PREFERENCE)|MANAGED_PYTHON"
)


class Environment:
    def __init__(self, product: str) -> None:
        self.product, self.name = product, f"ghostpaw-{product}"
        data = os.environ.get("CLAUDE_PLUGIN_DATA") or Path.home() / ".ghostpaw" / "plugins"
        self.folder = Path(data).absolute() / product
        self.log = self.folder / "install.log"
        self._venv = self.folder / "venv"
        self._python = self._venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        self._wanted = (PACKAGES / product / ".claude-plugin" / "environment.toml").read_bytes()
        self._installed = self._venv / "installed.toml"
        self._installer: subprocess.Popen[bytes] | None = None

    def is_ready(self) -> bool:
        is_there = self._python.exists() and self._installed.exists()
        return is_there and self._installed.read_bytes() == self._wanted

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
        """The hook and the server may both do this at once. uv lets them take turns."""
        settings = {
            name: value
            for name, value in os.environ.items()
            if name != "VIRTUAL_ENV" and (name[:3] != "UV_" or _KEPT_SETTINGS.search(name))
        }
        settings["UV_PROJECT_ENVIRONMENT"] = str(self._venv)
        self._write(self.folder / "pyproject.toml")
        command = [os.environ.get("UV", "uv"), "sync", "--project", str(self.folder)]
        status = subprocess.call(command, env=settings, cwd=self.folder)
        if not status:
            self._write(self._installed)
        return status

    def command(self, args: list[str]) -> tuple[list[str], dict[str, str]]:
        """The product's command line, and its variables. Nothing is written beside its source."""
        variables = {name: value for name, value in os.environ.items() if name[:6] != "PYTHON"}
        sources = (str(PACKAGES / package / "src") for package in ("core", self.product))
        variables["PYTHONPATH"] = os.pathsep.join(sources)
        variables["PYTHONPYCACHEPREFIX"] = str(self.folder / "bytecode")
        variables["PYTHONSAFEPATH"] = "1"
        return [str(self._python), "-m", f"ghostpaw_{self.product}", *args], variables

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

    def _write(self, file: Path) -> None:
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_bytes(self._wanted)
        draft.replace(file)


def main(product: str, *args: str) -> int:
    environment = Environment(product)
    if args[0] == "install":
        return environment.install()
    environment.prepare(_WAIT_SECONDS[args[0]])
    if environment.is_ready():
        command, variables = environment.command(list(args))
        if os.name == "posix":
            os.execve(command[0], command, variables)
        return subprocess.call(command, env=variables)
    if args[0] == "hook":
        later = f"The brief will then be the resource ghostpaw://{product}/brief."
        print(environment.why_not_ready(), later)
        return 0
    from stand_in import StandIn

    return StandIn(environment).serve()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
