"""One soul as it is: its character sheet, its prompt, and its traits and observations."""

from typing import Any

from ghostpaw_core import clock
from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import clip
from ghostpaw_core.web import PostedFields, Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.shards.shard import load_visible_shards
from ghostpaw_souls._entities.souls.choices import list_scopes_using
from ghostpaw_souls._entities.themes.verdicts import Verdicts
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.profile import SoulProfile
from ghostpaw_souls._views.report.lapses import count_lapses
from ghostpaw_souls._views.report.traits_in_force import load_trait_record
from ghostpaw_souls._web.prompt_diffs import short_changes_by_version
from ghostpaw_souls._web.site import site

_CITED_SHARDS_SHOWN = 3
_LAPSES_SHOWN = 50
_SAME_SHARDS_SHOWN = 20
_RECENT_VERSIONS = 4
_MENU_PRINCIPLE_CHARS = 80


def header_context(profile: SoulProfile) -> dict[str, Any]:
    """What the head of each of a soul's pages shows."""
    return {"profile": profile, "soul": profile.soul}


def load_header_context(visit: Visit, soul_id: int) -> dict[str, Any]:
    return header_context(read.get_soul_profile(visit.db, soul_id, now=visit.now))


def project_labels(visit: Visit, soul_id: int) -> dict[str, str]:
    """The label of each scope whose agents start with this soul."""
    labels: dict[str, str] = {}
    if read.get_soul(visit.db, soul_id).dormant:
        return labels
    for scope_key in list_scopes_using(visit.db, soul_id):
        labels[scope_key or scope.GLOBAL] = scope.display_name(visit.db, scope_key)
    return labels


def tag_filter(visit: Visit) -> list[str] | None:
    """The page's `?tag=`, in the form that `read` takes."""
    tag = visit.param("tag")
    if not tag:
        return None
    return [tag]


@site.page("/souls/{soul_id:int}", "sheet.html")
def sheet(visit: Visit, soul_id: int) -> dict[str, Any]:
    db = visit.db
    report = read.format_evidence(db, soul_id, now=visit.now)
    profile = report.profile
    cited_shards = {}
    for trait in profile.traits:
        cited_shards[trait.id] = read.list_shards(
            db, cited_by=trait.id, include_spent=True, limit=_CITED_SHARDS_SHOWN, now=visit.now
        )
    versions = read.list_versions(db, soul_id, newest_first=True, limit=_RECENT_VERSIONS)
    return header_context(profile) | {
        "cited": cited_shards,
        "places": project_labels(visit, soul_id),
        "lapses": {signal.trait.id: signal.lapses for signal in report.traits},
        "former": _former_traits(visit, soul_id, active_count=len(profile.traits)),
        "versions": versions,
        "changes": short_changes_by_version(visit, versions),
    }


def _former_traits(visit: Visit, soul_id: int, active_count: int) -> Page[Trait]:
    """A page of the traits that are no longer active."""
    # The list of all traits starts with the active ones, so skip those and don't count them.
    window = visit.window()
    window["offset"] += active_count
    page = read.list_traits(visit.db, soul_id, status=None, **window)
    page.total -= active_count
    page.offset -= active_count
    return page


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
    db = visit.db
    now = visit.now
    shards = read.list_shards(
        db,
        soul_id,
        tags=tag_filter(visit),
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
    if not stance:
        return {}
    return {"stance": stance, "traitId": trait_id}


@site.builder
def changed_stance(typed: PostedFields) -> dict[str, Any]:
    return stance_and_trait(typed) or {"action": "clear_stance"}


@site.page("/traits/{trait_id:int}", "trait.html")
def trait_page(visit: Visit, trait_id: int) -> dict[str, Any]:
    db = visit.db
    trait = read.get_trait(db, trait_id)
    all_traits = read.list_traits(db, trait.soul_id, status=None)
    record = load_trait_record(db, trait, all_traits)
    lapse_ids = [shard.id for shard in record.judged_shards if shard.stance == "contradicts"]
    lapse_shards = load_visible_shards(db, lapse_ids[-_LAPSES_SHOWN:], visit.now)
    return load_header_context(visit, trait.soul_id) | {
        "trait": trait,
        "merged_from": [source for source in all_traits if source.merged_into == trait.id],
        "lapses": count_lapses(record, 0, clock.to_ms(visit.now)),
        "lapse_count": len(lapse_ids),
        "lapse_shards": lapse_shards,
        "earlier_ids": {
            shard.id
            for shard in record.judged_shards
            if record.is_worded_after(shard.id, shard.created_at)
        },
        "shards": read.list_shards(
            db, cited_by=trait.id, include_spent=True, now=visit.now, **visit.window()
        ),
    }


@site.page("/shards/{shard_id:int}", "shard.html")
def shard_page(visit: Visit, shard_id: int) -> dict[str, Any]:
    db = visit.db
    shard = read.get_shard(db, shard_id, now=visit.now)
    souls = [read.get_soul(db, soul_id) for soul_id in shard.soul_ids]
    principles = {}
    for soul in souls:
        if not soul.dormant:
            for trait in read.list_traits(db, soul.id):
                principles[trait.id] = clip(trait.principle, _MENU_PRINCIPLE_CHARS)
    could_cite = {
        trait_id: principle
        for trait_id, principle in principles.items()
        if trait_id not in shard.cited_by
    }
    # The menu must show the present stance, even on a trait that is no longer active.
    stance_traits = dict(principles)
    if principles and shard.trait_id:
        named_trait = read.get_trait(db, shard.trait_id)
        stance_traits[named_trait.id] = named_trait.principle
    same_ids = sorted(Verdicts(db).theme_of(shard.id) - {shard.id})
    return {
        "shard": shard,
        "same": load_visible_shards(db, same_ids[-_SAME_SHARDS_SHOWN:], visit.now),
        "souls": souls,
        "citing": [read.get_trait(db, trait_id) for trait_id in shard.cited_by],
        "traits": principles,
        "stance_traits": stance_traits,
        "could_cite": could_cite,
    }
