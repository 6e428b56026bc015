import subprocess

import pytest

from ghostpaw_codex import read, write
from ghostpaw_codex._history.background import start_update_process
from ghostpaw_codex._history.upkeep import keep_up_for_server
from ghostpaw_codex._web.demo_history import fill_demo_history
from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.storage import file_of
from tests.codex.history.support import Talk, stored_bytes


def test_the_demo_reads_no_transcript_and_starts_no_process(db, shop, monkeypatch):
    Talk(shop).prompt("The real payment plan is called walrus", is_logged=True)
    fill_demo_history(db, clock.now())
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A process was started."))
        assert read.search_history(db, "payment walrus")
        assert read.list_conversations(db).total == 4
        assert write.turn_history_on(db, scope="all").conversations == 4
        start_update_process(file_of(db), vectors="all")
        keep_up_for_server(file_of(db), is_routine=False)
    assert b"walrus" not in stored_bytes(db)


def test_a_real_history_takes_no_example(db, shop):
    write.turn_history_on(db, scope=str(shop))
    with pytest.raises(InvalidStateError, match="real history"):
        fill_demo_history(db, clock.now())
