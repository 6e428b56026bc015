"""History's replies, laid out for a person at a terminal."""

from collections.abc import Callable
from datetime import datetime

from rich.text import Text

from ghostpaw_codex._cli.history_replies import describe_keeping
from ghostpaw_core import clock
from ghostpaw_core.cli.terminal import console, plain_text, print_rows
from ghostpaw_core.text import clip, one_line, printable
from ghostpaw_core.tools import Envelope
from ghostpaw_core.tools.envelope import Json

_LINE_CHARS = 160
_FIRST_WORDS_CHARS = 70
_TYPED_LABELS = {
    "prompt": "You",
    "mid_turn": "You, in mid-turn",
    "rejection": "You, rejecting",
    "answer": "You, answering",
}
_SNIPPET_LABELS = {
    "subject": "About",
    "pasted": "Pasted",
    "command": "Ran",
    "error": "Failed",
    "file": "Changed",
    "reply": "Agent",
}


def _print_status(envelope: Envelope) -> None:
    console().print(plain_text(envelope["summary"], "bold"))
    status = envelope["data"]
    if "file" not in status:
        return
    rows = []
    for client in status["clients"]:
        row = {name: f"{client[name]:,}" for name in ("conversations", "turns")}
        if "lastTurnAt" in client:
            row["last turn"] = _format_time(client["lastTurnAt"])
        rows.append({"client": client["client"], "files seen": f"{client['files']:,}", **row})
    print_rows(rows)
    if status["isOnForAll"]:
        console().print("On for all projects.")
    elif status["onFor"]:
        console().print(plain_text(f"On for {', '.join(status['onFor'])}."))
    if status["offFor"]:
        console().print(plain_text(f"Off for {', '.join(status['offFor'])}."))
    console().print(describe_keeping(status.get("keptDays")))
    console().print(plain_text(f"{status['file']}, {status['fileBytes'] / 1e6:.1f} MB", "dim"))


def _print_conversations(envelope: Envelope) -> None:
    items = envelope["data"]["items"]
    has_many_projects = len({item["scope"] for item in items}) > 1
    rows = []
    for item in items:
        row = {"conversation": item["id"], "last turn": _format_time(item["lastTurnAt"])}
        if has_many_projects:
            row["project"] = item["scope"]
        row["client"] = item["client"]
        row["turns"] = item["turns"]
        row["began with"] = clip(one_line(item.get("firstTyped", "")), _FIRST_WORDS_CHARS)
        rows.append(row)
    if rows:
        print_rows(rows)
    console().print(plain_text(envelope["summary"], "dim"))


def _print_conversation(envelope: Envelope) -> None:
    for turn in envelope["data"]["items"]:
        _print_heading(turn)
        _print_part("About", turn.get("subject"), "dim")
        _print_part(_TYPED_LABELS.get(turn["kind"], ""), turn.get("typed"), "bold")
        _print_part("Pasted", _shorten(turn.get("pasted", "")), "dim")
        for command in turn.get("commands", ()):
            _print_part("Ran", _shorten(command["command"]), "dim")
            if command["hasFailed"]:
                _print_part("Failed", _shorten(command["error"]) or "with no output", "red")
        _print_part("Changed", ", ".join(turn.get("files", ())), "dim")
        _print_part("Agent", turn.get("reply"))
        console().print()
    console().print(plain_text(envelope["summary"], "dim"))


def _print_turns(envelope: Envelope) -> None:
    for turn in envelope["data"]["items"]:
        _print_heading(turn)
        _print_part("About", _shorten(turn.get("subject", "")), "dim")
        _print_part(_TYPED_LABELS.get(turn["kind"], ""), _shorten(turn.get("typed", "")), "bold")
        _print_part("Agent", _shorten(turn.get("reply", "")))
        console().print()
    console().print(plain_text(envelope["summary"], "dim"))


def _print_matches(envelope: Envelope) -> None:
    for turn in envelope["data"]["items"]:
        parts = map(turn.get, ("date", "project", "client", "branch", "conversation"))
        console().print(plain_text(" · ".join(filter(None, parts)), "cyan"))
        _print_part(_TYPED_LABELS[turn.get("typedAs", "prompt")], turn.get("typed"), "bold")
        for name, label in _SNIPPET_LABELS.items():
            _print_part(label, turn.get(name))
        console().print()
    if not envelope["data"]["total"]:
        console().print(plain_text(envelope["summary"], "dim"))
    elif offset := envelope["data"].get("nextCursor"):
        console().print(plain_text(f"For more, add --offset {offset}.", "dim"))


def _print_heading(turn: Json) -> None:
    parts = [_format_time(turn["at"]), turn["client"], turn.get("branch"), turn["conversation"]]
    if turn["isInterrupted"]:
        parts.append("interrupted")
    if turn["isFromLog"]:
        parts.append("its transcript is gone")
    console().print(plain_text(" · ".join(filter(None, parts)), "cyan"))


def _print_part(label: str, text: str | None, style: str = "") -> None:
    if text:
        # Later lines are indented further, so that stored text can't pass for a label.
        indented = printable(text).replace("\n", "\n    ")
        console().print(Text.assemble((f"  {label}: ", "dim"), (indented, style)))


def _shorten(text: str) -> str:
    return clip(one_line(text), _LINE_CHARS)


def _format_time(iso_time: str) -> str:
    return f"{clock.to_local(datetime.fromisoformat(iso_time)):%Y-%m-%d %H:%M}"


LAYOUTS: dict[str, Callable[[Envelope], None]] = {
    "status": _print_status,
    "conversations": _print_conversations,
    "conversation": _print_conversation,
    "turns": _print_turns,
    "matches": _print_matches,
}
