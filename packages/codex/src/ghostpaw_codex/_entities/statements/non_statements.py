"""Text that stands where a statement could, and is none."""

import re

ONLY_IMPORTS = "A line that only imports another file."

# "{{name}}", "{NAME}", "[your name]" or "<name>".
_BRACKETED = r"\{\{[^{}]*\}\}|\{[A-Z_]+\}|\[[^\[\]]{2,}\]|<[^<>@/]+>"
_BLANK = rf"(?:{_BRACKETED}|\.{{3}}|…|_{{3,}}+|TODO|TBD|FIXME|N/A|[Xx]{{3,9}}\b)"
# "Owner: TBD", "Add your rules here" or "None yet".
_PLACEHOLDER = rf"""(?:[^:`]{{1,40}}:\ )?(?:{_BLANK}[\s.,:;—–-]*+)+
    |(?i:(?:todo:?\ )?(?:add|insert|describe|put|write|list|fill\ in)\b.{{,80}}\bhere\W*
        |(?:none|nothing)(?:\ here)?(?:\ yet)?\.?|coming\ soon\W*|lorem\ ipsum.*)"""
_SOURCE_CODE = r"""(?x)
    (?:export\ )?(?:const|let|var)\ \w+(?::\ \S+)?\ =.*
    | (?:def|function|func|fn)\ \w+\(.* | class\ \w+.*[:{]
    | (?:import|from)\ \S+.*(?:;|["']|import\ \w+)
    | [\w.]+\(.*\); | [^`]*\S\ ?\{ | [\])}`]+[;,]?"""
_KINDS = {
    ONLY_IMPORTS: r"@(?:\\ |\S)++(?: @\S++)*+",
    "Text that is struck out.": r"~~[^~]+~~\.?",
    "Data, not a statement.": r'(?:\[\s*)?\{\s*".*',
    "A placeholder.": f"(?x){_PLACEHOLDER}",
    "A scrap of code.": _SOURCE_CODE,
    "A line without words.": r"[\W_]*",
    "A line about the file itself.": r"This file provides guidance to .* in this repository\.",
}
# A rule that someone wrote as a comment, or as one of a list of strings.
_WRAPPED = r"""// (.+)|"([^"]+)",|'([^']+)',"""


def non_statement_kind(text: str) -> str | None:
    """What the text is, for the report, unless it may be a statement."""
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, text)), None)


def is_source_code(line: str) -> bool:
    return bool(re.fullmatch(_SOURCE_CODE, line))


def unwrap_code_text(line: str) -> str | None:
    """The words within a line such as `// Keep it short` or `"Keep it short",`."""
    match = re.fullmatch(_WRAPPED, line)
    if not match:
        return None
    return match[1] or match[2] or match[3]
