"""A run of Codex CLI without a shell, hooks or a transcript."""

import json
from pathlib import Path

from ghostpaw_core.clients._one_shot import OneShot, Question

# `apply_patch` can't be switched off. The read-only sandbox stops it.
_DISABLED_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "apps", "plugins", "multi_agent", "goals"),
    *("view_image", "image_generation"),
)
_ANSWER_FILE = "answer.json"


class CodexCliOneShot(OneShot):
    program = "codex"

    def prepare_arguments(self, question: Question, folder: Path) -> list[str]:
        schema_file = folder / "schema.json"
        schema_file.write_text(json.dumps(question.answer_schema), "utf-8")
        arguments = ["exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check"]
        arguments += ["-s", "read-only", "-c", 'web_search="disabled"']
        for feature in _DISABLED_FEATURES:
            arguments += ["--disable", feature]
        arguments += ["--output-schema", str(schema_file), "-o", str(folder / _ANSWER_FILE)]
        return [*arguments, question.instructions]

    def read_answer(self, output: str, folder: Path) -> object:
        return json.loads((folder / _ANSWER_FILE).read_bytes())

    def read_failure(self, output: str, errors: str) -> str:
        """It repeats its input before the cause."""
        return super().read_failure(output, errors.rpartition("</stdin>")[2])
