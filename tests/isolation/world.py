"""Three machines with real folders, git and databases, beside the model of what should happen.

A step is a line such as "laptop clone shop a": a machine, a method of `World`, and its arguments.
It does its work, tells the model, and is followed by a look at all that could have changed.
"""

import json
import os
import re
from contextlib import chdir, closing, contextmanager, suppress
from unittest import mock

import pytest

from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidInputError
from tests.isolation.disks import Disks, git, require
from tests.isolation.model import GLOBAL, ORIGINS, Annotation
from tests.isolation.products import COMMON_WORD
from tests.support import exported, run_cli

# The other teams meet in a folder.
GIT_TEAM = "shop"
# The token t7 is stored as "memo <t7>".
_TOKEN = re.compile(r"<(t\d+)>")


def text_with(token):
    return f"{COMMON_WORD} <{token}>"


def tokens_in(output):
    return set(_TOKEN.findall(str(output)))


class World(Disks):
    def __init__(self, root, product):
        super().__init__(root)
        self.product = product
        self.library = product.library
        self.teams_in_use = set()
        for place in self.model.places:
            (root / "places" / place).mkdir(parents=True)
        self._set_up_machines()

    def play(self, step):
        machine, action, *arguments = step.split()
        self._switch_to(machine)
        getattr(self, action)(*arguments)
        # The product doesn't run in a step that only changes folders.
        if not hasattr(Disks, action):
            self._check_machine()

    # Steps with records

    def look(self, path):
        require(path in self.machine.folders and not self.machine.folders[path].is_seen)
        self.model.see(self.machine, path)
        with self._database(path) as db:
            self.product.brief(db)

    def write(self, path, token, sharing="shared"):
        require(path in self.machine.folders)
        project = self.model.see_for_writing(self.machine, path)
        is_private = sharing == "private"
        options = {"private": True} if is_private else {}
        with self._database(path) as db:
            self.product.write(db, text_with(token), **options)
        self.model.write(self.machine, token, project, is_private=is_private)

    def stop(self, path, token):
        """An agent's turn ends with this reply, which the next brief there must have."""
        require(self.product.name == "questlog")
        project = self._established_project(path)
        event = {"session_id": token, "last_assistant_message": text_with(token)}
        with self._shell(path):
            run_cli("questlog", "hook", "stop", stdin=json.dumps(event))
        self.model.write(self.machine, token, project, is_private=True, is_record=False)
        with self._database(path) as db:
            assert token in tokens_in(self.product.brief(db)), f"The brief lacks {token}."

    def reword(self, old_token, token):
        require(self.product.can_reword)
        old = self._own_text(old_token)
        with self._database() as db:
            self.product.reword(db, self._record_id(db, old), text_with(token))
        self.model.reword(self.machine, old, token)

    def annotate(self, path, old_token, token):
        """Add a text to anyone's record that the folder shows, whatever happened elsewhere."""
        require(self.product.can_reword and path in self.machine.folders)
        text = self.model.texts.get(old_token)
        require(text and text.is_record and GLOBAL not in text.projects)
        with self._database(path) as db:
            require(old_token in tokens_in(self.product.list(db)))
            self.product.annotate(db, self._record_id(db, text), f"<{token}>")
        projects = {self.machine.project_of(path)}
        self.model.annotations[token] = Annotation(self.machine, text, projects)

    def move(self, token, path):
        """To a folder's project, or to "global"."""
        text = self._own_text(token)
        project = GLOBAL
        scope = GLOBAL
        if path != GLOBAL:
            project = self._established_project(path)
            scope = str(self.workspace / path)
        require(not text.homes & self.machine.merged_with(project))
        with self._database() as db:
            self.model.take_annotations_along(self._tokens_in_use(db, text), project)
            self.product.move(db, self._record_id(db, text), scope)
        self.model.move(self.machine, text, project)

    def share(self, token):
        self._set_sharing(token, "share")

    def unshare(self, token):
        self._set_sharing(token, "unshare")

    def erase(self, token):
        text = self._own_text(token)
        with self._database() as db:
            self.product.erase(db, self._record_id(db, text))
        text.is_erased = True
        text.change_on(self.machine)

    # Steps with projects

    def rename(self, path, name):
        self._established_project(path)
        # It is refused if this machine has the name already.
        with self._database(path) as db, suppress(GhostPawError):
            self.library.rename_project(db, ".", name)

    def merge(self, source_path, target_path):
        source = self._established_project(source_path)
        target = self._established_project(target_path)
        require(target in ORIGINS and source not in self.machine.merged_with(target))
        with self._database(target_path) as db:
            self.library.merge_projects(db, str(self.workspace / source_path), ".")
        self.model.merge(self.machine, source, target)

    # Steps that carry records

    def join(self, path):
        """Add the place of the team that the folder's origin has."""
        team = self._repository(path).origin
        require(team in self.model.places and team not in self.machine.agreed)
        self.model.see(self.machine, path)
        self._add_team_place(path, team)
        self.machine.agreed[team] = self.machine.merged_with(team)

    def misjoin(self, path, team):
        """Add another project's team by mistake. The user must be asked, and says no."""
        project = self._established_project(path)
        require(team in self.teams_in_use and team not in self.machine.agreed and team != project)
        for machine in self.model.machines.values():
            require(machine.merged_with(project) == {project})
        with pytest.raises(ClarificationError):
            self._add_team_place(path, team)

    def sync(self, place):
        if place == "own":
            self._sync_own_place()
        else:
            self._sync_team_place(place)

    def confirm(self, team):
        """The user wants the team to have all that was merged into its project."""
        require(team in self.machine.agreed and self.model.has_reason_to_ask(self.machine, team))
        self.machine.agreed[team] |= self.machine.merged_with(team)
        self._sync_team_place(team, confirm=True)

    def export(self, path, machine):
        """Export a folder's project, or "all", and import that on the user's other machine."""
        target = self.model.machines[machine]
        require(target is not self.machine and target.user == self.machine.user)
        projects = None
        scope = None
        if path != "all":
            projects = self.machine.merged_with(self._established_project(path))
            scope = str(self.workspace / path)
        file = self.root / "export.jsonl"
        with self._database() as db:
            file.write_text(exported(self.library.export, db, only=scope), encoding="utf-8")
        self.model.release(self.machine)
        self.model.carry(self.machine, target, projects)
        self._switch_to(machine)
        with self._database() as db:
            self.library.import_file(db, file)

    # Checks

    def _check_machine(self):
        for path, folder in self.machine.folders.items():
            if folder.is_seen:
                self._check_folder(path)
        with self._database() as db:
            tokens = tokens_in(exported(self.library.export, db))
        for token, text in self.model.texts.items():
            if token in tokens:
                assert self.model.may_hold(self.machine, text), f"LEAK: the machine has {token}."
            else:
                assert not self.model.must_hold(self.machine, text), f"LOSS: {token} is gone."
        for token, annotation in self.model.annotations.items():
            if annotation.writer is self.machine and not annotation.record.is_erased:
                assert token in tokens, f"LOSS: {token} is gone."

    def _check_folder(self, path):
        project = self.machine.project_of(path)
        with self._database(path) as db:
            views = {
                "brief": tokens_in(self.product.brief(db)),
                "list": tokens_in(self.product.list(db)),
                "search": tokens_in(self.product.search(db)),
                "export": self._tokens_in_project_export(db),
            }
        for token, text in self.model.texts.items():
            if not self.model.may_show(self.machine, project, text):
                for view, tokens in views.items():
                    assert token not in tokens, f"LEAK: the {view} in {path} has {token}."
            if self.model.must_show(self.machine, project, text):
                assert token in views["list"], f"LOSS: the list in {path} lacks {token}."

    def _tokens_in_project_export(self, db):
        try:
            return tokens_in(exported(self.library.export, db, only="."))
        except InvalidInputError as error:
            if "has no records" not in error.message:
                raise
            return set()

    def _check_team_place(self, team):
        if team == GIT_TEAM:
            contents = git("-C", self._address(team), "cat-file", "--batch-all-objects", "--batch")
        else:
            files = (self.root / "places" / team).rglob("*")
            contents = b"".join(file.read_bytes() for file in files if file.is_file())
        for token in tokens_in(contents):
            assert self.model.may_team_have(team, token), f"LEAK: {team}'s place has {token}."

    # Helpers

    def _set_up_machines(self):
        """All start from the laptop's export, so that they have the same soul."""
        start = self.root / "start.jsonl"
        for name, machine in self.model.machines.items():
            self._switch_to(name)
            with self._database() as db:
                if start.exists():
                    self.library.import_file(db, start)
                else:
                    self.product.prepare(db)
                    start.write_text(exported(self.library.export, db), encoding="utf-8")
                if machine.user == "ann":
                    self.library.add_place(db, "own", str(self.root / "places/own"), all=True)

    @contextmanager
    def _shell(self, path=None):
        """In a folder, as a plugin runs, or else at home and without a scope."""
        home = self.root / self.machine.name
        variables = {
            "HOME": str(home),
            f"GHOSTPAW_{self.product.name.upper()}_DB": str(home / "data.db"),
        }
        folder = home
        if path:
            folder = self.workspace / path
            variables["GHOSTPAW_SCOPE"] = "."
            variables["CLAUDE_PROJECT_DIR"] = str(folder)
        with mock.patch.dict(os.environ, variables), chdir(folder):
            yield

    @contextmanager
    def _database(self, path=None):
        with self._shell(path), closing(self.library.connect()) as db:
            yield db

    def _established_project(self, path):
        """The project of a folder that is in use, and that has a record on this machine."""
        require(path in self.machine.folders and self.machine.folders[path].is_seen)
        project = self.machine.project_of(path)
        texts = [text for text in self.model.texts.values() if text.homes == {project}]
        require(any(self.model.must_show(self.machine, project, text) for text in texts))
        return project

    def _own_text(self, token):
        """Only its user changes a record, and where it is up to date. So changes never clash."""
        text = self.model.texts.get(token)
        require(text and text.is_record and not text.is_erased and len(text.homes) == 1)
        require(text.writer.user == self.machine.user and self.machine in text.up_to_date)
        return text

    def _record_id(self, db, text):
        for line in exported(self.library.export, db).splitlines():
            record = json.loads(line)
            if record.get("type") == self.product.record_type and text.token in tokens_in(line):
                return record["id"]
        raise AssertionError(f"LOSS: {text.token} is gone.")

    def _tokens_in_use(self, db, text):
        """Those of the annotations that the record has on this machine, without its lost texts."""
        records = map(json.loads, exported(self.library.export, db).splitlines())
        tokens = tokens_in([record | {"lost": None} for record in records])
        annotations = self.model.annotations
        wordings = [text, *text.earlier_wordings]
        return {
            token for token in tokens & annotations.keys() if annotations[token].record in wordings
        }

    def _set_sharing(self, token, action):
        text = self._own_text(token)
        is_private = action == "unshare"
        require(text.is_private != is_private)
        with self._database() as db:
            self.product.set_sharing(db, self._record_id(db, text), action)
        text.is_private = is_private
        text.change_on(self.machine)

    def _add_team_place(self, path, team):
        location = str(self.root / "places" / team)
        if team == GIT_TEAM:
            location = str(self._address(team))
        if team == GIT_TEAM == self.machine.project_of(path):
            location = "origin"
        with self._database(path) as db:
            self.library.add_place(db, team, location, scope=".", **self.product.place_options)

    def _run_sync(self, place, **options):
        with self._database() as db:
            [report] = self.library.sync(db, place, **options)
        assert not report.skipped, report
        return report

    def _sync_own_place(self):
        require(self.machine.user == "ann")
        report = self._run_sync("own")
        assert not report.problem, report
        self.model.release(self.machine)
        self.model.carry(self.model.places["own"], self.machine)
        self.model.carry(self.machine, self.model.places["own"])

    def _sync_team_place(self, team, **options):
        require(team in self.machine.agreed)
        report = self._run_sync(team, **options)
        self.model.allow_sending(self.machine, team)
        if report.problem:
            assert report.needs_confirmation and not options, report
            assert self.model.has_reason_to_ask(self.machine, team), report
        else:
            self.model.exchange_with_team(self.machine, team)
            self.teams_in_use.add(team)
        self._check_team_place(team)
