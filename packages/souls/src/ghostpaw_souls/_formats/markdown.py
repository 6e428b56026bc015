"""Reading a Markdown prompt, such as SOUL.md or a subagent file. Its text is kept as written."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from ghostpaw_core import limits
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob, Source
from ghostpaw_core.words import fold
from ghostpaw_souls._formats.founding import Draft, found_souls
from ghostpaw_souls._formats.front_matter import fields_of, text_of
from ghostpaw_souls._identity.lifecycle import MAX_TRAIT_LIMIT, FoundingTrait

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
_EVIDENCE = " (Evidence: "
_LONGEST_FILE = 4 * limits.LONG_TEXT


def recognizes(source: Source) -> bool:
    return not (source.looks_like_json or _OTHER_FORMATS.match(source.text))


def load(job: ImportJob) -> None:
    draft, unmapped = parse(job.source)
    for key, line in unmapped.items():
        job.cannot_map(line, f"The front matter's {clip(key, 60)} is no part of the prompt.")
    found_souls(job, [draft])


def parse(source: Source) -> tuple[Draft, dict[str, int]]:
    """The soul, and the line of each key in the front matter that it has no place for."""
    from ghostpaw_core.transfer.markdown import split_front_matter

    if len(source.text) > _LONGEST_FILE:
        raise source.error(1, f"An essence has at most {limits.LONG_TEXT:,} characters.")
    front_matter, body = split_front_matter(source.text)
    fields = fields_of(source, front_matter)
    name = text_of(source, fields.pop("name" if "name" in fields else "title", None))
    description = text_of(source, fields.pop("description", None))

    draft = _marked(source, body) or _unmarked(source, body, name, description)
    return draft, {key: field.line for key, field in fields.items()}


def agent_name(name: str) -> str:
    """A subagent's name may have only small ASCII letters, digits and hyphens."""
    spelled = "-".join(re.findall("[a-z0-9]+", fold(name)))[:64].rstrip("-")
    return spelled or f"soul-{crc32(one_line(name).encode()):08x}"


def stock_description(name: str) -> str:
    """A subagent must have a description, and a soul need not."""
    return f"Use it when asked for {one_line(name)}."


def _marked(source: Source, body: str) -> Draft | None:
    """Our own output with its essence marked, in which nothing has to be guessed."""
    found = _MARKED.fullmatch(body)
    if not found:
        return None
    items = (found["traits"] or "").split("\n- ")[1:]
    first_item = body.count("\n", 0, found.start("traits")) + 2
    return Draft(
        body.count("\n", 0, found.start("name")) + 1,
        found["name"].strip(),
        (found["description"] or "").strip(),
        found["essence"].strip(),
        {line: _imported(source, item) for line, item in enumerate(items, first_item)},
    )


def _unmarked(source: Source, body: str, name: str, description: str) -> Draft:
    """`name` and `description` are the front matter's, which a title may spell out."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    from ghostpaw_core.transfer.markdown import as_meant

    parser = MarkdownIt("commonmark").disable(["reference", "inline"])
    blocks, lines = SyntaxTreeNode(parser.parse(as_meant(body))).children, body.split("\n")
    first_line = _span(blocks[0])[0] + 1 if blocks else 1
    start, end = 0, len(lines)
    title = _words(blocks[0]) if blocks and blocks[0].tag == "h1" else ""
    if title and (not name or name == agent_name(title) or fold(name) == fold(title)):
        name, start = title, _span(blocks.pop(0))[1]
        description = "" if description == stock_description(name) else description
    traits = _traits(source, *blocks[-2:]) if len(blocks) > 2 else {}
    if traits:
        end, blocks = _span(blocks[-2])[0], blocks[:-2]
    italic = _italic(blocks[0]) if start and len(blocks) > 1 else ""
    if italic and description in ("", italic):
        description, start = italic, _span(blocks[0])[1]
    essence = "\n".join(lines[start:end]).strip()
    if not essence:
        raise source.error(first_line, "There is no prompt here to be the soul's essence.")
    return Draft(first_line, name or one_line(Path(source.name).stem), description, essence, traits)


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
    return _imported(source, item)


def _imported(source: Source, principle: str) -> FoundingTrait:
    return FoundingTrait(principle=principle, provenance=f"Imported from {source.name}.")


def _italic(block: "Node") -> str:
    """The text of a paragraph that is all in italics. "*Be* kind and *brief*" is not."""
    found = _ITALIC.fullmatch(_words(block)) if block.type == "paragraph" else None
    text = (found[1] or found[2]) if found else ""
    closes_early = found and re.search(rf"\S{re.escape(found[0][0])}\W", text)
    return "" if closes_early or len(text) > limits.SENTENCE else text


def _words(block: "Node") -> str:
    return one_line(block.children[0].content)


def _span(block: "Node") -> tuple[int, int]:
    return block.map or (0, 0)
