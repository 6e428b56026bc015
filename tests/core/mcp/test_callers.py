"""Who is calling is told by the call, and not by what else the process has made."""

from contextlib import closing

import ghostpaw_questlog
from ghostpaw_codex.mcp import create_codex_mcp_server
from ghostpaw_questlog import Worker, tools, write


def test_creating_codexs_server_changes_nothing_about_questlogs_worker(tmp_path):
    before = Worker.current()
    create_codex_mcp_server(tmp_path / "codex.db")
    assert Worker.current() == before
    assert before.process is None

    with closing(ghostpaw_questlog.connect(tmp_path / "questlog.db")) as db:
        write.create_quest(db, "Move the cache")
        run_quest = tools.get_questlog_tool_by_name("run_quest")
        assert run_quest.handler(db, {"action": "claim_next", "assignee": "ada"})["ok"]
        claim = db.execute("SELECT state, claim_process FROM questlog_quests").fetchone()
        assert tuple(claim) == ("in_progress", None)
    assert not list(tmp_path.glob("*-server-*"))
