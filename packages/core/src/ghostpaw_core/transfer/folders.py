"""Finding the files to import among the given files and folders."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.transfer.formats import Reader, is_own_export, read_source
from ghostpaw_core.transfer.import_job import PassedOver
from ghostpaw_core.transfer.source import FileOrPath, SizeLimit, Source

MOST_FILES = 10_000
_TOOL_FOLDERS = (".git", ".hg", ".svn", ".jj", "node_modules", "site-packages", "__pycache__")
# A virtual environment and a cache may have any name, but each has such a file.
_TOOL_FOLDER_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")
_UNKNOWN_FORMAT = "Not in a format that is read from a folder."


class FileFinder:
    """Reads each file once, and tells its format. A file that is named must be readable."""

    def __init__(self, readers: Mapping[str, Reader], format: str | None) -> None:
        self.found: list[tuple[Source, str]] = []
        self.passed_over: list[PassedOver] = []
        self.has_folder = False
        self._readers = readers
        self._format = format
        self._folder_readers = readers
        if format:
            self._format = limits.choice(format, "format", readers)
            self._folder_readers = {self._format: readers[self._format]}
        self._real_paths: set[str] = set()
        self._total_bytes = 0

    def read_all(self, files: Iterable[FileOrPath]) -> None:
        folders = []
        named_files: list[FileOrPath] = []
        for file in files:
            if isinstance(file, str | os.PathLike) and _is_folder(file):
                folders.append(Path(file).expanduser())
            else:
                named_files.append(file)
        self.has_folder = bool(folders)
        is_alone = len(named_files) == 1 and not folders
        for file in named_files:
            self._add(*read_source(file, self._format, self._readers, show_path=not is_alone))
        for folder in folders:
            for path in self._walk(folder):
                self._read_found_file(path)

    def _walk(self, top: Path) -> Iterator[Path]:
        for parent, folder_names, file_names in os.walk(top, onerror=_refuse_unreadable_folder):
            entered_names = []
            for name in sorted(folder_names):
                folder = Path(parent, name)
                if reason := _reason_to_stay_out(folder):
                    self._pass_over(folder, reason)
                else:
                    entered_names.append(name)
            folder_names[:] = entered_names
            for name in sorted(file_names):
                yield Path(parent, name)

    def _read_found_file(self, path: Path) -> None:
        if os.path.realpath(path) in self._real_paths:
            return
        readers = {
            name: reader
            for name, reader in self._folder_readers.items()
            if path.name.lower().endswith(reader.name_endings)
        }
        if reason := _reason_not_to_read(path, readers):
            self._pass_over(path, reason)
            return
        source = Source.read(path, show_path=True)
        if not source.data.strip():
            self._pass_over(path, "Empty.")
            return
        format_name = self._detect_format(source, readers)
        if format_name:
            SizeLimit(readers[format_name].max_bytes, format_name).check(
                source.label, len(source.data)
            )
            self._add(source, format_name)

    def _detect_format(self, source: Source, readers: Mapping[str, Reader]) -> str | None:
        """None if the file is passed over."""
        path = Path(source.label)
        try:
            is_export = is_own_export(source)
        except InvalidInputError:
            # Many settings files are JSON with comments.
            self._pass_over(path, "Not valid JSON in UTF-8. Import it alone to see why.")
            return None
        if is_export and not self._format:
            # It could change and erase records in every project.
            self._pass_over(path, "An export, which is imported only if it is named.")
            return None
        for name, reader in readers.items():
            if reader.recognizes(source) and reader.is_wanted_from_folder(source):
                return name
        self._pass_over(path, _UNKNOWN_FORMAT)
        return None

    def _add(self, source: Source, format_name: str) -> None:
        if source.path:
            real_path = os.path.realpath(source.path)
            if real_path in self._real_paths:
                return
            self._real_paths.add(real_path)
        self.found.append((source, format_name))
        self._total_bytes += len(source.data)
        if len(self.found) > MOST_FILES or self._total_bytes > limits.IMPORT_BYTES:
            raise InvalidInputError(
                f"One import takes at most {MOST_FILES:,} files, "
                f"and {limits.IMPORT_BYTES // 2**20} MB in all.",
                recovery="Nothing was imported. Name fewer files, or a smaller folder.",
            )

    def _pass_over(self, path: Path, reason: str) -> None:
        self.passed_over.append(PassedOver(str(path), reason))


def _is_folder(file: str | os.PathLike[str]) -> bool:
    # As a `Path`, an empty name would be the current folder.
    return os.path.isdir(os.path.expanduser(file))  # noqa: PTH111, PTH112


def _reason_to_stay_out(folder: Path) -> str | None:
    if folder.is_symlink():
        return "A link."
    has_mark = any(os.path.lexists(folder / mark) for mark in _TOOL_FOLDER_MARKS)
    if has_mark or folder.name in _TOOL_FOLDERS:
        return "A tool's own folder."
    if os.path.lexists(folder / ".git"):
        return "Another checkout."
    return None


def _reason_not_to_read(path: Path, readers: Mapping[str, Reader]) -> str | None:
    """`readers` are those that take a file of this name."""
    # What a link leads to inside the folder is read under its own name.
    if path.is_symlink():
        return "A link."
    # macOS keeps a file's attributes in `._name` on other systems' disks.
    if not readers or not path.is_file() or path.name.startswith("._"):
        return _UNKNOWN_FORMAT
    if path.stat().st_size > max(reader.max_bytes for reader in readers.values()):
        return "Too large."
    return None


def _refuse_unreadable_folder(error: OSError) -> None:
    raise InvalidInputError(
        f"Can't read {error.filename}: {error.strerror}.",
        recovery="Nothing was imported. Name the folders that can be read.",
    )
