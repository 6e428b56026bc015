"""Reading a prompt: what a person typed, what they pasted, and whether it teaches something."""

import re
import zlib
from typing import NamedTuple

from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.dispatch import HookContext

# People type before or after what they paste. In between, only failures are looked for.
_LINES_AT_EACH_END = 40
_CHARS_AT_EACH_END = 200_000
_LINE_CHARS = 4_000
# What a client sends in the user's place, such as the result of a task in the background.
_CLIENTS_OWN = (
    r"(?s)<(task-notification|system-reminder|hook_context|local-command-\w+)>.*?(?:</\1>|\Z)"
)
_MACHINE_MADE = r"""(?x)
    ^(?:\s{2,}(?![-*•]\s|\d+[.)]\s)|\t|\s?-->|[$>#+@|{}\[<]|-{2,}|={2,}|[-E]\s{2,}|at\s\S+\s?\(|Traceback\b)
    | ^\W*(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2}\s+\d+\s\d\d:|\d+\.\d+\.\d+\.\d+)
    | ^(?:npm\s)?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERR(?:OR)?|FATAL|FAIL(?:ED)?|PASS(?:ED)?)\b
    | ^[\w.]*(?:Error|Exception|Warning|error|fatal|panic|warning)(?:\[\w+\]|\s\w+\d)?:
    | ^\S+:\d+[:\s] | ^\S+::\S+ | [;{}]\s*$
    | ^(?:def|class)\s\w+.*:$ | ^(?:from\s\S+\s)?import\s\S+$ | ^(?:const|let|var)\s\w+\s=
"""
_COMPLAINT = r"error|exception|fatal|panic|fail|denied|refused|err!"
_STAMP = r"^[\W\d]*(?:T[\d:.,+Z-]+)?[\W\d]*"
_SENTENCE_END = r"(?<=[.?!])\s+|(?<=[。？！])"

_OPENING = r"(?:^|[,;:—]\s*|\s-\s)(?:(?:and|also|but|please|just|ok|okay|oh|so|btw)\W+)*"
_STANDING_RULE = rf"""(?x)
    \b(?:from\snow\son|going\sforward|from\shere\son|in\s(?:the\s)?future(?!\s(?:versions|releases))
        |for\sfuture\sreference|as\sa\s(?:general\s)?rule|(?:new|house|team|general)\srule
        |(?:keep|bear)\sin\smind|next\stime,|next\stime\syou|(?:every\stime|whenever)\syou)(?!\w)
    | {_OPENING}(?:always|never(?!\s(?:mind|seen|heard|had|been|knew))|(?:don'?t|do\snot)\sever
        |remember(?:\s(?:that|this|to|we|i)\b|[:,]))\s*\S
    | \b(?:we|you\s(?:should|must)|i\swant\syou\sto)\s(?:always|never)\s(?!\w+ed\b|got\b|had\b)
    | \bshould\s(?:always|never)\sbe\b | \bi\s(?:always\s|much\s|really\s)?prefer\b
    | \bour\s(?:convention|policy|rule)\sis\b
"""
_CORRECTION = rf"""(?x)
    ^(?:no|nope)\W+(?:no\W+)*(?:not|don'?t|do\snot|never|stop|wrong|use|we|i\s(?:said|meant|asked)
        |you|it'?s\s(?!fine|ok|good|all)|it\s(?:is|should)|the\s.*\bnot)\b
    | \b(?:that|this)(?:'?s|\sis|\swas)\s(?:just\s|all\s)?(?:wrong|incorrect|outdated
        |not\s(?:right|correct|true|how\swe|what\si))\b
    | ^(?:wrong|incorrect|correction)\s*[,.:!-] | \byou(?:'?re|\sare|\sgot\s(?:it|that))\swrong\b
    | \bi(?:'ve|\shave)?(?:\s(?:already|just))?\s(?:told|asked)\syou\b
    | \bhow\smany\stimes\s(?:do|have)\si
    | \byou\s(?:keep\s\w+ing|forgot|ignored|shouldn'?t\shave|should\snot\shave|weren'?t\ssupposed)\b
    | \byou\b.*\b(?<!try\s)(?<=\s)(?:did|used|broke|added|skipped)\b.*\bagain\b
    | {_OPENING}stop\s(?:\w+ing)\b | \bwe\s(?:don'?t|do\snot|no\slonger)\s(?:use|do)\b
    | ^actually\W.*(?:,\snot\s|\sinstead\b) | \bwe\suse\s.*,\snot\s
"""


class ParsedPrompt(NamedTuple):
    """The `sentences` that were typed, and of what was pasted the lines that report a failure."""

    sentences: list[str]
    complaints: list[str]


def read_prompt(prompt: str) -> ParsedPrompt:
    if len(prompt) > 2 * _CHARS_AT_EACH_END:
        prompt = f"{prompt[:_CHARS_AT_EACH_END]} {prompt[-_CHARS_AT_EACH_END:]}"
    lines = re.sub(_CLIENTS_OWN, "", prompt).strip().splitlines()
    sentences: list[str] = []
    complaints, is_fenced = {}, False
    for at, whole in enumerate(lines):
        half = _LINE_CHARS // 2
        line = whole if len(whole) <= _LINE_CHARS else f"{whole[:half]} {whole[-half:]}"
        is_at_an_end = min(at, len(lines) - 1 - at) < _LINES_AT_EACH_END
        if line.lstrip().startswith(("```", "~~~")) and line.count("```") < 2:
            is_fenced = not is_fenced
        elif is_at_an_end and not is_fenced and not re.search(_MACHINE_MADE, line):
            sentences += filter(None, re.split(_SENTENCE_END, line.strip()))
        elif re.search(_COMPLAINT, line.lower()) and not re.match(r"\s+(?:File|at|raise) ", line):
            # A log repeats itself with other numbers.
            complaints[re.sub(r"\d+", "", line)] = re.sub(_STAMP, "", line).strip()
    return ParsedPrompt(list(dict.fromkeys(sentences)), list(complaints.values()))


def lesson_in(reading: ParsedPrompt) -> str | None:
    """The English words by which the user corrects the agent or gives a standing rule."""
    for sentence in reading.sentences:
        said = re.sub(r'"[^"]*"|`[^`]*`', "it", sentence[:1_000].lower().replace("’", "'"))
        rule = None if said.endswith("?") else re.search(_STANDING_RULE, said)
        if found := re.search(_CORRECTION, said) or rule:
            return found[0].strip(" ,;:-—")
    return None


def remind_of_lesson(moment: HookContext, reading: ParsedPrompt, line: str) -> str:
    """`line`, if the prompt holds a lesson that is new to the conversation."""
    if not quiet.is_help_enabled("lesson"):
        return ""
    words = lesson_in(reading)
    found = f"A correction or a standing rule, by the words {words!r}."
    moment.reasons.append(found if words else "No correction and no standing rule.")
    key = f"lesson {zlib.crc32(moment.event.prompt.encode())}"
    return line if words and moment.tell([key]) else ""
