import json
import os
import select
import shutil
import subprocess
import sys

import pytest

from tests.core.mcp.test_mcp import NOTEBOOK, handshake
from tests.support import command

CLIENT = [sys.executable, "-c", "import subprocess, sys; subprocess.call(sys.argv[1:])"]


@pytest.mark.parametrize("launcher", [[], ["uv", "run", "--no-project"]])
def test_a_server_ends_with_its_killed_client_while_its_input_is_open(launcher, tmp_path):
    if launcher and not shutil.which("uv"):
        pytest.skip("uv is not installed")
    arguments = [*CLIENT, *launcher, *command(NOTEBOOK), "mcp"]
    pipe = subprocess.PIPE
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, cwd=tmp_path) as client:
        os.write(client.stdin.fileno(), json.dumps(handshake("2025-11-25")[0]).encode() + b"\n")
        assert "result" in json.loads(client.stdout.readline())
        client.kill()
        assert select.select([client.stdout], [], [], 20)[0]
        assert client.stdout.read() == b""
