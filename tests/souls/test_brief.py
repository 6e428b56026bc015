"""Which soul a brief gives, and what it says beside the prompt."""

import io
import subprocess
import sys
from datetime import UTC, datetime

from ghostpaw_souls import import_file, read, write
from ghostpaw_souls._brief import brief
from tests.souls.support import START, UNTESTED, observe_daily, use

SUBAGENT = b"---\nname: philologist\ndescription: Use it for Latin.\n---\nYou are a philologist."
THREE_DAYS_AGO = (datetime.now(UTC) - START).days - 3


def title(db):
    return brief(db, 9_000).split("\n")[0]


def test_a_project_has_its_own_soul_and_else_the_default(db, soul, tmp_path, monkeypatch):
    write.create_soul(db, name="Poet", essence="I rhyme.")
    for name in ("shop", "blog"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    assert title(db) == "# Souls"
    outcomes = [use(db, "manage_soul", action="use", soulId="poet")["outcome"] for _ in "12"]
    assert (outcomes, title(db)) == (["success", "no_op"], "# Poet")
    monkeypatch.chdir(tmp_path / "blog")
    assert title(db) == "# Souls"
    write.use_soul(db, "Reviewer", scope="global")
    assert title(db) == "# Reviewer"
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(tmp_path / "shop"))
    assert title(db) == "# Poet"
    assert use(db, "manage_soul", action="use_none", on=-500)["outcome"] == "success"
    assert title(db) == "# Reviewer"
    monkeypatch.setenv("GHOSTPAW_SOUL", "Poet")
    assert title(db) == "# Poet"


def test_a_subagent_is_not_the_identity_by_being_alone(db):
    import_file(db, io.BytesIO(SUBAGENT))
    assert "You are a philologist" not in brief(db, 9_000)
    import_file(db, io.BytesIO(b"# Nova\nI am curious."))
    assert title(db) == "# Nova"
    write.use_soul(db, "philologist")
    assert title(db) == "# philologist"


def test_it_says_when_the_soul_is_ready_and_on_what_without_a_model(db, soul, model):
    assert brief(db, 9_000) == read.render_soul(db, 1)
    said = ["The reply was far too long.", "Nobody reads such lengthy answers.", "Be more concise."]
    ids = observe_daily(db, soul, said, start=THREE_DAYS_AGO)
    program = """import sys; from ghostpaw_souls import _brief, connect
print(_brief.brief(connect(), 9000))
print({'numpy', 'onnxruntime', 'pydantic', 'typer'} & {*sys.modules})"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "ready to change" in printed
    assert any(f'such as "{text}"' in printed for text in said)
    assert printed.endswith("set()\n")
    assert all(len(brief(db, size)) <= size for size in (30, 300, 1_000))
    write.add_trait(db, 1, principle="Be brief.", provenance="Seen.", shard_ids=ids)
    assert brief(db, 9_000) == read.render_soul(db, 1)


def test_it_masks_secrets(db):
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    soul = write.create_soul(db, name="Bot", essence=f"I push with {token}. " * 30)
    observe_daily(db, soul, [f"{text} {token}" for text in UNTESTED], start=THREE_DAYS_AGO)
    assert "ready to change" in brief(db, 9_000)
    assert not any("ghp_" in brief(db, size) for size in (9_000, 200, 215))
