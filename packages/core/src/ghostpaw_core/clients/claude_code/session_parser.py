"""The records of one conversation of Claude Code."""

import re
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.clients._interface import read_field
from ghostpaw_core.clients._line_reading import LineReading
from ghostpaw_core.clients._records import (
    OpenCalls,
    Record,
    RecordParser,
    ToolCall,
    absolute_path,
    check_exit_code,
    clean_text,
    has_private_words,
    join_text_parts,
    make_unique_id,
    parse_time,
    split_typed_text,
)
from ghostpaw_core.clients._transcripts import Step, StepKind
from ghostpaw_core.clients.claude_code import CLIENT, PLAN_START
from ghostpaw_core.text.redaction import drop_private

_BOOKKEEPING_TYPES = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch call-started cost-state custom-title declined-call
    file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation summary
    system tag tools-used worktree-state""".split()  # noqa: SIM905
)
_SHELL_TOOLS = ("Bash", "PowerShell")
_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_AGENT_TOOLS = ("Agent", "Task")
_QUESTION_TOOL = "AskUserQuestion"
# What a subagent does counts for its conversation. Its prompts and replies are between two models.
_SUBAGENT_KINDS = ("change", "command", "rejection")

_ANSWERS = "User has answered your questions"
_INTERRUPTION = "[Request interrupted by user"
_REJECTION = "The user doesn't want to proceed"
_BEFORE_REMARK = "the user said:\n"
# The client words this remark, when the person would rather talk than answer a question.
_OWN_REMARK = "The user wants to clarify these questions."
# It puts these into the agent's mouth.
_OWN_REPLIES = ("No response requested.", "API Error: ", "(no content)")
_EXIT_CODE = r"(?:Error: )?Exit code (-?\d+)\s*"
_TIMEOUT = "Command timed out"
_IN_BACKGROUND = "Command running in background"
_AFTER_ANSWERS = r'"(?:\. You can now|\. Read the answers| user notes:| selected preview:|\.?\Z)'
_SLASH_COMMAND = r"<command-name>([^<]*)</command-name>"
_FINISHED_TASK = r"<task-notification>\s*<task-id>(\w+)</task-id>"


class SessionParser(RecordParser):
    def __init__(self, path: str, *, is_subagent: bool = False) -> None:
        self._path = path
        self._is_subagent = is_subagent
        self._calls = OpenCalls()
        # The line of an interruption to which the agent hasn't responded yet.
        self._interruption_line: int | None = None

    def parse(self, record: Record, offset: int) -> list[Step] | None:
        record_type = record.get("type")
        if not record.get("sessionId"):
            record["sessionId"] = Path(self._path).stem
        if record_type == "assistant":
            steps = self._parse_agent_message(record, offset)
        elif record_type == "user":
            steps = self._parse_user_message(record, offset)
        elif record_type == "attachment":
            steps = self._parse_attachment(record)
        elif record_type in _BOOKKEEPING_TYPES:
            return []
        else:
            return None
        if steps and (self._is_subagent or record.get("isSidechain")):
            return [step for step in steps if step.kind in _SUBAGENT_KINDS]
        return steps

    def list_open_lines(self) -> list[int]:
        offsets = self._calls.list_offsets()
        if self._interruption_line is not None:
            offsets.append(self._interruption_line)
        return offsets

    def _parse_agent_message(self, record: Record, offset: int) -> list[Step]:
        self._interruption_line = None
        message = record["message"]
        texts = []
        for block in _list_blocks(message):
            if block["type"] == "tool_use":
                self._calls.add(block["id"], _read_call(block, offset))
            elif block["type"] == "text":
                texts.append(block["text"])
        if not texts or message.get("model") == "<synthetic>":
            return []
        text = clean_text("\n".join(texts)).strip()
        if not text or text.startswith(_OWN_REPLIES):
            return []
        return [_make_step("reply", record, text)]

    def _parse_user_message(self, record: Record, offset: int) -> list[Step]:
        blocks = _list_blocks(record["message"])
        steps = []
        has_result = False
        for block in blocks:
            if block["type"] == "tool_result":
                has_result = True
                steps += self._parse_result(record, block, offset)
        if has_result and len(blocks) == 1:
            return steps
        text = join_text_parts(blocks)
        if record.get("isCompactSummary"):
            return [_make_step("compaction", record, text)]
        if text.startswith(_INTERRUPTION):
            steps += self._note_interruption(record, offset)
        steps += self._read_finished_subagent(record, text)
        if _is_from_person(record):
            steps += _parse_prompt("prompt", record, text)
        return steps

    def _parse_attachment(self, record: Record) -> list[Step]:
        attachment = record["attachment"]
        if attachment["type"] != "queued_command":
            return []
        text = join_text_parts(attachment["prompt"])
        if _is_from_person(attachment) and attachment.get("commandMode", "prompt") == "prompt":
            return _parse_prompt("mid_turn", record, text)
        return self._read_finished_subagent(record, text)

    def _parse_result(self, record: Record, result: Record, offset: int) -> list[Step]:
        call = self._calls.pop(result["tool_use_id"], None)
        if result.get("is_error") or record.get("userFeedback"):
            return self._parse_error(record, result, call, offset)
        if call is None:
            # Its call was in a damaged line.
            if join_text_parts(result.get("content", "")).startswith(_ANSWERS):
                return _parse_answers(record, result)
            return []
        if call.tool in _SHELL_TOOLS and call.argument:
            exit_code = 0 if _has_ended(record, result) else None
            return [_make_step("command", record, call.argument, result, exit_code)]
        if call.tool in _EDIT_TOOLS and call.argument:
            path = absolute_path(read_field(record, "cwd"), call.argument)
            return [_make_step("change", record, path, result)]
        if call.tool == _QUESTION_TOOL:
            return _parse_answers(record, result)
        if call.tool in _AGENT_TOOLS and not _read_details(record).get("isAsync"):
            return self._read_subagent(record, read_field(_read_details(record), "agentId"))
        return []

    def _parse_error(
        self, record: Record, result: Record, call: ToolCall | None, offset: int
    ) -> list[Step]:
        output = join_text_parts(result.get("content", ""))
        remark = read_field(record, "userFeedback") or read_field(result, "userFeedback")
        if remark or output.startswith(_REJECTION):
            subject = f"{call.tool} {call.argument}".strip() if call else ""
            remark = remark or output.partition(_BEFORE_REMARK)[2]
            text, pasted = split_typed_text(remark, CLIENT)
            if remark.startswith(_OWN_REMARK) or not (text or pasted):
                return self._note_interruption(record, offset, subject)
            rejection = _make_step("rejection", record, text, result)
            return [rejection._replace(pasted=pasted, subject=subject)]
        if call is None or call.tool not in _SHELL_TOOLS or not call.argument:
            return []
        return _parse_failure(_make_step("command", record, call.argument, result), output)

    def _note_interruption(self, record: Record, offset: int, subject: str = "") -> list[Step]:
        """One interruption leaves a mark for each call that it stopped, and one of its own."""
        if self._interruption_line is not None:
            return []
        step = _make_step("interruption", record, "")
        self._interruption_line = offset
        return [step._replace(id=f"{step.id}/interruption", subject=subject)]

    def _read_finished_subagent(self, record: Record, text: str) -> list[Step]:
        """One that worked in the background."""
        if match := re.match(_FINISHED_TASK, text):
            return self._read_subagent(record, match[1])
        return []

    def _read_subagent(self, record: Record, agent_id: str) -> list[Step]:
        if self._is_subagent or not agent_id.isalnum():
            return []
        transcript = Path(self._path)
        steps = []
        # Earlier releases kept the file beside the conversation's.
        for folder in (transcript.with_suffix("") / "subagents", transcript.parent):
            file = folder / f"agent-{agent_id}.jsonl"
            with suppress(OSError):
                if file.is_file():
                    parser = SessionParser(str(file), is_subagent=True)
                    for line_steps in LineReading(str(file), parser, None):
                        steps += line_steps
        conversation = clean_text(record["sessionId"])
        return [step._replace(conversation=conversation) for step in steps]


def _make_step(
    kind: StepKind,
    record: Record,
    text: str,
    result: Record | None = None,
    exit_code: int | None = None,
) -> Step:
    # A fork keeps its original's times.
    step_id = make_unique_id(record.get("uuid"), record["timestamp"], text)
    if result:
        # A record may hold the results of several calls.
        step_id = f"{step_id}/{result['tool_use_id']}"
    return Step(
        kind,
        clean_text(step_id),
        clean_text(record["sessionId"]),
        parse_time(record["timestamp"]),
        clean_text(record.get("cwd") or ""),
        _read_branch(record),
        text,
        exit_code=exit_code,
    )


def _read_branch(record: Record) -> str:
    branch = clean_text(record.get("gitBranch") or "")
    # It writes that where there is no branch.
    if branch == "HEAD":
        return ""
    return branch


def _list_blocks(message: Record) -> list[Record]:
    content: str | list[Record] = message["content"]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content


def _read_call(block: Record, offset: int) -> ToolCall:
    argument = ""
    if isinstance(block.get("input"), dict):
        argument = read_field(block["input"], "command", "file_path", "notebook_path")
    return ToolCall(offset, clean_text(block["name"]), argument)


def _read_details(record: Record) -> Record:
    details = record.get("toolUseResult")
    if isinstance(details, dict):
        return details
    return {}


def _is_from_person(message: Record) -> bool:
    """Earlier releases and `claude -p` name no origin."""
    if message.get("isMeta") or message.get("rowSource") == "harness":
        return False
    origin = message.get("origin")
    return not origin or origin["kind"] == "human"


def _parse_prompt(kind: StepKind, record: Record, prompt: str) -> list[Step]:
    text, pasted = split_typed_text(prompt, CLIENT)
    subject = ""
    # The person may start a turn without a word: by approving a plan, or by calling a skill.
    is_wordless_turn = prompt.startswith((PLAN_START, "<command-message>"))
    if prompt.startswith(PLAN_START):
        subject = prompt.removeprefix(PLAN_START).strip()
    elif prompt.startswith("<command-") and (command := re.search(_SLASH_COMMAND, prompt)):
        subject = command[1]
    if not (text or pasted or is_wordless_turn or has_private_words(prompt, CLIENT)):
        return []
    return [_make_step(kind, record, text)._replace(pasted=pasted, subject=subject)]


def _has_ended(record: Record, result: Record) -> bool:
    details = _read_details(record)
    if details.get("backgroundTaskId") or details.get("interrupted"):
        return False
    output = result.get("content")
    return not (isinstance(output, str) and output.startswith(_IN_BACKGROUND))


def _parse_failure(command: Step, output: str) -> list[Step]:
    if output.startswith(_TIMEOUT):
        return [command._replace(has_failed=True, error=output)]
    match = re.match(_EXIT_CODE, output)
    if not match:
        # A rule, a hook or the client itself refused it.
        return []
    error = output[match.end() :].rstrip()
    if error.startswith(_INTERRUPTION):
        return [command]
    return [command._replace(has_failed=True, exit_code=check_exit_code(match[1]), error=error)]


def _parse_answers(record: Record, result: Record) -> list[Step]:
    answers = _read_details(record).get("answers")
    if not answers:
        answers = _split_answers(drop_private(join_text_parts(result["content"])))
    steps = []
    for number, question in enumerate(answers):
        text, pasted = split_typed_text(read_field(answers, question), CLIENT)
        if text or pasted:
            step = _make_step("answer", record, text, result)
            step_id = f"{step.id}/{number}"
            steps.append(step._replace(id=step_id, pasted=pasted, subject=clean_text(question)))
    return steps


def _split_answers(output: str) -> dict[str, str]:
    """As in `…: "Which port?"="5433", "Which host?"="db". You can now continue`.

    Quotes aren't escaped. In doubt an answer ends early, so that it gets none of the agent's words.
    """
    question, *parts = output.partition('"')[2].split('"="')
    answers = {}
    for part in parts[:-1]:
        answer, _, next_question = part.partition('", "')
        answers[question] = answer
        question = next_question
    if parts:
        answers[question] = parts[-1]
    return {question: re.split(_AFTER_ANSWERS, text)[0] for question, text in answers.items()}
