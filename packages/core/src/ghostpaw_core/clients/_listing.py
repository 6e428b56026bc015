"""Listing thousands of transcripts quickly, with no `Path` for each."""

import os
from contextlib import suppress
from pathlib import Path

from ghostpaw_core.clients._transcripts import TranscriptFile


def list_folders(folder: str | Path) -> list[str]:
    folders = []
    for entry in _list_entries(folder):
        try:
            if entry.is_dir():
                folders.append(entry.path)
        except OSError:
            continue
    return folders


def list_transcripts(folder: str | Path, suffixes: tuple[str, ...]) -> list[TranscriptFile]:
    files = []
    for entry in _list_entries(folder):
        try:
            if entry.name.endswith(suffixes) and entry.is_file():
                status = entry.stat()
                files.append(TranscriptFile(entry.path, status.st_size, status.st_mtime_ns))
        except OSError:
            continue
    return files


def list_prompt_log(file: Path) -> list[TranscriptFile]:
    with suppress(OSError):
        if file.is_file():
            status = file.stat()
            return [TranscriptFile(str(file), status.st_size, status.st_mtime_ns, True)]
    return []


def _list_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []
