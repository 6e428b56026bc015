"""A full disk, a read-only file, a damaged model and oversized input each get a clear message."""

import json
import os
import resource
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import ghostpaw_codex as codex
from ghostpaw_core import limits, storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import StorageError
from tests.reliability.support import SUBJECTS
from tests.support import at_once, run_cli

NOBODY = 65534
MEMORY_CAP = 600 * 2**20


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def store(subject, text, **options):
    given = json.dumps(subject.storing(text))
    result = run_cli(subject.name, "call", subject.tool, "-", stdin=given, **options)
    assert "Traceback" not in result.stderr
    return result.returncode, json.loads(result.stdout)


def test_a_full_disk_is_named_and_costs_nothing(subject):
    subject.create(["Kept"])

    def fill(_):
        with closing(subject.connect()) as db:
            limited(resource.RLIMIT_FSIZE, 400_000)()
            return [subject.store(db, f"Note {number}") for number in range(40)]

    (replies,) = at_once(fill, [None])
    assert "is full" in replies[-1]["error"]["message"]
    acknowledged = [f"Note {number}" for number, reply in enumerate(replies) if reply["ok"]]
    assert subject.stored() == ["Kept", *acknowledged]
    assert store(subject, "Room again")[0] == 0


def test_a_new_file_on_a_full_disk_is_usable_later(subject):
    status, reply = store(subject, "Note", preexec_fn=limited(resource.RLIMIT_FSIZE, 40_000))
    assert (status, "is full" in reply["error"]["message"]) == (1, True)
    subject.create(["Later"])
    assert subject.stored() == ["Later"]


def test_an_erasure_without_room_says_so_at_every_write_until_it_is_done(path):
    with closing(codex.connect()) as db:
        secret = codex.write.remember(db, "The word is swordfish")
        db.execute("CREATE TABLE ballast AS SELECT randomblob(3000000)")
        file = storage.file_of(db)

    def warnings_of(tool, given, **options):
        result = run_cli("codex", "call", tool, json.dumps(given), **options)
        return " ".join(each["message"] for each in json.loads(result.stdout).get("warnings", ()))

    tight = {"preexec_fn": limited(resource.RLIMIT_FSIZE, 2_000_000)}
    claim = {"claim": "Deploys go out on Tuesdays", "source": "explicit"}
    assert "is full" in warnings_of("retire_belief", {"beliefId": secret.id}, **tight)
    assert "still in the file" in warnings_of("remember_belief", claim, **tight)
    assert not warnings_of("remember_belief", claim | {"claim": "We use pnpm"})
    assert b"swordfish" not in b"".join(each.read_bytes() for each in file.parent.glob("*.db*"))


def on_a_read_only_copy(path, folder_mode, use):
    def as_a_user(copy):
        # Permissions don't bind root.
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        return use(copy)

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        copy.chmod(0o444)
        copy.parent.chmod(folder_mode)
        (result,) = at_once(as_a_user, [copy])
        assert copy.read_bytes() == path.read_bytes()
    return result


def test_a_read_only_file_can_be_read_and_refuses_writes(subject, path):
    def use(copy):
        with closing(subject.connect(copy)) as db:
            return subject.product.brief(db, 1000, Caller.COMMAND), subject.store(db, "Refused")

    subject.create(["Kept"])
    with closing(subject.connect()) as db:
        brief = subject.product.brief(db, 1000, Caller.COMMAND)
    read, refusal = on_a_read_only_copy(path, 0o777, use)
    assert read == brief
    assert "read-only" in refusal["error"]["message"]


def test_a_read_only_folder_is_named(subject, path):
    subject.create()
    with pytest.raises(StorageError, match="read-only") as refusal:
        on_a_read_only_copy(path, 0o555, subject.connect)
    assert "folder" in refusal.value.recovery


@pytest.mark.parametrize("name", ["codex", "souls"])
def test_half_a_model_is_named_and_the_call_succeeds_without_it(name, tmp_path):
    (model := tmp_path / "model").mkdir()
    (model / "tokenizer.json").write_text('{"version": "1.0", "trunc')
    (model / "model.onnx").write_bytes(b"\x08\x07\x12")
    SUBJECTS[name].create()
    status, reply = store(SUBJECTS[name], "Still kept", env={"GHOSTPAW_MODEL": str(model)})
    assert status == 0
    assert "incomplete or damaged" in reply["warnings"][-1]["message"]
    assert SUBJECTS[name].stored() == ["Still kept"]


def test_oversized_input_is_refused_under_a_memory_cap(subject, tmp_path):
    subject.create(["Kept"])
    capped = {"preexec_fn": limited(resource.RLIMIT_DATA, MEMORY_CAP)}
    for size, cause in [(5_000_000, "the limit is"), (40_000_000, "has more than")]:
        _, reply = store(subject, "x" * size, **capped)
        assert (reply["error"]["code"], cause in reply["summary"]) == ("invalid_input", True)
    with (huge := tmp_path / "huge.md").open("wb") as sparse:
        sparse.truncate(limits.IMPORT_BYTES * 8)
    assert "larger than 256 MB" in run_cli(subject.name, "import", huge, **capped).stdout
    assert subject.stored() == ["Kept"]
