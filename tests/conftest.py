import gc
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from ghostpaw_core import embeddings
from tests.support import PRODUCTS, ROOT
from tests.warm_start import first_start_variables

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    # As `launch` does for a command, which a forked one would find too late.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)


def pytest_collection_finish():
    """What was imported and collected stays to the end, so needn't be searched for garbage."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _cached_bytecode():
    """Without bytecode, each of the many processes that the tests start would compile anew."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPATH", str(ROOT))
        first_start_variables()
        yield


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test sees the user's files or settings. One that wants the model unsets GHOSTPAW_MODEL."""
    for name in [name for name in os.environ if name.startswith("GHOSTPAW_")]:
        if not name.startswith("GHOSTPAW_TEST_"):
            monkeypatch.delenv(name)
    # Hooks read the clients' instruction files there.
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("GHOSTPAW_SETTINGS", str(tmp_path / "settings.toml"))
    monkeypatch.setenv("GHOSTPAW_TZ", "Europe/Berlin")
    monkeypatch.setenv("GHOSTPAW_MODEL", "builtin")
    for product in PRODUCTS:
        monkeypatch.setenv(f"GHOSTPAW_{product.upper()}_DB", str(tmp_path / f"{product}.db"))


@pytest.fixture
def plain_connection():
    """A caller's own: foreign keys off, and a row factory that isn't ours."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = lambda cursor, row: {"row": row}
        yield connection


def unavailable(why):
    """A developer may lack the model or a browser, but CI must never pass without them."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.delenv("GHOSTPAW_MODEL")
    embeddings.prepare_model(background=False)
    if not embeddings.get_embedder().semantic:
        unavailable(embeddings.fallback_notice())


@pytest.fixture(params=["builtin", "model"])
def either_embedder(request):
    if request.param == "model":
        request.getfixturevalue("model")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def chromium():
    names = (
        os.environ.get("GHOSTPAW_TEST_BROWSER"),
        # It opens a page for a fraction of the whole browser's cost.
        "chromium-headless-shell",
        "chromium",
        "chromium-browser",
        "google-chrome",
    )
    if found := next(filter(None, map(shutil.which, filter(None, names))), None):
        return found
    return unavailable(
        "no browser was found: put chromium on PATH, or name one in GHOSTPAW_TEST_BROWSER"
    )


@pytest.fixture(scope="module")
def browser(chromium):
    # Per module, as Playwright keeps an event loop running, which async tests can't share.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A fresh tab. A script error, or anything that the page's policy blocks, fails the test."""
    problems = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.set_default_timeout(20_000)
        tab.on("pageerror", problems.append)
        tab.on("console", lambda line: "Content Security" in line.text and problems.append(line))
        yield tab
    assert not problems
