"""The machines' folders and the origins, with the steps that change them without a product."""

import os
import shutil
import subprocess

from tests.isolation.model import ORIGINS, Folder, Model


class ImpossibleStepError(Exception):
    """The step makes no sense in this state, and has changed nothing."""


def require(condition):
    if not condition:
        raise ImpossibleStepError


def git(*args):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    command = ["git", *identity, *map(str, args)]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(command, env=env, check=True, capture_output=True).stdout


class Disks:
    def __init__(self, root):
        self.root = root
        self.model = Model()
        self.machine = None
        # Every machine has its folders at this one path: only the disk of the one in use is there.
        self.workspace = root / "workspace"
        for name in self.model.machines:
            (root / name / "disk").mkdir(parents=True)
        for origin in ORIGINS:
            git("init", "--bare", "--template=", self._address(origin))

    # Steps. A folder that has changed stays unseen until a later step.

    def mkdir(self, path):
        self._clear(path)
        (self.workspace / path).mkdir()
        self.machine.folders[path] = Folder(None)

    def init(self, path):
        """In a plain folder that is there, or in place of a repository."""
        self.mkdir(path)
        git("init", "--template=", self.workspace / path)
        self.machine.folders[path] = Folder(self.model.new_repository())

    def clone(self, origin, path):
        self._clear(path)
        git("clone", "--template=", self._address(origin), self.workspace / path)
        self.machine.folders[path] = Folder(self.model.new_repository(origin))

    def cp(self, source, machine, path):
        """`cp -r`, also to the user's other machine."""
        repository = self._repository(source)
        require(not self.machine.folders[source].is_worktree)
        target = self.model.machines[machine]
        require(target.user == self.machine.user)
        require(target is not self.machine or path != source)
        shutil.copytree(self.workspace / source, self.root / "in transit")
        self._switch_to(machine)
        self._clear(path)
        (self.root / "in transit").rename(self.workspace / path)
        self.machine.folders[path] = Folder(self.model.copy_repository(repository))

    def mv(self, source, path):
        require(source in self.machine.folders and source != path)
        folder = self.machine.folders[source]
        # Git would lose track of worktrees.
        require(self._checkouts(folder.repository) in ([], [source]))
        self._clear(path)
        (self.workspace / source).rename(self.workspace / path)
        self.machine.folders[path] = self.machine.folders.pop(source)
        folder.is_seen = False

    def rm(self, path):
        require(path in self.machine.folders)
        self._clear(path)

    def worktree(self, source, path):
        repository = self._repository(source)
        require(path not in self._checkouts(repository))
        self._clear(path)
        git("-C", self.workspace / source, "commit", "--allow-empty", "-m", "Work")
        git("-C", self.workspace / source, "worktree", "add", "-f", "-d", self.workspace / path)
        self.machine.folders[path] = Folder(repository, is_worktree=True)

    def origin(self, path, origin):
        """Add, change or, with "none", remove the origin."""
        repository = self._repository(path)
        require(origin != (repository.origin or "none"))
        if repository.origin:
            git("-C", self.workspace / path, "remote", "remove", "origin")
            repository.origin = None
        if origin != "none":
            git("-C", self.workspace / path, "remote", "add", "origin", self._address(origin))
            repository.origin = origin
        for checkout in self._checkouts(repository):
            self.machine.folders[checkout].is_seen = False

    # Helpers

    def _address(self, origin):
        return self.root / "origins" / f"{origin}.git"

    def _switch_to(self, name):
        if self.machine:
            self.workspace.rename(self.root / self.machine.name / "disk")
        (self.root / name / "disk").rename(self.workspace)
        self.machine = self.model.machines[name]

    def _clear(self, path):
        """Delete what is at the path, and with a repository its worktrees."""
        folder = self.machine.folders.get(path)
        if folder is None:
            return
        paths = [path]
        if folder.repository and not folder.is_worktree:
            paths = self._checkouts(folder.repository)
        for doomed_path in paths:
            shutil.rmtree(self.workspace / doomed_path)
            del self.machine.folders[doomed_path]

    def _repository(self, path):
        require(path in self.machine.folders and self.machine.folders[path].repository)
        return self.machine.folders[path].repository

    def _checkouts(self, repository):
        if repository is None:
            return []
        folders = self.machine.folders
        return [path for path in folders if folders[path].repository is repository]
