"""Writing conversations in the shapes in which the clients record them.

    chat = ClaudeChat(project)
    chat.prompt("Why does the build fail?")
    chat.command("make", error="make: cc: not found")
    chat.reply("The compiler is missing.")

Each call appends to the file, in the scratch folder that `conftest.py` gives the client. All three
have `prompt`, `reply`, `command`, `edit`, `interrupt` and `compact`. Each record is a second later
than the one before, starting at `at`.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
_REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def append_record(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(record, separators=(",", ":")), file=file)


class _Chat:
    def __init__(self, folder, conversation=None, *, branch="main", at=START):
        self.folder = str(folder)
        self.id = conversation or str(uuid4())
        self.branch = branch
        self.at = at
        self.begin()

    def append(self, record):
        append_record(self.path, record)

    def next_time(self):
        self.at += timedelta(seconds=1)
        return self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def list_records(self):
        return [json.loads(line) for line in self.path.read_text().splitlines()]


class ClaudeChat(_Chat):
    client = "claude-code"

    def begin(self):
        self.home = Path(os.environ["CLAUDE_CONFIG_DIR"])
        project = re.sub(r"[^A-Za-z0-9]", "-", self.folder)
        self.path = self.home / "projects" / project / f"{self.id}.jsonl"

    def record(self, kind, **fields):
        common = {"type": kind, "uuid": str(uuid4()), "timestamp": self.next_time()}
        place = {"sessionId": self.id, "cwd": self.folder, "gitBranch": self.branch}
        self.append(common | place | fields)

    def user(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def prompt(self, text):
        self.user(text, origin={"kind": "human"}, promptSource="typed")

    def mid_turn(self, text, origin="human"):
        attachment = {"type": "queued_command", "prompt": text, "origin": {"kind": origin}}
        self.record("attachment", attachment=attachment)

    def reply(self, text):
        content = [{"type": "text", "text": text}]
        self.record("assistant", message={"role": "assistant", "content": content})

    def call(self, tool, **arguments):
        call = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": tool, "input": arguments}
        self.record("assistant", message={"role": "assistant", "content": [call]})
        return call["id"]

    def result(self, call_id, output, *, is_error=False, **fields):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self.user([result | {"is_error": is_error}], **fields)

    def command(self, text, error=None, exit_code=1):
        call_id = self.call("Bash", command=text)
        if error is None:
            self.result(call_id, "ok")
        else:
            self.result(call_id, f"Exit code {exit_code}\n{error}", is_error=True)

    def edit(self, path, *, fails=False):
        call_id = self.call("Edit", file_path=str(Path(self.folder, path)))
        self.result(call_id, "…", is_error=fails)

    def reject(self, command, remark=""):
        output = _REJECTED
        if remark:
            output += f" To tell you how to proceed, the user said:\n{remark}"
        self.result(self.call("Bash", command=command), output, is_error=True)

    def interrupt(self):
        self.user([{"type": "text", "text": "[Request interrupted by user]"}])

    def compact(self, summary):
        self.record("system", subtype="compact_boundary")
        self.user(summary, isCompactSummary=True)

    def fork(self):
        fork = ClaudeChat(self.folder, branch=self.branch, at=self.at)
        for record in self.list_records():
            fork.append(record | {"sessionId": fork.id})
        return fork

    def log_prompt(self, text, **fields):
        """In `history.jsonl`."""
        self.next_time()
        record = {"display": text, "pastedContents": {}, "project": self.folder}
        record |= {"timestamp": int(self.at.timestamp() * 1000), "sessionId": self.id}
        append_record(self.home / "history.jsonl", record | fields)


class CodexChat(_Chat):
    client = "codex-cli"

    def begin(self):
        self.home = Path(os.environ["CODEX_HOME"])
        name = f"{self.at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.path = self.home / "sessions" / name
        self.record("session_meta", id=self.id, cwd=self.folder, git={"branch": self.branch})

    def record(self, kind, **payload):
        self.append({"timestamp": self.next_time(), "type": kind, "payload": payload})

    def item(self, kind, **fields):
        item = {"type": kind, "id": str(uuid4())} | fields
        self.record("event_msg", type="item_completed", item=item)

    def prompt(self, text):
        self.record("event_msg", type="task_started")
        self.record("turn_context", cwd=self.folder)
        self.mid_turn(text)

    def mid_turn(self, text):
        content = [{"type": "input_text", "text": text}]
        self.record("response_item", type="message", role="user", content=content)
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])

    def call(self, tool, **arguments):
        call_id = f"call_{uuid4().hex}"
        call = {"name": tool, "arguments": json.dumps(arguments), "call_id": call_id}
        self.record("response_item", type="function_call", **call)
        return call_id

    def result(self, call_id, output):
        self.record("response_item", type="function_call_output", call_id=call_id, output=output)

    def command(self, text, error=None, exit_code=1):
        outcome = {"status": "failed", "exit_code": exit_code, "aggregated_output": error}
        if error is None:
            outcome = {"status": "completed", "exit_code": 0, "aggregated_output": "ok"}
        call_id = self.call("exec_command", cmd=text)
        self.item("CommandExecution", id=call_id, command=["/bin/bash", "-lc", text], **outcome)
        self.result(call_id, f"Process exited with code {outcome['exit_code']}\nOutput:\n{error}")

    def edit(self, path, *, fails=False):
        changes = {str(Path(self.folder, path)): {"type": "update"}}
        self.item("FileChange", changes=changes, status="failed" if fails else "completed")

    def interrupt(self):
        self.record("event_msg", type="turn_aborted", reason="interrupted")

    def compact(self, summary):
        self.record("compacted", message=summary, replacement_history=[])

    def log_prompt(self, text):
        """In `history.jsonl`."""
        self.next_time()
        record = {"session_id": self.id, "ts": int(self.at.timestamp()), "text": text}
        append_record(self.home / "history.jsonl", record)


class GeminiChat(_Chat):
    client = "gemini"

    def begin(self):
        self.home = Path(os.environ["GEMINI_CLI_HOME"], ".gemini")
        storage = self.home / "tmp" / Path(self.folder).name
        self.path = storage / f"chats/session-{self.at:%Y-%m-%dT%H-%M}-{self.id[:8]}.jsonl"
        self.append({"sessionId": self.id, "projectHash": "0" * 64, "kind": "main"})
        (storage / ".project_root").write_text(self.folder)

    def message(self, kind, content, **fields):
        message = {"id": str(uuid4()), "timestamp": self.next_time(), "type": kind} | fields
        self.append(message | {"content": content})
        self.append({"$set": {"lastUpdated": message["timestamp"]}})
        return message["id"]

    def prompt(self, text):
        return self.message("user", [{"text": text}])

    def reply(self, text):
        return self.message("gemini", text)

    def call(self, tool, output, status="success", **arguments):
        call = {"id": f"{tool}_0", "name": tool, "args": arguments, "status": "scheduled"}
        message_id = self.message("gemini", "", toolCalls=[call])
        result = [{"functionResponse": {"name": tool, "response": {"output": output}}}]
        call |= {"status": status, "result": result}
        self.message("gemini", "", id=message_id, toolCalls=[call])
        self.message("user", result)

    def command(self, text, error=None, exit_code=1):
        output = "Output: ok"
        if error is not None:
            output = f"Output: {error}\nExit Code: {exit_code}"
        output = f"<untrusted_context>\n{output}\nProcess Group PGID: 7\n</untrusted_context>"
        self.call("run_shell_command", output, command=text)

    def edit(self, path, *, fails=False):
        self.call("replace", "…", "error" if fails else "success", file_path=str(path))

    def interrupt(self):
        self.message("info", "Request cancelled.")

    def compact(self, summary):
        self.message("user", [{"text": f"<state_snapshot>{summary}</state_snapshot>"}])
        self.message("gemini", [{"text": "Got it."}])
        self.append({"$patch": {"removeIds": []}})


CHATS = (ClaudeChat, CodexChat, GeminiChat)
