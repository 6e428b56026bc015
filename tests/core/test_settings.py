import json
import re

import pytest

from ghostpaw_core import clock, settings
from ghostpaw_core.clients import HOOK_KINDS
from ghostpaw_core.embeddings.model_files import ModelUnavailableError, configured_model
from ghostpaw_core.hooks.quiet import is_help_enabled
from ghostpaw_core.settings.parsing import QUIET_KINDS
from ghostpaw_core.storage.connection import database_path
from ghostpaw_core.sync.settings import StoredPlace, default_author, syncs_automatically
from tests.support import ROOT, run_cli


def save(text, encoding="utf-8"):
    settings.settings_file().write_text(text, encoding)


def test_the_file_holds_unless_a_variable_overrides_it(monkeypatch, tmp_path):
    monkeypatch.setenv("GHOSTPAW_TZ", "")
    save('author = "Zoë"\r\ntz = "Asia/Tokyo"\r\nquiet = ["File"]\r\nx_db = "x.db"', "utf-8-sig")
    assert (default_author(), str(clock.zone())) == ("Zoë", "Asia/Tokyo")
    assert not is_help_enabled("file")
    assert database_path("x") == tmp_path / "x.db"
    assert settings.list_problems() == []
    monkeypatch.setenv("GHOSTPAW_AUTHOR", "Ada")
    assert default_author() == "Ada"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('autor = "x"', "`autor`"),
        ('tz = "Mars/Olympus"', "IANA"),
        ("claim = 3", "`claim`"),
        ('auto_sync = "never"', "true or false"),
        ('quiet = "fiel"', "'fiel'"),
        ('scope = "shop"', "--scope"),
        ("author = Ada", "line 2"),
        ("[sync]", "section"),
    ],
)
def test_a_wrong_line_is_named_and_the_others_hold(line, named):
    save(f"offline = true\n{line}\n")
    (problem,) = settings.list_problems()
    assert named in problem
    assert settings.read_switch("offline", default=False)


def test_doctor_names_a_problem_and_a_hook_carries_on():
    run_cli("questlog", "capture_rumor", "--title", "Try the new linter")
    save('author = "Ada"', "utf-16")
    warnings = json.loads(run_cli("questlog", "doctor").stdout)["warnings"]
    assert any("UTF-8" in warning["message"] for warning in warnings)
    hook = run_cli("questlog", "hook", "start")
    assert (hook.returncode, hook.stderr) == (0, "")


@pytest.mark.parametrize(
    ("text", "carriers"),
    [("", ["git", "folder"]), ("offline = true", ["folder"]), ("auto_sync = false", [])],
)
def test_automatic_sync_can_be_paused(text, carriers):
    save(text)
    places = [StoredPlace("x", "p", via, "a", "me", 0, auto=True) for via in ("git", "folder")]
    assert [place.via for place in places if syncs_automatically(place)] == carriers


def test_offline_downloads_nothing(monkeypatch, tmp_path):
    monkeypatch.delenv("GHOSTPAW_MODEL")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    save("offline = true")
    with pytest.raises(ModelUnavailableError, match="`offline` in"):
        configured_model().download()
    assert not (tmp_path / "hub").exists()


def test_every_kind_of_help_can_be_listed_as_quiet():
    kinds = set(HOOK_KINDS)
    for file in ROOT.glob("packages/*/src/**/*.py"):
        kinds.update(re.findall(r'is_help_enabled\("(\w+)"', file.read_text("utf-8")))
    assert kinds == set(QUIET_KINDS)
