"""The variables that a server needs from a client that strips its environment."""

import os

from ghostpaw_core.settings import FILE_VARIABLE, variable_name
from ghostpaw_core.settings.parsing import KEYS

# Each product adds its `GHOSTPAW_<PRODUCT>_DB`. The project's variables are left out, as a client's
# daemon would hand the first project's to all later ones.
SERVER_VARIABLES = (
    FILE_VARIABLE,
    *(variable_name(key) for key in KEYS),
    # Git, its ssh agent and its credential helpers, for automatic sync.
    "SSH_AUTH_SOCK",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_CONFIG_GLOBAL",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    # The model's hub and its cache.
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "HF_ENDPOINT",
    "HF_TOKEN",
    "HUGGINGFACE_HUB_CACHE",
    "XDG_CACHE_HOME",
    # Proxies. Programs differ in the spelling that they read.
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    # Certificates.
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    # Where the clients keep their conversations and instructions.
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
)


def drop_empty_variables() -> None:
    """A client may pass on an unset variable as an empty one.

    That would hide the system's certificates, or the proxy's other spelling.
    """
    for name in SERVER_VARIABLES:
        if os.environ.get(name) == "" and not name.startswith("GIT_"):
            del os.environ[name]
