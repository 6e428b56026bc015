"""One soul as it is: its character sheet, its prompt, and its traits and observations."""

from typing import Any

from ghostpaw_core.projects import scope
from ghostpaw_core.text import clip
from ghostpaw_core.web import PostedFields, Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.souls.choices import list_scopes_using
from ghostpaw_souls._views.profile import SoulProfile
from ghostpaw_souls._web.prompt_diffs import short_changes_by_version
from ghostpaw_souls._web.site import site

_GLIMPSE = 3
_RECENT_VERSIONS = 4


def header_context(profile: SoulProfile) -> dict[str, Any]:
    """What the head of each of a soul's pages shows."""
    return {"profile": profile, "soul": profile.soul}


def load_header_context(visit: Visit, soul_id: int) -> dict[str, Any]:
    return header_context(read.get_soul_profile(visit.db, soul_id, now=visit.now))


def project_labels(visit: Visit, soul_id: int) -> dict[str, str]:
    """The label of each scope whose soul this is."""
    used = list_scopes_using(visit.db, soul_id)
    return {each or scope.GLOBAL: scope.label(visit.db, each) for each in used}


@site.page("/souls/{soul_id:int}", "sheet.html")
def sheet(visit: Visit, soul_id: int) -> dict[str, Any]:
    db, now = visit.db, visit.now
    report = read.format_evidence(db, soul_id, now=now)
    profile = report.profile
    window = visit.window()
    window["offset"] += len(profile.traits)
    former = read.list_traits(db, soul_id, status=None, **window)
    # The active traits come first in that list, and are shown above it.
    former.total, former.offset = (n - len(profile.traits) for n in (former.total, former.offset))
    versions = read.list_versions(db, soul_id, newest_first=True, limit=_RECENT_VERSIONS)
    return header_context(profile) | {
        "cited": {
            trait.id: read.list_shards(
                db, cited_by=trait.id, include_spent=True, limit=_GLIMPSE, now=now
            )
            for trait in profile.traits
        },
        "places": project_labels(visit, soul_id),
        "lapses": {each.trait.id: each.lapses and each.lapses.since for each in report.traits},
        "former": former,
        "versions": versions,
        "changes": short_changes_by_version(visit, versions),
    }


@site.page("/souls/{soul_id:int}/prompt", "prompt.html")
def prompt(visit: Visit, soul_id: int) -> dict[str, Any]:
    with_provenance = visit.param("show") == "provenance"
    text = read.render_soul(visit.db, soul_id, include_provenance=with_provenance)
    return load_header_context(visit, soul_id) | {"prompt": text}


@site.page("/souls/{soul_id:int}/settings", "settings.html")
def settings(visit: Visit, soul_id: int) -> dict[str, Any]:
    return load_header_context(visit, soul_id) | {"places": project_labels(visit, soul_id)}


@site.page("/souls/{soul_id:int}/observations", "observations.html")
def observations(visit: Visit, soul_id: int) -> dict[str, Any]:
    db, now, tag = visit.db, visit.now, visit.param("tag")
    shards = read.list_shards(
        db,
        soul_id,
        tags=[tag] if tag else None,
        source=visit.param("source"),
        include_spent=visit.param("show") == "all",
        now=now,
        **visit.window(),
    )
    return load_header_context(visit, soul_id) | {
        "shards": shards,
        "sealed_count": read.count_sealed_shards(db, soul_id),
        "sources": read.shard_counts_by_source(db, soul_id, now=now),
    }


@site.builder
def stance_and_trait(typed: PostedFields) -> dict[str, Any]:
    """One menu picks both the stance and the trait, as in "supports 7"."""
    stance, _, trait_id = typed.get("_bearing", "").partition(" ")
    return {"stance": stance, "traitId": trait_id} if stance else {}


@site.page("/traits/{trait_id:int}", "trait.html")
def trait(visit: Visit, trait_id: int) -> dict[str, Any]:
    db = visit.db
    found = read.get_trait(db, trait_id)
    consolidated = read.list_traits(db, found.soul_id, status="consolidated")
    return load_header_context(visit, found.soul_id) | {
        "trait": found,
        "merged_from": [each for each in consolidated if each.merged_into == found.id],
        "shards": read.list_shards(
            db, cited_by=found.id, include_spent=True, now=visit.now, **visit.window()
        ),
    }


@site.page("/shards/{shard_id:int}", "shard.html")
def shard(visit: Visit, shard_id: int) -> dict[str, Any]:
    db = visit.db
    found = read.get_shard(db, shard_id, now=visit.now)
    souls = [read.get_soul(db, each) for each in found.soul_ids]
    traits = {
        each.id: clip(each.principle, 80)
        for soul in souls
        if not soul.dormant
        for each in read.list_traits(db, soul.id)
    }
    return {
        "shard": found,
        "souls": souls,
        "citing": [read.get_trait(db, each) for each in found.cited_by],
        "traits": traits,
        "could_cite": {each: text for each, text in traits.items() if each not in found.cited_by},
    }
