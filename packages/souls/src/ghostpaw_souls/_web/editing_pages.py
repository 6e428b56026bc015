"""Shaping a soul, with a preview of its prompt: founding it, refining it, and levelling it up."""

from collections import defaultdict
from string import ascii_uppercase
from typing import Any

from ghostpaw_core.errors import ClarificationError, NotFoundError
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.web import PostedFields, Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.levels.level import version_before_level_up
from ghostpaw_souls._entities.shards.shard import load_visible_shards
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._views.report.findings import Theme
from ghostpaw_souls._web.preview import build_preview
from ghostpaw_souls._web.sheet_pages import header_context
from ghostpaw_souls._web.site import site

# site.css shows a merge's fields once a trait is put into it, and knows these letters.
_MERGE_LETTERS = ascii_uppercase[:5]
_CITABLE_SHARDS_SHOWN = 12
_THEME_SHARDS_SHOWN = 5
_SHARING_SOULS_SHOWN = 3
_FATE_PREFIX = "_fate"
_FOUNDING_ROWS = ("1", "2", "3")


@site.page("/new", "new.html")
def new_soul(visit: Visit) -> dict[str, Any]:
    return {"preview": build_preview(visit, None, name="…", essence="…"), "rows": _FOUNDING_ROWS}


@site.builder
def founding_traits(typed: PostedFields) -> dict[str, Any]:
    """The traits of the form for a new soul. A row that was left blank is skipped."""
    traits = []
    for row in _FOUNDING_ROWS:
        row_text = typed.get(f"_principle{row}", "") + typed.get(f"_provenance{row}", "")
        if row_text.strip():
            principle = _require_text(typed, "principle", "trait", row)
            provenance = _require_text(typed, "provenance", "trait", row)
            traits.append({"principle": principle, "provenance": provenance})
    return {"traits": traits}


@site.page("/souls/{soul_id:int}/refine", "refine.html")
def refine(visit: Visit, soul_id: int) -> dict[str, Any]:
    """The page that adds a trait. `?trait=7` revises one instead, and `?edit=essence` the essence.

    `?theme=12` chooses the theme to cite, by one of its shards.
    """
    db = visit.db
    report = read.format_evidence(db, soul_id, query=visit.param("q"), now=visit.now)
    soul = report.profile.soul
    trait_id = visit.number("trait")
    active_traits = {trait.id: trait for trait in report.profile.traits}
    if trait_id and trait_id not in active_traits:
        raise NotFoundError(
            f"{short_name(soul)} has no active trait {trait_id}.", recovery="Its sheet lists them."
        )
    chosen_theme = _find_chosen_theme(visit, report, trait_id)
    citable_shards = []
    if chosen_theme:
        shard_ids = chosen_theme.shard_ids[-_CITABLE_SHARDS_SHOWN:]
        citable_shards = load_visible_shards(db, shard_ids, visit.now)[::-1]
    themes = page_of(report.themes, **visit.window())
    sharer_ids: set[int] = set()
    for theme in themes:
        sharer_ids.update(theme.shared_with_soul_ids[:_SHARING_SOULS_SHOWN])
    listed_shards = {
        theme.shard_ids: load_visible_shards(db, theme.shard_ids[-_THEME_SHARDS_SHOWN:], visit.now)
        for theme in themes
    }
    is_essence = visit.param("edit") == "essence"
    placeholders = {}
    if not trait_id and not is_essence:
        placeholders = {"principle": "…", "provenance": "…"}
    return header_context(report.profile) | {
        "report": report,
        "themes": themes,
        "listed": listed_shards,
        "traits": {trait.id: trait for trait in read.list_traits(db, soul.id, status=None)},
        "sharers": {sharer_id: read.get_soul(db, sharer_id) for sharer_id in sharer_ids},
        "revised": active_traits.get(trait_id or 0),
        "is_essence": is_essence,
        "chosen": chosen_theme,
        "citable": citable_shards,
        "preview": build_preview(visit, soul, force=True, **placeholders),
    }


def _find_chosen_theme(visit: Visit, report: EvidenceReport, trait_id: int | None) -> Theme | None:
    """The theme that `?theme=` names, unless it isn't about the trait that is being revised."""
    for theme in report.themes:
        if visit.number("theme") in theme.shard_ids:
            if trait_id and theme.trait_id != trait_id:
                return None
            return theme
    return None


@site.page("/souls/{soul_id:int}/level-up", "level_up.html")
def level_up(visit: Visit, soul_id: int) -> dict[str, Any]:
    report = read.format_evidence(visit.db, soul_id, now=visit.now)
    levels = read.get_level_history(visit.db, soul_id)
    last_level = None
    rollback_version = None
    if levels:
        last_level = levels[-1]
        rollback_version = version_before_level_up(visit.db, last_level)
    # A merge takes at least two traits.
    max_merges = len(report.traits) // 2
    return header_context(report.profile) | {
        "report": report,
        "merges": _MERGE_LETTERS[:max_merges],
        "suggested": _suggested_fates(report),
        "last_level": last_level,
        "rollback_to": rollback_version,
        "preview": build_preview(visit, report.profile.soul, force=True),
    }


@site.builder
def plan(typed: PostedFields) -> dict[str, Any]:
    """Each trait has a field such as `_fate7`: "carry", "promote", or the letter of a merge."""
    trait_ids_by_fate = defaultdict(list)
    for name, fate in typed.items():
        if name.startswith(_FATE_PREFIX):
            trait_ids_by_fate[fate].append(name.removeprefix(_FATE_PREFIX))
    merges = [
        {
            "sourceTraitIds": trait_ids_by_fate[letter],
            "mergedPrinciple": _require_text(typed, "principle", "merge", letter),
            "mergedProvenance": _require_text(typed, "provenance", "merge", letter),
        }
        for letter in _MERGE_LETTERS
        if letter in trait_ids_by_fate
    ]
    return {
        "plan": {
            "newEssence": typed.get("_essence"),
            "consolidations": merges,
            "promotedTraitIds": trait_ids_by_fate["promote"],
            "carriedTraitIds": trait_ids_by_fate["carry"],
        }
    }


def _require_text(typed: PostedFields, part: str, kind: str, label: str) -> str:
    """The text of a field such as `_principleA`, which must not be blank.

    The tool checks this too, but would name the field by its index and not by its label.
    """
    text = typed.get(f"_{part}{label}", "")
    if not text.strip():
        raise ClarificationError(f"What should the {part} of {kind} {label} be?")
    return text


def _suggested_fates(report: EvidenceReport) -> dict[int, str]:
    fates = dict.fromkeys(report.promotions, "promote")
    for letter, trait_ids in zip(_MERGE_LETTERS, report.consolidations, strict=False):
        for trait_id in trait_ids:
            fates[trait_id] = letter
    return fates
