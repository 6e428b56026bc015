"""Real repositories, and what a reader in one of them sees."""

import subprocess

from ghostpaw_core import storage
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from tests.core.notebook import add_note

PROJECTS = ProjectCatalogue({"note": "notebook_notes"})


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def repository(folder, *, origin=None, commit=True):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    if commit:
        git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def set_origin(folder, name):
    git(folder, "config", "remote.origin.url", f"git@example.org:acme/{name}.git")
    return folder


def write(db, folder, title):
    """Add a note from that folder, or under that name. Returns its project."""
    project = scope.resolve_for_writing(db, str(folder))
    add_note(db, title, None, project)
    return project


def titles(db, folder):
    sql = f"SELECT title FROM notebook_notes WHERE {scope.visible_sql()} ORDER BY id"
    return storage.fetch_column(db, sql, {"scope": scope.resolve_for_reading(db, str(folder))})


def hint(db, folder):
    return PROJECTS.describe_if_empty(db, str(folder)) or ""
