"""Founding a soul on what a file says, unless that was done before."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.text import one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.front_matter import Field
from ghostpaw_souls._changes.lifecycle import (
    FoundingTrait,
    NewSoul,
    check_new_soul,
    insert_soul,
)
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_record import (
    DEFAULT_TRAIT_LIMIT,
    next_free_name,
    short_name,
)
from ghostpaw_souls._entities.traits.trait import list_traits, principle_key

_NUMBERED = re.compile(r" \(\d+\)$")

_Prompt = tuple[str, str, str, frozenset[str]]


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
    front_matter: Sequence[Field] = ()
    is_subagent: bool = False

    @property
    def origin_columns(self) -> dict[str, object]:
        """The columns that say where a soul came from."""
        kept = "".join(field.written for field in self.front_matter) if self.is_subagent else ""
        return {"subagent": self.is_subagent, "front_matter": kept or None}


def import_souls(job: ImportJob, drafts: Sequence[ParsedSoul]) -> None:
    """A draft is held already if any soul has, or once had, that prompt."""
    # The history is searched before the lock is taken, and under it only what came since.
    searched = storage.scalar(job.db, "SELECT coalesce(max(id), 0) FROM souls_versions")
    held, namesakes = _past_prompts(job, drafts, 0), Counter[str]()
    checked = [(draft, _prompt_of(draft), _check(job, draft)) for draft in drafts]
    with job.writing():
        held |= _past_prompts(job, drafts, searched)
        for draft, spelled, new in job.track("Writing", checked):
            # A soul that is named as the label has this file as its prompt too.
            named_as_label = (fold_label(draft.label), *spelled[1:])
            if soul_id := held.get(spelled) or held.get(named_as_label):
                job.skip(draft.line, f"Soul {soul_id} has this prompt, or once had it.")
                _compare_front_matter(job, draft, soul_id)
                continue
            namesakes[spelled[0]] += 1
            with job.at(draft.line):
                name = next_free_name(
                    job.db, new.columns["name"], first_number=namesakes[spelled[0]]
                )
                held[spelled] = held[_unnumbered(spelled)] = _create_soul(
                    job, draft, new.with_name(name)
                )


def _check(job: ImportJob, draft: ParsedSoul) -> NewSoul:
    with job.at(draft.line):
        return check_new_soul(draft.name, draft.description, draft.essence, draft.traits.values())


def _compare_front_matter(job: ImportJob, draft: ParsedSoul, soul_id: int) -> None:
    """A soul without front matter takes the file's, or its export would allow every tool."""
    in_file = draft.origin_columns["front_matter"]
    stored = storage.scalar(job.db, "SELECT front_matter FROM souls_souls WHERE id = ?", (soul_id,))
    if not draft.is_subagent or in_file == stored:
        return
    if stored is None:
        storage.update(job.db, "souls_souls", soul_id, front_matter=in_file)
        job.add(draft.line, "front_matter", None)
    else:
        differs = f"Soul {soul_id} has other front matter than this file, and keeps its own."
        job.warn(draft.line, "front_matter_differs", differs)


def _create_soul(job: ImportJob, draft: ParsedSoul, new: NewSoul) -> int:
    soul = insert_soul(
        job.db,
        new,
        slug=None,
        trait_limit=max(DEFAULT_TRAIT_LIMIT, len(draft.traits)),
        reason=f"imported from {job.source.name}",
        at=clock.to_ms(job.now),
    )
    if draft.is_subagent:
        storage.update(job.db, "souls_souls", soul.id, **draft.origin_columns)
    job.add(draft.line, "soul", soul.id)
    new_ids = {principle_key(trait.principle): trait.id for trait in list_traits(job.db, soul.id)}
    for line, trait in draft.traits.items():
        if trait_id := new_ids.pop(principle_key(trait["principle"]), None):
            job.add(line, "trait", trait_id)
        else:
            job.skip(line, "This trait is listed twice.")
    if soul.name != draft.name:
        renamed = (
            f"A different soul has this name and is unchanged. This one is {short_name(soul)}."
        )
        job.warn(draft.line, "name_taken", renamed)
    if soul.trait_limit > DEFAULT_TRAIT_LIMIT:
        raised = f"Its trait limit is {soul.trait_limit}, so that all its traits fit."
        job.warn(draft.line, "trait_limit_raised", raised)
    return soul.id


def _past_prompts(job: ImportJob, drafts: Sequence[ParsedSoul], after: int) -> dict[_Prompt, int]:
    """The soul of each version that has a draft's essence. Line ends may differ from a file's."""
    essences = {draft.essence for draft in drafts}
    versions = {}
    sql = "SELECT id, soul_id, name, description, essence FROM souls_versions WHERE id > ?"
    for version_id, soul_id, name, description, stored in storage.execute(job.db, sql, (after,)):
        if (essence := stored.replace("\r\n", "\n").replace("\r", "\n")) in essences:
            versions[version_id] = soul_id, name, description, essence
    principles = defaultdict(list)
    sql = f"""SELECT version_id, principle FROM souls_version_traits
        WHERE status = 'active' AND version_id {storage.among()}"""
    for version_id, principle in storage.rows(job.db, sql, (storage.json_list(versions),)):
        principles[version_id].append(principle)
    held = {}
    for version_id, (soul_id, name, description, essence) in versions.items():
        spelled = _prompt(name, description, essence, principles[version_id])
        held[spelled] = held[_unnumbered(spelled)] = soul_id
    return held


def _prompt_of(draft: ParsedSoul) -> _Prompt:
    principles = [trait["principle"] for trait in draft.traits.values()]
    return _prompt(draft.name, draft.description, draft.essence, principles)


def _prompt(name: str, description: str, essence: str, principles: list[str]) -> _Prompt:
    """What a prompt shows of a soul, apart from the order of its traits."""
    keys = frozenset(principle_key(one_line(principle)) for principle in principles)
    return fold_label(one_line(name)), one_line(description), essence, keys


def _unnumbered(prompt: _Prompt) -> _Prompt:
    """An earlier import may have found the name taken."""
    return _NUMBERED.sub("", prompt[0]), *prompt[1:]
