"""The records of one conversation of Codex CLI.

It reports each finished step as an item. Earlier releases didn't, and left only events for messages
and the model's own view of its tool calls. Both are read.
"""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from ghostpaw_core.clients._interface import read_field
from ghostpaw_core.clients._records import (
    OpenCalls,
    Record,
    RecordParser,
    ToolCall,
    absolute_path,
    check_exit_code,
    clean_text,
    derive_id,
    has_private_words,
    join_text_parts,
    make_unique_id,
    parse_time,
    split_typed_text,
    with_outcome,
)
from ghostpaw_core.clients._transcripts import Step, StepKind
from ghostpaw_core.clients.codex_cli import CLIENT, PATCHED_FILE
from ghostpaw_core.text.secrets import MASK

_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_PATCH_TOOL = "apply_patch"
_QUESTION_TOOL = "request_user_input"
_SHELL_OPTIONS = ("-c", "-lc", "-Command")
# What a subagent does counts for its parent. Its prompts and replies are between two models.
_SUBAGENT_KINDS = ("change", "command")
_UUID_CHARS = 36
# In the lines before a command's output.
_EXIT_CODE = r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$"
_STILL_RUNNING = "Process running with session ID"


class RolloutParser(RecordParser):
    def __init__(self, path: str) -> None:
        # The file's name has the id, which helps if its first line is damaged.
        # That of a reverted conversation goes on with "_" and another id.
        name = re.split("[._]", Path(path).name)[0]
        self._conversation = clean_text(name[-_UUID_CHARS:])
        self._first_ancestor = self._conversation
        self._is_subagent = False
        # A subagent's records before this one are copies of its parent's.
        self._first_own_ordinal = 0
        self._has_items = False
        self._folder = ""
        self._branch = ""
        self._origin = ""
        self._calls = OpenCalls()
        # The lines that the parser's state comes from, by what they say.
        self._lines: dict[str, int] = {}

    def parse(self, record: Record, offset: int) -> list[Step] | None:
        steps = []
        match record.get("type"):
            case "event_msg":
                steps = self._parse_event(record, offset)
            case "response_item":
                steps = self._parse_model_item(record, offset)
            case "compacted":
                summary = read_field(record["payload"], "message")
                steps = [self._make_numbered_step("compaction", record, summary)]
            case "session_meta":
                self._note_session(record["payload"], offset)
            case "turn_context":
                self._folder = read_field(record["payload"], "cwd") or self._folder
                self._lines["folder"] = offset
            case "token_usage_record" | "world_state":
                pass
            case _:
                return None
        if not self._is_subagent:
            return steps
        if not self._conversation or record.get("ordinal", 0) < self._first_own_ordinal:
            return []
        return [step for step in steps if step.kind in _SUBAGENT_KINDS]

    def list_open_lines(self) -> list[int]:
        return [*self._lines.values(), *self._calls.list_offsets()]

    def _note_session(self, session: Record, offset: int) -> None:
        self._first_ancestor = read_field(session, "forked_from_id", "id")
        if "session" in self._lines:
            # An earlier release's fork copies its parent's lines, with this one.
            self._lines["ancestor"] = offset
            return
        self._lines["session"] = offset
        self._conversation = read_field(session, "id") or self._conversation
        self._folder = read_field(session, "cwd")
        self._has_items = session.get("history_mode") == "paginated"
        source = session.get("source")
        is_own_agent = isinstance(source, dict) and ("subagent" in source or "internal" in source)
        if is_own_agent or session.get("thread_source") == "subagent":
            self._is_subagent = True
            self._conversation = _find_parent(session)
            self._first_own_ordinal = session.get("subagent_history_start_ordinal") or 0
        git = session.get("git") or {}
        self._branch = read_field(git, "branch")
        self._origin = read_field(git, "repository_url")

    def _parse_event(self, record: Record, offset: int) -> list[Step]:
        event = record["payload"]
        match event["type"]:
            case "item_completed":
                return self._parse_item(record, event["item"], offset)
            case "user_message":
                prompt = self._make_numbered_step("prompt", record, clean_text(event["message"]))
                return self._keep_typed_words(prompt, offset)
            case "agent_message":
                self._lines["reply"] = offset
                return [self._make_numbered_step("reply", record, clean_text(event["message"]))]
            case "task_started":
                self._lines["turn"] = offset
                self._lines.pop("prompt", None)
            case "task_complete":
                self._lines.pop("turn", None)
            case "turn_aborted":
                self._lines.pop("turn", None)
                if event.get("reason") == "interrupted":
                    return [self._make_numbered_step("interruption", record, "")]
        return []

    def _parse_item(self, record: Record, item: Record, offset: int) -> list[Step]:
        match item["type"]:
            case "UserMessage":
                text = join_text_parts(item["content"])
                return self._keep_typed_words(self._make_message("prompt", record, text), offset)
            case "AgentMessage":
                self._lines["reply"] = offset
                if text := join_text_parts(item["content"]).strip():
                    return [self._make_message("reply", record, text)]
            case "CommandExecution":
                self._calls.pop(item["id"], None)
                # One that was refused has no exit code.
                has_run = item.get("exit_code") is not None and item.get("status") != "declined"
                if has_run and item.get("source") != "user_shell":
                    text = _format_command(item["command"])
                    command = self._make_step("command", record, item["id"], text)
                    output = read_field(item, "aggregated_output")
                    return [with_outcome(command, check_exit_code(item["exit_code"]), output)]
            case "FileChange":
                self._calls.pop(item["id"], None)
                if item["status"] == "completed":
                    return self._make_changes(record, item["id"], _list_paths(item["changes"]))
        return []

    def _keep_typed_words(self, prompt: Step, offset: int) -> list[Step]:
        text, _ = split_typed_text(prompt.text, CLIENT)
        if not text and not has_private_words(prompt.text, CLIENT):
            return []
        if "turn" in self._lines and "prompt" in self._lines:
            return [prompt._replace(kind="mid_turn", text=text)]
        self._lines["prompt"] = offset
        return [prompt._replace(text=text)]

    def _parse_model_item(self, record: Record, offset: int) -> list[Step]:
        item = record["payload"]
        if item["type"] in ("function_call", "custom_tool_call"):
            if argument := _read_argument(item):
                self._calls.add(item["call_id"], ToolCall(offset, item["name"], argument))
        elif item["type"] in ("function_call_output", "custom_tool_call_output"):
            call = self._calls.pop(item["call_id"], None)
            if call is not None:
                output = join_text_parts(item["output"])
                return self._parse_output(record, item["call_id"], call, output)
        elif item.get("role") == "assistant" and "reply" not in self._lines:
            # Where events report the replies, those count, as they are without hidden markup.
            text = join_text_parts(item["content"]).strip()
            if text:
                return [self._make_numbered_step("reply", record, text)]
        return []

    def _parse_output(
        self, record: Record, call_id: str, call: ToolCall, output: str
    ) -> list[Step]:
        """That of a call which no item has reported."""
        if call.tool == _QUESTION_TOOL:
            return self._parse_answers(record, call_id, call.argument, output)
        exit_code, printed = _split_output(output)
        if call.tool == _PATCH_TOOL:
            if exit_code == 0 or printed.startswith("Success."):
                return self._make_changes(record, call_id, re.findall(PATCHED_FILE, call.argument))
            return []
        command = self._make_step("command", record, call_id, call.argument)
        if exit_code is not None:
            return [with_outcome(command, exit_code, printed)]
        if _STILL_RUNNING in output and not self._has_items:
            return [command]
        return []

    def _parse_answers(self, record: Record, call_id: str, call: str, output: str) -> list[Step]:
        if not output.startswith("{"):
            return []
        answers = json.loads(output)["answers"]
        steps = []
        for number, question in enumerate(json.loads(call)["questions"]):
            parts = answers.get(question["id"], {}).get("answers", [])
            answer = "\n".join(part.removeprefix("user_note: ") for part in parts)
            text, _ = split_typed_text(clean_text(answer), CLIENT)
            if text and question.get("isSecret"):
                # The client hid it as it was typed.
                text = MASK
            if text:
                step = self._make_step("answer", record, f"{call_id}/{number}", text)
                steps.append(step._replace(subject=read_field(question, "question")))
        return steps

    def _make_changes(self, record: Record, call_id: str, paths: list[str]) -> list[Step]:
        steps = []
        for number, path in enumerate(paths):
            text = absolute_path(self._folder, clean_text(path))
            steps.append(self._make_step("change", record, f"{call_id}/{number}", text))
        return steps

    def _make_message(self, kind: StepKind, record: Record, text: str) -> Step:
        if item_id := record["payload"]["item"].get("id"):
            return self._make_step(kind, record, item_id, text)
        return self._make_numbered_step(kind, record, text)

    def _make_numbered_step(self, kind: StepKind, record: Record, text: str) -> Step:
        """A fork copies its parent's records with new times, but in the same order."""
        self.numbered_steps += 1
        step_id = derive_id(self._first_ancestor, self.numbered_steps, kind, text)
        return self._make_step(kind, record, step_id, text)

    def _make_step(self, kind: StepKind, record: Record, step_id: str, text: str) -> Step:
        at = parse_time(record["timestamp"])
        step_id = make_unique_id(step_id, self._first_ancestor, text)
        step = Step(kind, step_id, self._conversation, at, self._folder, self._branch, text)
        return step._replace(origin=self._origin)


def _find_parent(session: Record) -> str:
    """The person's conversation, also for a subagent's subagent, where the release names it."""
    root = read_field(session, "session_id")
    if root and root != session.get("id"):
        return root
    match session:
        case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
            return clean_text(parent)
    return read_field(session, "parent_thread_id")


def _list_paths(changes: Record) -> list[str]:
    paths = []
    for path, change in changes.items():
        paths.append(path)
        if new_path := change.get("move_path"):
            paths.append(new_path)
    return paths


def _read_argument(call: Record) -> str:
    """The command, the patch or the questions. Other tools' calls aren't kept."""
    if call["name"] == _PATCH_TOOL:
        return read_field(call, "input") or read_field(json.loads(call["arguments"]), "input")
    if call["name"] in _SHELL_TOOLS:
        arguments = json.loads(call["arguments"])
        return _format_command(arguments.get("cmd") or arguments["command"])
    if call["name"] == _QUESTION_TOOL:
        return read_field(call, "arguments")
    return ""


def _format_command(command: Any) -> str:
    """What the model wrote, without the shell that ran it."""
    if isinstance(command, str):
        return clean_text(command)
    if len(command) >= 3 and command[-2] in _SHELL_OPTIONS and _is_shell(command[0]):
        return clean_text(command[-1])
    return clean_text(shlex.join(command))


def _is_shell(program: str) -> bool:
    return program.removesuffix(".exe").endswith(("sh", "powershell"))


def _split_output(output: str) -> tuple[int | None, str]:
    """A tool's exit code, if it ran to its end, and what it printed."""
    if output.startswith('{"output"'):
        result = json.loads(output)
        return check_exit_code(result["metadata"]["exit_code"]), clean_text(result["output"])
    head, _, printed = output.partition("\nOutput:\n")
    if match := re.search(_EXIT_CODE, head):
        return check_exit_code(match[1]), printed
    return None, output
