"""Reading and replacing a client's files."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.errors import InvalidInputError


class FileEdit(NamedTuple):
    """A file's text before and after. It is None where there is no file."""

    file: Path
    before: str | None
    after: str | None

    def apply(self) -> None:
        # A link into someone's dotfiles stays a link, so its target is emptied and never deleted.
        target = self.file.resolve()
        if self.after is not None:
            _replace_file(target, self.after)
        elif not self.file.is_symlink():
            _delete_file(target)
        elif target.suffix == ".json":
            _replace_file(target, "{}\n")
        else:
            _replace_file(target, "")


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


def _replace_file(file: Path, text: str) -> None:
    """Write the file in one step, and keep its permissions."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    try:
        draft.touch()
        if file.exists():
            shutil.copymode(file, draft)
        draft.write_bytes(text.encode())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _delete_file(file: Path) -> None:
    file.unlink()
    if file.suffix == ".md":
        # Remove the skill's folders too. `rmdir` fails while they hold other files.
        with suppress(OSError):
            file.parent.rmdir()
            file.parent.parent.rmdir()
