"""Where Gemini CLI keeps its conversations, and which of their messages still count."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import chain, pairwise
from pathlib import Path

from ghostpaw_core.clients._line_reading import LineReading, decode_record, read_records
from ghostpaw_core.clients._listing import list_folders, list_transcripts
from ghostpaw_core.clients._one_shot import FOLDER_PREFIX
from ghostpaw_core.clients._records import SHAPE_ERRORS, Record, clean_text
from ghostpaw_core.clients._transcripts import Bookmark, Reading, Step, TranscriptFile, Transcripts
from ghostpaw_core.clients.gemini import CLIENT
from ghostpaw_core.clients.gemini.chat_parser import ChatParser

# A document is parsed as a whole, so a larger one counts as damaged.
_MOST_DOCUMENT_BYTES = 32 * 2**20


class GeminiTranscripts(Transcripts):
    def list_files(self) -> list[TranscriptFile]:
        files = []
        for folder in list_storage_folders():
            # A one-shot run's prompt is ours, and not the user's.
            if not Path(folder).name.startswith(FOLDER_PREFIX):
                files += list_transcripts(f"{folder}/chats", (".jsonl", ".json"))
        return files

    def read(self, file: TranscriptFile, bookmark: Bookmark | None = None) -> Reading:
        path = Path(file.path)
        parser = ChatParser(path.stem, find_project_folder(path.parent.parent))
        if path.suffix == ".json":
            return _DocumentReading(file.path, parser, None)
        reading = _ChatReading(file.path, parser, bookmark)
        if reading.rewinds_past_start and reading.start.offset:
            reading = _ChatReading(file.path, parser, None)
            reading.starts_over = True
            reading.is_rewound = True
        return reading


class _ChatReading(LineReading):
    """A later line may replace a message or take it back, so this looks ahead."""

    def __init__(self, path: str, parser: ChatParser, bookmark: Bookmark | None) -> None:
        super().__init__(path, parser, bookmark)
        self.rewinds_past_start = False
        self._outdated_lines: set[int] = set()
        self._find_outdated_lines()

    def parse_record(self, record: Record | None, offset: int) -> list[Step] | None:
        if offset in self._outdated_lines:
            return []
        return super().parse_record(record, offset)

    def _find_outdated_lines(self) -> None:
        # Each message's latest line, in the order of the messages.
        lines: dict[str, int] = {}
        with self.path.open("rb") as file:
            records = chain(read_records(file, self.start.offset), [(0, 0, None)])
            for (offset, _, record), (_, _, next_record) in pairwise(records):
                match record:
                    case {"$rewindTo": _} if next_record and "$set" in next_record:
                        # The client's own, after a request was cancelled or failed. The words were
                        # typed and the commands ran all the same. The person's has no `$set`.
                        pass
                    case {"$rewindTo": str(message_id)}:
                        # The first message may be a new version of one that was read before.
                        if message_id not in list(lines)[1:]:
                            self.rewinds_past_start = True
                        while message_id in lines:
                            self._outdated_lines.add(lines.popitem()[1])
                    case {"id": str(message_id)}:
                        if message_id in lines:
                            self._outdated_lines.add(lines[message_id])
                        lines[message_id] = offset


class _DocumentReading(LineReading):
    """Earlier releases wrote a conversation as one document, anew for each message."""

    starts_over = True

    def __iter__(self) -> Iterator[list[Step]]:
        for record in self._list_records():
            self.records += 1
            if steps := self.parse_record(record, 0):
                yield steps

    def _list_records(self) -> list[Record | None]:
        if self.path.stat().st_size > _MOST_DOCUMENT_BYTES:
            return [None]
        document = decode_record(self.path.read_bytes())
        if document is None or not isinstance(document.get("messages"), list):
            return [None]
        # The document's own fields are those of a later release's first line.
        return [document, *document["messages"]]


def list_storage_folders() -> list[str]:
    """It has one for each folder that it was run in, named after that."""
    home = CLIENT.settings_files(None).servers.parent
    # In macOS's sandbox, it uses the second.
    return [*list_folders(home / "tmp"), *list_folders(home.parent / ".cache/.gemini/tmp")]


def find_project_folder(storage: Path) -> str:
    """The folder whose conversations are in `storage`, which has its short name or its hash."""
    with suppress(OSError):
        return clean_text((storage / ".project_root").read_text("utf-8", "replace").strip())
    with suppress(OSError, *SHAPE_ERRORS):
        registry = decode_record((storage.parent.parent / "projects.json").read_bytes()) or {}
        for folder, name in registry["projects"].items():
            if storage.name in (name, sha256(folder.encode()).hexdigest()):
                return clean_text(folder)
    return ""
