"""Writing the beliefs as a Markdown file.

Each line ends in a comment with the rest of its belief, which renderers hide.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from ghostpaw_codex._changes.drafts import is_private_by_default
from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, list_beliefs
from ghostpaw_codex._entities.guards.guard import guards_of
from ghostpaw_codex._entities.ties.project_files import locate_file, read_contents
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_codex._schema.missing_headings import add_missing_headings
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import one_line

_HEADINGS: dict[Category, str] = {
    "preference": "Preferences",
    "procedure": "Procedures",
    "fact": "Facts",
    "capability": "Capabilities",
    "custom": "Custom",
}
_ELSEWHERE_HEADING = "Only on other branches"
_LEFT_HEADING = "No longer in their files"


def write_markdown(db: sqlite3.Connection, scope: str | None, now: datetime) -> Iterator[str]:
    """The beliefs in scope, by category and oldest first. Lines read as they do now."""
    from ghostpaw_core.transfer.markdown import escape_markdown

    active = list_beliefs(db, scope=scope, now=now)
    held_ids = [old.id for belief in active for old in belief.would_replace]
    beliefs = [*active, *get_beliefs(db, held_ids, now).values()]
    beliefs.sort(key=lambda belief: belief.id)
    yield "# Memory\n"
    for category, heading in _HEADINGS.items():
        held = []
        elsewhere = []
        left = []
        for belief in beliefs:
            if belief.category != category:
                continue
            if belief.from_branch:
                elsewhere.append(belief)
            elif belief.has_left_file and not _is_file_emptied(db, belief):
                left.append(belief)
            else:
                held.append(replace(belief, claim=belief.current_claim))
        if held or elsewhere or left:
            yield f"\n## {heading}\n"
        for opening, group in (
            ("\n", held),
            (f"\n### {_ELSEWHERE_HEADING}\n\n", elsewhere),
            (f"\n### {_LEFT_HEADING}\n\n", left),
        ):
            if group:
                yield opening
            for belief in group:
                yield f"- {escape_markdown(belief.claim)} {_export_comment(db, belief)}\n"


def _is_file_emptied(db: sqlite3.Connection, belief: Belief) -> bool:
    """With `export > MEMORY.md`, the shell has just emptied the file that the line came from."""
    project = scopes.working_folder(db, belief.scope)
    for tie in ties_of(db, [belief.id]):
        file = locate_file(tie.path, project)
        if file and (contents := read_contents(file)) and contents.text == "":
            return True
    return False


def _guard_fields(db: sqlite3.Connection, belief: Belief) -> dict[str, object]:
    guards = guards_of(db, [belief.id])
    if not guards:
        return {}
    is_strict = any(guard.is_strict for guard in guards)
    return {"before": [guard.pattern for guard in guards], "strict": is_strict}


def _export_comment(db: sqlite3.Connection, belief: Belief) -> str:
    """An HTML comment with those of the belief's fields that an import couldn't assume."""
    record: dict[str, object] = {"source": belief.source, "certainty": belief.certainty}
    if belief.evidence > 1:
        record["evidence"] = belief.evidence
    record["created"] = _format_time(belief.created_at)
    if belief.verified_at != belief.created_at:
        record["verified"] = _format_time(belief.verified_at)
    if belief.deferred_until:
        record["deferred"] = _format_time(belief.deferred_until)
    if belief.pinned:
        record["pinned"] = True
    if belief.private or is_private_by_default(belief.category, belief.pinned, belief.provenance):
        record["private"] = belief.private
    if cues := cues_of(db, [belief.id]):
        record["cues"] = cues
    record.update(_guard_fields(db, belief))
    if belief.scope is not None:
        record["scope"] = belief.scope
    if belief.provenance is not None:
        record["provenance"] = belief.provenance
    if belief.claim != one_line(belief.claim):
        record["claim"] = belief.claim
    mended = add_missing_headings(belief.claim, belief.provenance, belief.source, belief.evidence)
    if mended != belief.claim:
        record["whole"] = True
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return f"<!-- codex {_escape_for_comment(text)} -->"


def _escape_for_comment(json_text: str) -> str:
    """Replace by JSON escapes whatever could end the comment or the line."""
    pieces = []
    for character in json_text:
        if character.isprintable() and character not in "<>":
            pieces.append(character)
        elif character.isascii():
            pieces.append(f"\\u{ord(character):04x}")
        else:
            pieces.append(json.dumps(character).strip('"'))
    return "".join(pieces).replace("--", "-\\u002d")


def _format_time(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
