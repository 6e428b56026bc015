"""Following the `@path` imports of instruction files, as far as they stay inside the project."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ghostpaw_codex._entities.statements.file_patterns import (
    CLIENT_FOLDERS,
    find_inherited_patterns,
    read_file_patterns,
)
from ghostpaw_codex._entities.ties.project_files import stored_path
from ghostpaw_codex._formats.intake import is_personal_source
from ghostpaw_codex._schema.personal_files import is_personal_file
from ghostpaw_core.clients import find_import_names, follow_imports, read_files
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.text import clip
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.source import MARKDOWN_BYTES, MARKDOWN_SUFFIXES

# As many as Claude Code follows.
_MOST_HOPS = 4
_PROSE_SUFFIXES = (*MARKDOWN_SUFFIXES, ".mdc", ".mdx", ".txt")
_TEAM_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", "README.md")
# Unlike `@ann` and `@types/node`.
_LIKE_A_PATH = re.compile(r"[./~].*|.*\.[A-Za-z]\w{0,7}")
_CLOSING_MARKS = ".,;:!?)*_"


@dataclass(eq=False)
class InstructionFile:
    """`import_lines` are the lines whose imports have been reported."""

    job: ImportJob
    project: Path | None
    patterns: tuple[str, ...]
    hops: int = 0
    inherits_patterns: bool = False
    is_private: bool = False
    imports: list["InstructionFile"] = field(default_factory=list)
    import_lines: set[int] = field(default_factory=set)


def gather_files(jobs: Sequence[ImportJob]) -> list[InstructionFile]:
    """The jobs' files, and then those that they import."""
    files = []
    for job in jobs:
        project = _find_project(job)
        files.append(InstructionFile(job, project, _own_patterns(job, project)))
    if len(files) == 1:
        _recall_inherited_patterns(files[0])
    by_path = {file.job.source.path.resolve(): file for file in files if file.job.source.path}
    # The list grows while it is read.
    for file in files:
        lines = file.job.source.text.split("\n")
        for line, name in find_import_names(file.job.source.text):
            is_alone = lines[line - 1].strip() == f"@{name}"
            path = _find_readable_file(file, line, name, is_alone)
            if path is None:
                continue
            real_path = path.resolve()
            if real_path not in by_path:
                if file.hops == _MOST_HOPS:
                    _report(file, line, name, f"is more than {_MOST_HOPS} imports deep")
                    continue
                job = jobs[0].add_linked_file(path, MARKDOWN_BYTES)
                patterns = _own_patterns(job, file.project)
                by_path[real_path] = InstructionFile(job, file.project, patterns, file.hops + 1)
                files.append(by_path[real_path])
            file.imports.append(by_path[real_path])
            file.import_lines.add(line)
    _hand_down_patterns(files)
    _mark_private_files(files)
    return files


def _find_readable_file(file: InstructionFile, line: int, name: str, is_alone: bool) -> Path | None:
    """The file that `@name` means. If it may not be read, that is reported."""
    name = name.partition("#")[0].rstrip(_CLOSING_MARKS)
    is_meant_as_path = is_alone or bool(_LIKE_A_PATH.fullmatch(name))
    source_path = file.job.source.path
    if source_path is None or file.project is None:
        if is_meant_as_path:
            _report(file, line, name, "can't be found from a pipe")
        return None
    if source_path.is_symlink():
        source_path = source_path.resolve()
    path = source_path.parent / os.path.expanduser(name)  # noqa: PTH111
    real_path = Path(os.path.realpath(path))
    if not real_path.is_relative_to(file.project):
        problem = "is outside the project"
    elif not os.path.isfile(real_path):  # noqa: PTH113
        if not is_meant_as_path:
            return None
        problem = "is missing"
    elif real_path.suffix.lower() not in _PROSE_SUFFIXES and real_path.name != "README":
        problem = "is no Markdown or text file"
    else:
        return path
    _report(file, line, name, problem)
    return None


def _report(file: InstructionFile, line: int, name: str, problem: str) -> None:
    file.job.cannot_map(line, f"The import @{clip(name, 200)} {problem}, and was not read.")
    file.import_lines.add(line)


def _find_project(job: ImportJob) -> Path | None:
    """The folder that the file's imports may not leave. The home folder is no project."""
    if job.source.path is None:
        return None
    folder = job.source.path.absolute().parent.resolve()
    candidates = []
    if checkout := checkout_of(folder):
        candidates.append(checkout.top)
    if job.scope and scopes.is_folder(job.scope):
        candidates.append(Path(job.scope).expanduser().resolve())
    candidates += scopes.caller_folders()
    if holder := _holder_of_client_folder(folder):
        candidates.append(holder)
    home = Path.home().resolve()
    for candidate in candidates:
        if folder.is_relative_to(candidate) and not home.is_relative_to(candidate):
            return candidate
    return folder


def _holder_of_client_folder(folder: Path) -> Path | None:
    for parent in (folder, *folder.parents):
        if parent.name in CLIENT_FOLDERS:
            return parent.parent
    return None


def _own_patterns(job: ImportJob, project: Path | None) -> tuple[str, ...]:
    path = job.source.name
    if job.source.path:
        path = stored_path(job.source.path, project)
    return read_file_patterns(job.source.text, path)


def _recall_inherited_patterns(file: InstructionFile) -> None:
    """A file that came in by way of a rule keeps its patterns when it is imported alone."""
    job = file.job
    if file.patterns or job.source.path is None:
        return
    scope = scopes.resolve_for_reading(job.db, job.scope)
    path = stored_path(job.source.path, scopes.working_folder(job.db, scope))
    sql = f"""SELECT provenance FROM codex_ties CROSS JOIN codex_beliefs ON id = belief_id
        WHERE path = :path AND line IS NOT NULL AND ended_at IS NULL AND {scopes.visible_sql()}
        ORDER BY id DESC"""
    provenance = fetch_value(job.db, sql, {"path": path, "scope": scope})
    file.patterns = find_inherited_patterns(provenance)
    file.inherits_patterns = bool(file.patterns)


def _hand_down_patterns(files: Sequence[InstructionFile]) -> None:
    """What only rules for some files import holds for those files too."""
    rules = [file for file in files if file.patterns]
    imported_by_rules = _reach(rules, lambda file: True)
    general = _reach(set(files) - imported_by_rules, lambda file: not file.patterns)
    for rule in rules:
        for file in _reach([rule], lambda file: file not in rules) - general - {rule}:
            file.patterns = tuple(dict.fromkeys(file.patterns + rule.patterns))
            file.inherits_patterns = True


def _mark_private_files(files: Sequence[InstructionFile]) -> None:
    """What a personal file imports is private, unless one of the team's imports it too."""
    personal_paths: set[Path] = set()
    team_paths: set[Path] = set()
    # The personal file needn't be part of this import.
    for project in {file.project for file in files if file.project}:
        personal_files = read_files(project.glob("*.local.md"))
        personal_paths.update(follow_imports(personal_files, _MOST_HOPS, project))
        team_paths.update(_find_team_paths(project))
    personal = set()
    of_the_team = set()
    for file in files:
        if file.job.source.path is None:
            continue
        path = file.job.source.path.resolve()
        if is_personal_source(file.job) or path in personal_paths - team_paths:
            personal.add(file)
        elif path in team_paths:
            of_the_team.add(file)
    reached = _reach(personal, lambda file: True)
    shared = _reach((set(files) - reached) | of_the_team, lambda file: file not in personal)
    for file in reached - shared:
        file.is_private = True


def _find_team_paths(project: Path) -> set[Path]:
    """The project's main files and their imports, but not by way of a personal file."""
    paths: set[Path] = set()
    found = read_files(project / name for name in _TEAM_FILES)
    while found:
        new_files = {
            path: text
            for path, text in found.items()
            if path not in paths and not is_personal_file(str(path))
        }
        paths.update(new_files)
        found = follow_imports(new_files, 1, project)
    return paths


def _reach(
    starts: Iterable[InstructionFile], may_enter: Callable[[InstructionFile], bool]
) -> set[InstructionFile]:
    """The starts, and all that their imports lead to."""
    waiting = list(starts)
    reached = set(waiting)
    while waiting:
        for file in waiting.pop().imports:
            if file not in reached and may_enter(file):
                reached.add(file)
                waiting.append(file)
    return reached
