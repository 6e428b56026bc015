"""A run of Gemini CLI without tools or hooks. It can't be kept from writing a transcript."""

import json
import shutil
from pathlib import Path

from ghostpaw_core.clients._one_shot import FOLDER_PREFIX, OneShot, Question
from ghostpaw_core.clients.gemini.transcripts import find_project_folder, list_storage_folders

_SETTINGS = {"hooksConfig": {"enabled": False}, "tools": {"core": []}}
# It ignores an untrusted folder's settings, and reads them before `--skip-trust` takes effect.
_VARIABLES = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}


class GeminiOneShot(OneShot):
    program = "gemini"
    variables = _VARIABLES

    def prepare_arguments(self, question: Question, folder: Path) -> list[str]:
        (folder / ".gemini").mkdir()
        (folder / ".gemini/settings.json").write_text(json.dumps(_SETTINGS), "utf-8")
        # It has no flag for a schema.
        schema = json.dumps(question.answer_schema)
        prompt = f"{question.instructions} Answer only with JSON of this schema: {schema}"
        isolation = ["-e", "none", "--allowed-mcp-server-names", "none", "--skip-trust"]
        return ["-p", prompt, "-o", "json", *isolation]

    def read_answer(self, output: str, folder: Path) -> object:
        response = json.loads(output)["response"]
        # The model may put a code fence around it.
        return json.loads(response[response.index("{") : response.rindex("}") + 1])

    def remove_traces(self, folder: Path) -> None:
        """Also those of earlier runs that were killed, once their folders are gone."""
        for storage in map(Path, list_storage_folders()):
            if not storage.name.startswith(FOLDER_PREFIX):
                continue
            run_folder = Path(find_project_folder(storage))
            if run_folder == folder or not run_folder.exists():
                shutil.rmtree(storage, ignore_errors=True)
