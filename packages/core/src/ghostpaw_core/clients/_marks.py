"""Telling the person's words in a prompt from what a client has marked as pasted or as its own."""

import re
from collections.abc import Sequence

from ghostpaw_core.clients._interface import Client

# Every mark of a client has one of these.
_MARK_CHARACTERS = "<[:\n"


def may_have_marks(prompt: str) -> bool:
    return any(character in prompt for character in _MARK_CHARACTERS)


def separate_marked_text(prompt: str, clients: Sequence[Client]) -> tuple[str, list[str]]:
    """The prompt without pastes and without what the clients added, and those pastes."""
    pastes: list[str] = []
    # Pastes go first, as one may quote a client's other marks.
    for client in clients:
        if client.paste_pattern:
            pastes.extend(paste["text"] for paste in re.finditer(client.paste_pattern, prompt))
            prompt = re.sub(client.paste_pattern, "\n", prompt)
    prompt = _remove_tagged_text(prompt, clients)
    for client in clients:
        for pattern in client.prompt_additions:
            # With the spaces after it, or what follows would look indented.
            prompt = re.sub(f"{pattern} *", "", prompt)
    return prompt, pastes


def _remove_tagged_text(prompt: str, clients: Sequence[Client]) -> str:
    """A tag that isn't closed runs to the end. One in backticks is only being talked about."""
    if "<" not in prompt:
        # This spares most hooks the time to compile the pattern.
        return prompt
    tags: list[str] = []
    for client in clients:
        tags.extend(client.prompt_tags)
    tagged_text = rf"(?s)(?<!`)<({'|'.join(tags)})[\s>].*?(?:</\1>|\Z)"
    return re.sub(tagged_text, "", prompt)
