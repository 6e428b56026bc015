"""Numbers that stand for names, so that a thing is known again without its name being stored."""

# `hashlib` has the same function, but loads OpenSSL, which every failed command would wait for.
from _blake2 import blake2b


def make_key(*names: object) -> int:
    digest = blake2b(ascii(names).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def conversation_key(client: str, session: str) -> int:
    return make_key("conversation", client, session)


def step_key(client: str, step_id: str) -> int:
    return make_key("step", client, step_id)


def second_key(client: str, at_ms: int) -> int:
    """A log of prompts has its own ids, so only the time tells that a prompt was forgotten."""
    return make_key("second", client, at_ms // 1000)
