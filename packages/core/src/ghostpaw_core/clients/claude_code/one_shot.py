"""A run of Claude Code without tools, hooks or a transcript."""

import json
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.clients._one_shot import OneShot, Question


class ClaudeCodeOneShot(OneShot):
    program = "claude"

    def prepare_arguments(self, question: Question, folder: Path) -> list[str]:
        # Unlike `--bare`, `--safe-mode` keeps the login of a subscription.
        return [
            *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config"),
            *("--no-session-persistence", "--system-prompt", question.instructions),
            *("--output-format", "json", "--json-schema", json.dumps(question.answer_schema)),
        ]

    def read_answer(self, output: str, folder: Path) -> object:
        result = json.loads(output)
        if result.get("is_error"):
            raise ValueError(output)
        return result["structured_output"]

    def read_failure(self, output: str, errors: str) -> str:
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(output)["result"])
        return super().read_failure(output, errors)
