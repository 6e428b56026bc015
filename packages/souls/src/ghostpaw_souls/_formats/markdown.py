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
from ghostpaw_souls._entities.souls.soul_fields import MAX_TRAIT_LIMIT
from ghostpaw_souls._formats.front_matter import read_front_matter
from ghostpaw_souls._formats.soul_import import ParsedSoul, import_souls
from ghostpaw_souls._schema.tables import DESCRIPTION_CHARS

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

# Lines around an essence that could otherwise not be told from the description and traits.
ESSENCE_START = "<!-- essence -->"
ESSENCE_END = "<!-- end of essence -->"

# The start of a calendar or vCard, of HTML or XML, or of a CSV catalogue of prompts.
_OTHER_FORMATS = re.compile(
    r'\s*(BEGIN:V|<!doctype html|<html|<\?xml|"?act"?[,;\t])', re.IGNORECASE
)
# What `prompt_export` writes: a title, any description, the marked essence, and any traits.
_MARKED_PROMPT = re.compile(
    r"\s*# (?P<name>.+)\n\n(?:\*(?P<description>.+)\*\n\n)?"
    rf"{ESSENCE_START}\n(?P<essence>(?s:.+))\n{ESSENCE_END}"
    r"(?:\n\n## Traits\n(?P<traits>(?:\n- .+)+))?\s*"
)
# `*Text*` or `_text_`.
_ITALIC = re.compile(r"\*([^*].*)\*|_([^_].*)_", re.DOTALL)
# Templates head a prompt with its file's name, or with "Who I Am".
_GENERIC_HEADING = re.compile(
    r"(?:\S+\.md\b[\s:|–—-]*)?(?:who (?:i am|you are|am i)\b.*)?", re.IGNORECASE
)
# The `SOUL.md - ` of `SOUL.md - Nova`.
_FILE_NAME_PREFIX = re.compile(r"\S+\.md\b[\s:|–—-]+", re.IGNORECASE)
# Such as `Name: Nova` or `- **Name:** Nova`.
_NAME_LINE = re.compile(
    r"^(?:[-*] )?\**name\**:\** +(\w[^\n*(]{0,59})$", re.IGNORECASE | re.MULTILINE
)
_REPOSITORY_DOCUMENTS = ("readme", "license", "changelog", "contributing", "code_of_conduct")
_EVIDENCE_PREFIX = " (Evidence: "
_MAX_FILE_CHARS = 4 * limits.LONG_TEXT
# A file that is longer than an essence and two descriptions fits only if the rest is long traits.
# Those take few lines, so such a file is refused if it has many.
_MAX_PROSE_CHARS = limits.LONG_TEXT + 2 * DESCRIPTION_CHARS
_MAX_LINES = 20_000
_SUBAGENT_NAME_CHARS = 64


def recognizes(source: Source) -> bool:
    return not (source.looks_like_json or _OTHER_FORMATS.match(source.text))


def may_be_prompt(source: Source) -> bool:
    return Path(source.name).stem.lower() not in _REPOSITORY_DOCUMENTS


def load(job: ImportJob) -> None:
    parsed = parse_prompt(job.source)
    if parsed.label:
        message = f"Its heading is a label, so the soul is named {parsed.name}. You can rename it."
        job.warn(parsed.line, "name_guessed", message)
    if not parsed.is_subagent:
        for field in parsed.front_matter:
            message = f"The front matter's {clip(field.key, 60)} is no part of the prompt."
            job.cannot_map(field.line, message)
    import_souls(job, [parsed])


def parse_prompt(source: Source) -> ParsedSoul:
    # Parsing a list takes hundreds of times its size in memory, so the size is checked first.
    if _is_too_long(source.text):
        raise source.error(1, f"An essence has at most {limits.LONG_TEXT:,} characters.")
    front_matter = read_front_matter(source)
    _, body = split_front_matter(source.text)
    parsed = _parse_marked_prompt(source, body)
    if parsed is None:
        parsed = _parse_plain_prompt(source, body, front_matter.name, front_matter.description)
    return parsed._replace(
        front_matter=front_matter.other_fields, is_subagent=front_matter.is_subagent
    )


def subagent_name(name: str) -> str:
    """A subagent's name may have only small ASCII letters, digits and hyphens."""
    words = re.findall("[a-z0-9]+", fold(name))
    if not words:
        return f"soul-{crc32(one_line(name).encode()):08x}"
    return "-".join(words)[:_SUBAGENT_NAME_CHARS].rstrip("-")


def default_description(name: str) -> str:
    """A subagent must have a description, and a soul need not."""
    return f"Use it when asked for {one_line(name)}."


def _is_too_long(text: str) -> bool:
    if len(text) > _MAX_FILE_CHARS:
        return True
    return len(text) > _MAX_PROSE_CHARS and text.count("\n") > _MAX_LINES


def _parse_marked_prompt(source: Source, body: str) -> ParsedSoul | None:
    """Our own output with its essence marked, in which nothing has to be guessed."""
    match = _MARKED_PROMPT.fullmatch(body)
    if not match:
        return None
    traits = {}
    if match["traits"]:
        # The group starts at the blank line above the list.
        first_line = _line_number_at(body, match.start("traits")) + 1
        principles = match["traits"].removeprefix("\n- ").split("\n- ")
        for line, principle in enumerate(principles, first_line):
            traits[line] = _trait_without_evidence(source, principle)
    return ParsedSoul(
        line=_line_number_at(body, match.start("name")),
        name=match["name"].strip(),
        description=(match["description"] or "").strip(),
        essence=match["essence"].strip(),
        traits=traits,
    )


def _line_number_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _parse_plain_prompt(source: Source, body: str, name: str, description: str) -> ParsedSoul:
    """Take off the title, the traits and an italic description. What is left is the essence.

    `name` and `description` are the front matter's, and may be empty.
    """
    blocks = _parse_blocks(body)
    lines = body.split("\n")
    essence_start = 0
    essence_end = len(lines)
    first_line = 1
    title = ""
    if blocks:
        first_line = _start_index(blocks[0]) + 1
        if blocks[0].tag == "h1":
            title = _block_text(blocks[0])

    label = ""
    if title and not name and _is_label(title):
        label = title
        name = _find_name_under_label(label, body)
        essence_start = _end_index(blocks.pop(0))
    elif title and _can_title_be_name(title, name):
        name = title
        if description == default_description(name):
            description = ""
        essence_start = _end_index(blocks.pop(0))

    traits = _parse_closing_traits(source, blocks)
    if traits:
        essence_end = _start_index(blocks[-2])
        blocks = blocks[:-2]

    was_title_removed = essence_start > 0
    if was_title_removed and len(blocks) > 1:
        subtitle = _italic_description(blocks[0])
        if subtitle and description in ("", subtitle):
            description = subtitle
            essence_start = _end_index(blocks[0])

    essence = "\n".join(lines[essence_start:essence_end]).strip()
    if not essence:
        raise source.error(first_line, "There is no prompt here to be the soul's essence.")
    name = name or one_line(Path(source.name).stem)
    return ParsedSoul(first_line, name, description, essence, traits, label)


def _parse_blocks(body: str) -> list["Node"]:
    """The headings, paragraphs, lists and other blocks at the top level."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    from ghostpaw_core.transfer.markdown import normalize_pasted_text

    parser = MarkdownIt("commonmark").disable(["reference", "inline"])
    tokens = parser.parse(normalize_pasted_text(body))
    return SyntaxTreeNode(tokens).children


def _is_label(title: str) -> bool:
    """Whether a title is a template's heading, such as "Who I Am" or "SOUL.md - Nova"."""
    return bool(_GENERIC_HEADING.fullmatch(title) or _FILE_NAME_PREFIX.match(title))


def _can_title_be_name(title: str, name: str) -> bool:
    """Whether the front matter has no name, or only another spelling of the title."""
    return not name or name == subagent_name(title) or fold(name) == fold(title)


def _find_name_under_label(label: str, body: str) -> str:
    """From a line such as "Name: Nova", else from a heading such as "SOUL.md - Nova"."""
    if name_line := _NAME_LINE.search(body):
        return name_line[1].strip()
    if _GENERIC_HEADING.fullmatch(label):
        return ""
    return _FILE_NAME_PREFIX.sub("", label, count=1)


def _parse_closing_traits(source: Source, blocks: list["Node"]) -> dict[int, FoundingTrait]:
    """The plain list under a closing "Traits" heading. Any other list stays in the essence."""
    # The heading and the list are two blocks, and the essence needs one more.
    if len(blocks) < 3:
        return {}
    heading, trait_list = blocks[-2:]
    if heading.type != "heading" or fold(_block_text(heading)).strip("*: ") != "traits":
        return {}
    if not trait_list.type.endswith("_list"):
        return {}
    traits = {}
    for item in trait_list.children:
        if [child.type for child in item.children] != ["paragraph"]:
            return {}
        trait = _parse_trait(source, _block_text(item.children[0]))
        if len(trait["principle"]) > limits.SENTENCE:
            return {}
        traits[_start_index(item) + 1] = trait
    if len(traits) > MAX_TRAIT_LIMIT:
        return {}
    return traits


def _parse_trait(source: Source, text: str) -> FoundingTrait:
    """`render --provenance` writes each trait's evidence after it."""
    principle, _, rest = text.partition(_EVIDENCE_PREFIX)
    evidence = rest.removesuffix(")")
    if rest.endswith(")") and evidence.strip():
        return FoundingTrait(principle=principle, provenance=evidence)
    return _trait_without_evidence(source, text)


def _trait_without_evidence(source: Source, principle: str) -> FoundingTrait:
    return FoundingTrait(principle=principle, provenance=f"Imported from {source.name}.")


def _italic_description(block: "Node") -> str:
    """The text of a short paragraph that is all in italics, or else an empty string."""
    if block.type != "paragraph":
        return ""
    paragraph = _block_text(block)
    if not _ITALIC.fullmatch(paragraph):
        return ""
    marker = paragraph[0]
    text = paragraph[1:-1]
    # "*Be* kind and *brief*" also starts and ends with the marker.
    closes_early = re.search(rf"\S{re.escape(marker)}\W", text)
    if closes_early or len(text) > DESCRIPTION_CHARS:
        return ""
    return text


def _block_text(block: "Node") -> str:
    return one_line(block.children[0].content)


def _start_index(block: "Node") -> int:
    """The index of the block's first line, counted from 0."""
    return block.map[0] if block.map else 0


def _end_index(block: "Node") -> int:
    """The index of the line after the block."""
    return block.map[1] if block.map else 0
