"""Founding a soul on what a file says, unless that was done before."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.front_matter import FrontMatterField
from ghostpaw_souls._changes.lifecycle import FoundingTrait, NewSoul, check_new_soul, insert_soul
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_record import (
    DEFAULT_TRAIT_LIMIT,
    next_free_name,
    short_name,
    without_number_suffix,
)
from ghostpaw_souls._entities.traits.trait import list_traits, principle_key


class _PromptKey(NamedTuple):
    """What a prompt shows of a soul, in a form that ignores the order of its traits."""

    name: str
    description: str
    essence: str
    principles: frozenset[str]


class ParsedSoul(NamedTuple):
    """A soul as a file describes it. `traits` are by their line.

    `label` is a heading that is no name, such as "Who I Am".
    """

    line: int
    name: str
    description: str
    essence: str
    traits: dict[int, FoundingTrait]
    label: str = ""
    front_matter: Sequence[FrontMatterField] = ()
    is_subagent: bool = False

    @property
    def principles(self) -> list[str]:
        return [trait["principle"] for trait in self.traits.values()]

    @property
    def front_matter_to_store(self) -> str | None:
        """A subagent's other fields as they were written, so that an export can repeat them."""
        if not self.is_subagent:
            return None
        return "".join(field.source_text for field in self.front_matter) or None


def import_souls(job: ImportJob, parsed_souls: Sequence[ParsedSoul]) -> None:
    """Create the souls, skipping each whose prompt some soul has or once had."""
    # Search the history before taking the lock. Under it, search only the versions made since.
    last_version_id = storage.fetch_value(job.db, "SELECT coalesce(max(id), 0) FROM souls_versions")
    soul_ids = _find_stored_prompts(job.db, parsed_souls, after_version_id=0)
    checked_souls = []
    for parsed in parsed_souls:
        key = _prompt_key(parsed.name, parsed.description, parsed.essence, parsed.principles)
        checked_souls.append((parsed, key, _check_soul(job, parsed)))
    job.queue_write(lambda: _write_souls(job, checked_souls, soul_ids, last_version_id))


def _write_souls(
    job: ImportJob,
    checked_souls: Sequence[tuple[ParsedSoul, _PromptKey, NewSoul]],
    soul_ids: dict[_PromptKey, int],
    last_version_id: int,
) -> None:
    """`soul_ids` has the prompts that were stored up to that version."""
    parsed_souls = [parsed for parsed, _, _ in checked_souls]
    name_counts = Counter[str]()
    with job.transaction():
        soul_ids |= _find_stored_prompts(job.db, parsed_souls, after_version_id=last_version_id)
        for parsed, key, new_soul in job.with_progress("Writing", checked_souls):
            # A soul whose name is the file's heading, such as "Who I Am", has this prompt too.
            label_key = key._replace(name=fold_label(parsed.label))
            soul_id = soul_ids.get(key) or soul_ids.get(label_key)
            if soul_id:
                job.skip(parsed.line, f"Soul {soul_id} has this prompt, or once had it.")
                _reconcile_front_matter(job, parsed, soul_id)
                continue
            name_counts[key.name] += 1
            with job.at_line(parsed.line):
                name = next_free_name(
                    job.db, new_soul.columns["name"], first_number=name_counts[key.name]
                )
                soul_id = _create_soul(job, parsed, new_soul.with_name(name))
            _remember_prompt(soul_ids, key, soul_id)


def load_front_matter(db: sqlite3.Connection, soul_id: int) -> str | None:
    """The other fields of the subagent file that the soul came from."""
    sql = "SELECT front_matter FROM souls_souls WHERE id = ?"
    front_matter: str | None = storage.fetch_value(db, sql, (soul_id,))
    return front_matter


def normalize_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _check_soul(job: ImportJob, parsed: ParsedSoul) -> NewSoul:
    with job.at_line(parsed.line):
        return check_new_soul(
            parsed.name, parsed.description, parsed.essence, parsed.traits.values()
        )


def _reconcile_front_matter(job: ImportJob, parsed: ParsedSoul, soul_id: int) -> None:
    """A soul without front matter takes the file's, or its export would allow every tool."""
    in_file = parsed.front_matter_to_store
    in_database = load_front_matter(job.db, soul_id)
    if not parsed.is_subagent or in_file == in_database:
        return
    if in_database is None:
        storage.update(job.db, "souls_souls", soul_id, front_matter=in_file)
        job.add(parsed.line, "front_matter", None)
    else:
        message = f"Soul {soul_id} has other front matter than this file, and keeps its own."
        job.warn(parsed.line, "front_matter_differs", message)


def _create_soul(job: ImportJob, parsed: ParsedSoul, new_soul: NewSoul) -> int:
    soul = insert_soul(
        job.db,
        new_soul,
        slug=None,
        trait_limit=max(DEFAULT_TRAIT_LIMIT, len(parsed.traits)),
        reason=f"imported from {job.source.name}",
        now_ms=clock.to_ms(job.now),
    )
    if parsed.is_subagent:
        front_matter = parsed.front_matter_to_store
        storage.update(job.db, "souls_souls", soul.id, subagent=True, front_matter=front_matter)
    job.add(parsed.line, "soul", soul.id)
    _report_traits(job, parsed, soul.id)
    if soul.name != parsed.name:
        message = (
            f"A different soul has this name and is unchanged. This one is {short_name(soul)}."
        )
        job.warn(parsed.line, "name_taken", message)
    if soul.trait_limit > DEFAULT_TRAIT_LIMIT:
        message = f"Its trait limit is {soul.trait_limit}, so that all its traits fit."
        job.warn(parsed.line, "trait_limit_raised", message)
    return soul.id


def _report_traits(job: ImportJob, parsed: ParsedSoul, soul_id: int) -> None:
    unreported_ids = {
        principle_key(trait.principle): trait.id for trait in list_traits(job.db, soul_id)
    }
    for line, trait in parsed.traits.items():
        trait_id = unreported_ids.pop(principle_key(trait["principle"]), None)
        if trait_id:
            job.add(line, "trait", trait_id)
        else:
            job.skip(line, "This trait is listed twice.")


def _find_stored_prompts(
    db: sqlite3.Connection, parsed_souls: Sequence[ParsedSoul], after_version_id: int
) -> dict[_PromptKey, int]:
    """The prompt of each version that has one of these souls' essences, with its soul's id."""
    essences = {parsed.essence for parsed in parsed_souls}
    versions = {}
    sql = "SELECT id, soul_id, name, description, essence FROM souls_versions WHERE id > ?"
    rows = storage.execute(db, sql, (after_version_id,))
    for version_id, soul_id, name, description, stored_essence in rows:
        essence = normalize_line_ends(stored_essence)
        if essence in essences:
            versions[version_id] = (soul_id, name, description, essence)
    principles = defaultdict(list)
    sql = f"""SELECT version_id, principle FROM souls_version_traits
        WHERE status = 'active' AND version_id {storage.in_json_list()}"""
    for version_id, principle in storage.fetch_rows(db, sql, (storage.json_list(versions),)):
        principles[version_id].append(principle)
    soul_ids: dict[_PromptKey, int] = {}
    for version_id, (soul_id, name, description, essence) in versions.items():
        key = _prompt_key(name, description, essence, principles[version_id])
        _remember_prompt(soul_ids, key, soul_id)
    return soul_ids


def _prompt_key(name: str, description: str, essence: str, principles: list[str]) -> _PromptKey:
    principle_keys = frozenset(principle_key(one_line(principle)) for principle in principles)
    return _PromptKey(fold_label(one_line(name)), one_line(description), essence, principle_keys)


def _remember_prompt(soul_ids: dict[_PromptKey, int], key: _PromptKey, soul_id: int) -> None:
    soul_ids[key] = soul_id
    # An earlier import may have found the name taken, and added a number that the file lacks.
    soul_ids[key._replace(name=without_number_suffix(key.name))] = soul_id
