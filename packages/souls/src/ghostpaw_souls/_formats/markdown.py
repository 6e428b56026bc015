"""Reading a Markdown prompt, such as SOUL.md or a subagent file. Its text is kept as written."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from ghostpaw_core import limits
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.words import fold
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_core.transfer.front_matter import split_front_matter
from ghostpaw_souls._changes.lifecycle import FoundingTrait
from ghostpaw_souls._entities.souls.soul_fields import DESCRIPTION_CHARS, MAX_TRAIT_LIMIT
from ghostpaw_souls._formats.front_matter import read_front_matter
from ghostpaw_souls._formats.soul_import import ParsedSoul, import_souls

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

# Lines around an essence that could otherwise not be told from the description and traits.
ESSENCE_START, ESSENCE_END = "<!-- essence -->", "<!-- end of essence -->"

_OTHER_FORMATS = re.compile(
    r'\s*(BEGIN:V|<!doctype html|<html|<\?xml|"?act"?[,;\t])', re.IGNORECASE
)
_MARKED = re.compile(
    r"\s*# (?P<name>.+)\n\n(?:\*(?P<description>.+)\*\n\n)?"
    rf"{ESSENCE_START}\n(?P<essence>(?s:.+))\n{ESSENCE_END}"
    r"(?:\n\n## Traits\n(?P<traits>(?:\n- .+)+))?\s*"
)
_ITALIC = re.compile(r"\*([^*].*)\*|_([^_].*)_", re.DOTALL)
# Templates head a prompt with its file's name, or with "Who I Am".
_NO_NAME = re.compile(r"(?:\S+\.md\b[\s:|–—-]*)?(?:who (?:i am|you are|am i)\b.*)?", re.IGNORECASE)
_FILE_LABEL = re.compile(r"\S+\.md\b[\s:|–—-]+", re.IGNORECASE)
_NAME_LINE = re.compile(
    r"^(?:[-*] )?\**name\**:\** +(\w[^\n*(]{0,59})$", re.IGNORECASE | re.MULTILINE
)
_EVIDENCE = " (Evidence: "
_LONGEST_FILE = 4 * limits.LONG_TEXT
# Only long traits take a file past an essence and two descriptions, and those have few lines.
_LONGEST_PROSE, _MOST_LINES = limits.LONG_TEXT + 2 * DESCRIPTION_CHARS, 20_000


def recognizes(source: Source) -> bool:
    return not (source.looks_like_json or _OTHER_FORMATS.match(source.text))


def load(job: ImportJob) -> None:
    draft = parse_prompt(job.source)
    if draft.label:
        unnamed = f"Its heading is a label, so the soul is named {draft.name}. You can rename it."
        job.warn(draft.line, "name_guessed", unnamed)
    for field in () if draft.is_subagent else draft.front_matter:
        unmapped = f"The front matter's {clip(field.key, 60)} is no part of the prompt."
        job.cannot_map(field.line, unmapped)
    import_souls(job, [draft])


def parse_prompt(source: Source) -> ParsedSoul:
    # Parsing takes hundreds of times a list's size, so what can't fit is refused before it.
    size, lines = len(source.text), source.text.count("\n")
    if size > _LONGEST_FILE or (size > _LONGEST_PROSE and lines > _MOST_LINES):
        raise source.error(1, f"An essence has at most {limits.LONG_TEXT:,} characters.")
    name, description, others, is_subagent = read_front_matter(source)
    body = split_front_matter(source.text)[1]
    draft = _read_marked(source, body) or _read_unmarked(source, body, name, description)
    return draft._replace(front_matter=others, is_subagent=is_subagent)


def subagent_name(name: str) -> str:
    """A subagent's name may have only small ASCII letters, digits and hyphens."""
    spelled = "-".join(re.findall("[a-z0-9]+", fold(name)))[:64].rstrip("-")
    return spelled or f"soul-{crc32(one_line(name).encode()):08x}"


def default_description(name: str) -> str:
    """A subagent must have a description, and a soul need not."""
    return f"Use it when asked for {one_line(name)}."


def _read_marked(source: Source, body: str) -> ParsedSoul | None:
    """Our own output with its essence marked, in which nothing has to be guessed."""
    found = _MARKED.fullmatch(body)
    if not found:
        return None
    items = (found["traits"] or "").split("\n- ")[1:]
    first_item = body.count("\n", 0, found.start("traits")) + 2
    return ParsedSoul(
        body.count("\n", 0, found.start("name")) + 1,
        found["name"].strip(),
        (found["description"] or "").strip(),
        found["essence"].strip(),
        {line: _imported_trait(source, item) for line, item in enumerate(items, first_item)},
    )


def _read_unmarked(source: Source, body: str, name: str, description: str) -> ParsedSoul:
    """`name` and `description` are the front matter's, which a title may spell out."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    from ghostpaw_core.transfer.markdown import normalize_pasted_text

    parser = MarkdownIt("commonmark").disable(["reference", "inline"])
    blocks, lines = (
        SyntaxTreeNode(parser.parse(normalize_pasted_text(body))).children,
        body.split("\n"),
    )
    first_line = _span(blocks[0])[0] + 1 if blocks else 1
    start, end = 0, len(lines)
    title = _words(blocks[0]) if blocks and blocks[0].tag == "h1" else ""
    label = ""
    if not name and title and (_NO_NAME.fullmatch(title) or _FILE_LABEL.match(title)):
        label, start = title, _span(blocks.pop(0))[1]
        name = _name_under_label(label, body)
    elif title and (not name or name == subagent_name(title) or fold(name) == fold(title)):
        name, start = title, _span(blocks.pop(0))[1]
        description = "" if description == default_description(name) else description
    traits = _traits(source, *blocks[-2:]) if len(blocks) > 2 else {}
    if traits:
        end, blocks = _span(blocks[-2])[0], blocks[:-2]
    italic = _italic(blocks[0]) if start and len(blocks) > 1 else ""
    if italic and description in ("", italic):
        description, start = italic, _span(blocks[0])[1]
    essence = "\n".join(lines[start:end]).strip()
    if not essence:
        raise source.error(first_line, "There is no prompt here to be the soul's essence.")
    name = name or one_line(Path(source.name).stem)
    return ParsedSoul(first_line, name, description, essence, traits, label)


def _name_under_label(label: str, body: str) -> str:
    """From a line such as "Name: Nova", else from a heading such as "SOUL.md - Nova"."""
    if stated := _NAME_LINE.search(body):
        return stated[1].strip()
    return "" if _NO_NAME.fullmatch(label) else _FILE_LABEL.sub("", label, count=1)


def _traits(source: Source, heading: "Node", listed: "Node") -> dict[int, FoundingTrait]:
    """The plain list under a closing "Traits" heading. Any other list stays in the essence."""
    if heading.type != "heading" or fold(_words(heading)).strip("*: ") != "traits":
        return {}
    items = listed.children if listed.type.endswith("_list") else []
    if any([part.type for part in item.children] != ["paragraph"] for item in items):
        return {}
    traits = {_span(item)[0] + 1: _trait(source, _words(item.children[0])) for item in items}
    fits = len(traits) <= MAX_TRAIT_LIMIT and all(
        len(trait["principle"]) <= limits.SENTENCE for trait in traits.values()
    )
    return traits if fits else {}


def _trait(source: Source, item: str) -> FoundingTrait:
    """`render --provenance` writes each trait's evidence after it."""
    principle, _, evidence = item.partition(_EVIDENCE)
    if evidence.endswith(")") and evidence[:-1].strip():
        return FoundingTrait(principle=principle, provenance=evidence[:-1])
    return _imported_trait(source, item)


def _imported_trait(source: Source, principle: str) -> FoundingTrait:
    return FoundingTrait(principle=principle, provenance=f"Imported from {source.name}.")


def _italic(block: "Node") -> str:
    """The text of a paragraph that is all in italics. "*Be* kind and *brief*" is not."""
    found = _ITALIC.fullmatch(_words(block)) if block.type == "paragraph" else None
    text = (found[1] or found[2]) if found else ""
    closes_early = found and re.search(rf"\S{re.escape(found[0][0])}\W", text)
    return "" if closes_early or len(text) > DESCRIPTION_CHARS else text


def _words(block: "Node") -> str:
    return one_line(block.children[0].content)


def _span(block: "Node") -> tuple[int, int]:
    return block.map or (0, 0)
