"""The tool `manage_soul`: creating, editing, retiring and choosing souls."""

import sqlite3
from datetime import datetime
from typing import Annotated, TypedDict

from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import for_programs, join
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.settings import describe_source
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import (
    UNLISTED,
    Between,
    Envelope,
    Id,
    LongText,
    Sentence,
    Title,
    Tool,
    WriteReply,
    ref,
    success,
    warning,
)
from ghostpaw_core.tools.secret_check import check_copied_text
from ghostpaw_souls import ether, read, write
from ghostpaw_souls._brief import BRIEF_CHARS
from ghostpaw_souls._changes.gate import guarded_writes
from ghostpaw_souls._entities.souls.choices import (
    configured_soul_name,
    find_project_soul,
    list_scopes_using,
)
from ghostpaw_souls._entities.souls.soul_fields import MAX_TRAIT_LIMIT
from ghostpaw_souls._entities.souls.soul_record import DEFAULT_TRAIT_LIMIT, Soul, short_name
from ghostpaw_souls.tools._shared import (
    Force,
    Reason,
    ShardIds,
    SoulId,
    gate_warnings,
    open_ether,
    soul_data,
)

TraitLimit = Annotated[int, Between(1, MAX_TRAIT_LIMIT)]
Project = Annotated[Sentence | None, 'A project, or "global" for the default. Default: this one']
Slug = Annotated[Title | None, UNLISTED]


class TraitInput(TypedDict):
    principle: Sentence
    provenance: Sentence


manage_soul = Tool(
    "manage_soul",
    description=(
        "Create a soul, or manifest one from an ether entry; rename or edit it; retire it "
        "(it keeps everything) or awaken it; use it as this project's identity. A new essence "
        "needs a ready or new soul."
    ),
    when_to_use="Use it for a soul's own record.",
    when_not_to_use="For traits use refine_soul.",
    side_effects="destroys",
    selector="action",
    embeds=True,
)


@manage_soul.action("create")
def create(
    db: sqlite3.Connection,
    now: datetime,
    *,
    name: Title,
    essence: Annotated[LongText, "A narrative of who it is and how it thinks"],
    description: Annotated[Sentence | None, "One line"] = None,
    traits: list[TraitInput] | None = None,
    trait_limit: TraitLimit = DEFAULT_TRAIT_LIMIT,
    slug: Slug = None,
    reason: Reason = None,
) -> Envelope:
    soul = write.create_soul(
        db,
        name=name,
        essence=essence,
        description=description or "",
        slug=slug,
        traits=traits or (),
        trait_limit=trait_limit,
        reason=reason,
        now=now,
    )
    trait_refs = [ref("trait", trait.id) for trait in read.list_traits(db, soul.id)]
    summary = f"Created {short_name(soul)} with {format_count(len(trait_refs), 'trait')}."
    return success(summary, soul_data(soul), entities=[ref("soul", soul.id), *trait_refs])


@manage_soul.action("update")
def update(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    name: Title | None = None,
    essence: LongText | None = None,
    description: Sentence | Keep | None = KEEP,
    trait_limit: TraitLimit | None = None,
    slug: Slug = None,
    shard_ids: ShardIds = None,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    before = read.get_soul(db, soul_id)
    if description is KEEP and not (name or essence or trait_limit or slug):
        fields = ["name", "essence", "description", "traitLimit"]
        raise ClarificationError("What should change?", missing=fields)
    # To `update_soul`, None keeps the description and an empty text clears it.
    new_description = None
    if description is not KEEP:
        new_description = description or ""
    reply = WriteReply(db)
    check = guarded_writes.update_soul(
        db,
        before.id,
        name=name,
        essence=essence,
        description=new_description,
        slug=slug,
        trait_limit=trait_limit,
        shard_ids=shard_ids or (),
        reason=reason,
        force=force,
        now=now,
    )
    reply.warnings += gate_warnings(check)
    soul = check.soul_after
    return _soul_reply(
        reply, soul, f"Updated {short_name(soul)}.", f"{short_name(soul)} is already so."
    )


@manage_soul.action("retire")
def retire(db: sqlite3.Connection, now: datetime, *, soul_id: SoulId) -> Envelope:
    reply = WriteReply(db)
    project_soul = find_project_soul(db)
    soul = write.retire_soul(db, soul_id, now=now)
    use = _describe_use(db, soul, project_soul)
    summary = f"{short_name(soul)} is dormant. It keeps everything, and can be awakened."
    if use:
        message = f"It was in use {use}. Agents there don't get it now: choose another soul."
        reply.warnings.append(warning("soul_in_use", message))
    return _soul_reply(reply, soul, summary, f"{short_name(soul)} is already dormant.")


@manage_soul.action("awaken")
def awaken(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, name: Title | None = None
) -> Envelope:
    reply = WriteReply(db)
    soul = write.awaken_soul(db, soul_id, name=name, now=now)
    if_unchanged = join(
        [f"{short_name(soul)} is already active.", for_programs("To rename it, use update.")]
    )
    return _soul_reply(reply, soul, f"{short_name(soul)} is awake.", if_unchanged)


@manage_soul.action("use")
def use(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, scope: Project = None
) -> Envelope:
    reply = WriteReply(db)
    write.use_soul(db, soul_id, scope=scope, now=now)
    soul = read.get_soul(db, soul_id)
    role = _describe_soul_role(db, scope)
    configured_name = configured_soul_name()
    if configured_name and configured_name != soul.name:
        source = describe_source("soul")
        notice = f"{source} is set, and a brief gives the soul that it names instead."
        reply.warnings.append(warning("soul_overridden", notice))
    name = short_name(soul)
    return _soul_reply(reply, soul, f"{name} is now {role}.", f"{name} is already {role}.")


@manage_soul.action("use_none")
def use_none(db: sqlite3.Connection, now: datetime, *, scope: Project = None) -> Envelope:
    reply = WriteReply(db)
    write.use_soul(db, None, scope=scope, now=now)
    role = _describe_soul_role(db, scope)
    return reply.build_envelope(
        f"No soul is chosen as {role} any more.", f"No soul was chosen as {role}."
    )


@manage_soul.action("manifest")
def manifest(
    db: sqlite3.Connection,
    now: datetime,
    *,
    entry_id: Annotated[Id, "From search_souls in the ether"],
    name: Title | None = None,
    description: Sentence | None = None,
) -> Envelope:
    with open_ether(db) as catalogue:
        entry = ether.get_entry(catalogue, entry_id)
    reply = WriteReply(db)
    with atomic(db):
        soul = ether.manifest(db, entry, name=name, description=description, now=now)
        if reply.has_changed:
            check_copied_text(entry.prompt, f"the prompt of entry {entry.id}")
    if reply.has_changed and len(soul.essence) > BRIEF_CHARS:
        message = f"Its essence has {len(soul.essence):,} characters, more than a brief shows."
        reply.warnings.append(warning("long_essence", message))
    name = short_name(soul)
    summary = f"Manifested {name}. A stranger wrote its essence: read it before you use it."
    return _soul_reply(reply, soul, summary, f"{name} was already manifested from this prompt.")


def _describe_use(db: sqlite3.Connection, soul: Soul, project_soul: Soul | None) -> str:
    """Where agents start with the soul, or "". Other projects are counted, and not named."""
    places = []
    stored_scopes = list_scopes_using(db, soul.id)
    project_count = sum(scope is not None for scope in stored_scopes)
    if None in stored_scopes:
        places.append("as the default")
    if project_count:
        places.append(f"in {format_count(project_count, 'project')}")
    if not places and project_soul and project_soul.id == soul.id:
        places.append("in this project")
    return " and ".join(places)


def _describe_soul_role(db: sqlite3.Connection, scope: str | None) -> str:
    if scopes.resolve_for_reading(db, scope) == scopes.GLOBAL:
        return "the default soul"
    if scope:
        return "that project's soul"
    return "this project's soul"


def _soul_reply(reply: WriteReply, soul: Soul, summary: str, if_unchanged: str) -> Envelope:
    return reply.build_envelope(summary, if_unchanged, [ref("soul", soul.id)], soul_data(soul))
