"""Gathering a transcript's steps into turns. Nothing is masked or stored yet."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from ghostpaw_codex._history.keys import make_key, step_key
from ghostpaw_codex._history.placing import Location, Locator, apply_recorded_origin
from ghostpaw_core.clients import TYPED_KINDS, Step, TranscriptFile


class DraftCommand(NamedTuple):
    step: Step
    edits_before: int


@dataclass
class TurnDraft:
    """A turn, or the steps that it has gained since it was stored."""

    key: int
    location: Location
    # The step that starts the turn, or if it `is_continued` the first new one.
    first_step: Step
    is_continued: bool = False
    reply: Step | None = None
    # The paths from the worktree's top, in order, as a dictionary's keys.
    files: dict[str, None] = field(default_factory=dict)
    commands: list[DraftCommand] = field(default_factory=list)
    is_interrupted: bool = False
    is_compacted: bool = False


@dataclass
class DraftingState:
    """What the next look at the same transcript must know. It holds no text."""

    # The key of the present turn in each place that it has reached, by a key of that place.
    open_turns: dict[str, int] = field(default_factory=dict)
    edits: int = 0
    # The folder that the conversation started in, as its length and its key.
    start_length: int = 0
    start_key: int = 0


class Drafter:
    """A step in another project than its prompt starts a turn there, so no text crosses over."""

    def __init__(
        self, client: str, locator: Locator, file: TranscriptFile, state: DraftingState
    ) -> None:
        self.state = state
        self._client = client
        self._locator = locator
        self._file = file
        self._drafts: dict[int, TurnDraft] = {}
        # The last step's folder, its location, and the key of that in `open_turns`.
        self._folder: str | None = None
        self._location: Location
        self._place_key: str

    def add_step(self, step: Step) -> None:
        if self._folder is None or (step.folder and step.folder != self._folder):
            self._enter_folder(step.folder, step.origin, step.at)
        elif self._location.depends_on_time(step.at):
            self._enter_folder(self._folder, step.origin, step.at)
        if step.kind in TYPED_KINDS:
            self.state.open_turns.clear()
        draft = self._find_draft(step)
        if step.kind == "reply":
            draft.reply = step
        elif step.kind == "command":
            draft.commands.append(DraftCommand(step, self.state.edits))
        elif step.kind == "change":
            self.state.edits += 1
            draft.files[_path_from_top(step.text, self._location.top)] = None
        elif step.kind == "interruption":
            draft.is_interrupted = True
        elif step.kind == "compaction":
            draft.is_compacted = True

    def take_drafts(self) -> list[TurnDraft]:
        drafts = list(self._drafts.values())
        self._drafts.clear()
        return drafts

    def _find_draft(self, step: Step) -> TurnDraft:
        key = self.state.open_turns.get(self._place_key)
        is_continued = key is not None
        if key is None:
            key = step_key(self._client, step.id)
            self.state.open_turns[self._place_key] = key
        if key not in self._drafts:
            self._drafts[key] = TurnDraft(key, self._location, step, is_continued)
        draft = self._drafts[key]
        if not is_continued:
            # A client may write a step again, and the later one counts.
            draft.first_step = step
        return draft

    def _enter_folder(self, folder: str, origin: str, at_ms: int) -> None:
        state = self.state
        if not state.start_length:
            state.start_length = len(folder)
            state.start_key = make_key(folder)
        location = self._locator.locate(folder, at_ms, self._file)

        # A `cd` into a subfolder stays in the project, also where no repository says so.
        start = folder[: state.start_length]
        is_below_start = folder.startswith(("/", "\\"), len(start))
        if (folder == start or is_below_start) and make_key(start) == state.start_key:
            start_location = self._locator.locate(start, at_ms, self._file)
            is_same_place = location.place.key == start_location.place.key
            if not location.place.fingerprint or (is_same_place and not os.path.isdir(folder)):
                location = start_location
            if origin and location.place.key == start_location.place.key:
                location = apply_recorded_origin(location, origin, self._file.modified_ns)

        self._folder = folder
        self._location = location
        self._place_key = str(make_key(location.place.folder))
        if location.successor:
            self._place_key += f" {make_key(location.place.key)}"


def _path_from_top(path: str, top: str) -> str:
    """A file outside the worktree keeps its whole path."""
    prefix = top + os.sep
    if not path.startswith(prefix) and os.path.isabs(path) and path.isprintable():
        # The client may have reached the worktree through a link.
        real_path = os.path.realpath(path)
        if real_path.startswith(prefix):
            path = real_path
    return path.removeprefix(prefix)
