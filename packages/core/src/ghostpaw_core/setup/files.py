"""Reading and replacing a client's files."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.errors import ConflictError, InvalidInputError, StorageError


class FileEdit(NamedTuple):
    """A file's text before and after. It is None where there is no file."""

    file: Path
    before: str | None
    after: str | None


class Changes:
    """New texts for some files. `apply` writes all of them or none."""

    def __init__(self) -> None:
        self._edits: dict[Path, FileEdit] = {}

    def read(self, file: Path) -> str | None:
        """The text as it will be."""
        return self._find_edit(file).after

    def write(self, file: Path, text: str | None) -> None:
        """None deletes the file."""
        self._edits[file.resolve()] = self._find_edit(file)._replace(after=text)

    def list_edits(self) -> list[FileEdit]:
        return [edit for edit in self._edits.values() if edit.before != edit.after]

    def list_new_folders(self) -> list[Path]:
        """Those that `apply` will make, the deepest first."""
        files = [edit.file for edit in self.list_edits()]
        folders = {folder for file in files for folder in file.parents if not folder.exists()}
        return sorted(folders, reverse=True)

    def apply(self) -> None:
        new_folders = self.list_new_folders()
        done = []
        try:
            for edit in self.list_edits():
                _apply_edit(edit)
                done.append(edit)
        except BaseException:
            for edit in reversed(done):
                _set_text(edit.file, edit.before)
            remove_empty_folders(new_folders)
            raise

    def _find_edit(self, file: Path) -> FileEdit:
        # Two clients' folders may be links to the same one.
        target = file.resolve()
        if target not in self._edits:
            text = read_text(file)
            self._edits[target] = FileEdit(file, text, text)
        return self._edits[target]


def remove_empty_folders(folders: list[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        # `rmdir` fails while it holds anything.
        with suppress(OSError):
            folder.rmdir()


def refuse_links_out_of(project: Path, edits: list[FileEdit]) -> None:
    """A cloned project's link may lead to any file of the user's."""
    for edit in edits:
        target = edit.file.resolve()
        if edit.file.is_relative_to(project) and not target.is_relative_to(project.resolve()):
            raise InvalidInputError(
                f"{edit.file} leads out of this project, to {target}.",
                recovery="Nothing was changed. Remove the link, or leave out --project.",
            )


def read_text(file: Path) -> str | None:
    """The file's text with its own line ends, or None if there is no such file."""
    if not file.exists():
        return None
    with report_unreadable(file):
        return file.read_bytes().decode()


@contextmanager
def report_unreadable(file: Path) -> Iterator[None]:
    """Turn a failure to parse or edit this file's text into an error that names the file."""
    try:
        yield
    except ValueError as error:
        raise _unreadable_error(file, str(error)) from error
    except (TypeError, AttributeError, LookupError) as error:
        raise _unreadable_error(file, "its servers or hooks have an unknown shape") from error


def _unreadable_error(file: Path, cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"Can't read {file}: {cause}.", recovery="Nothing was changed. Correct that file."
    )


def _apply_edit(edit: FileEdit) -> None:
    if read_text(edit.file) != edit.before:
        raise ConflictError(
            f"Another program has just changed {edit.file}.",
            recovery="Nothing was changed. Try again.",
        )
    # Replacing a file needs no right to write it, so the system wouldn't refuse.
    if edit.before is not None and not edit.file.stat().st_mode & stat.S_IWUSR:
        raise StorageError(
            f"{edit.file} is read-only.", recovery="Nothing was changed. Make it writable."
        )
    try:
        _set_text(edit.file, edit.after)
    except OSError as error:
        raise StorageError(
            f"Can't write {edit.file}: {error.strerror}.",
            recovery="Nothing was changed. Check that file and its folder.",
        ) from error


def _set_text(file: Path, text: str | None) -> None:
    # A link into someone's dotfiles stays a link, so its target is emptied and never deleted.
    target = file.resolve()
    if text is not None:
        _replace_file(target, text)
    elif not file.is_symlink():
        file.unlink()
    elif target.suffix == ".json":
        _replace_file(target, "{}\n")
    else:
        _replace_file(target, "")


def _replace_file(file: Path, text: str) -> None:
    """Write the file in one step, and keep its permissions."""
    # Keys may later be put into a settings file that is made here, and data into its folder.
    is_private = file.exists() or file.suffix in (".json", ".toml")
    file.parent.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    draft.unlink(missing_ok=True)
    try:
        draft.touch(0o600 if is_private else 0o666, exist_ok=False)
        draft.write_bytes(text.encode())
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
