"""Shaping a soul, with a preview of its prompt: founding it, refining it, and levelling it up."""

from collections import defaultdict
from string import ascii_uppercase
from typing import Any

from ghostpaw_core.errors import ClarificationError, NotFoundError
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.web import PostedFields, Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.levels.level import version_before_level_up
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._web.preview import build_preview
from ghostpaw_souls._web.sheet_pages import header_context
from ghostpaw_souls._web.site import site

# site.css shows a merge's fields once a trait is put into it, and knows these letters.
_MERGES = ascii_uppercase[:5]
_CITABLE = 12
_FATE = "_fate"
_FOUNDING_ROWS = "123"


@site.page("/new", "new.html")
def new_soul(visit: Visit) -> dict[str, Any]:
    return {"preview": build_preview(visit, None, name="…", essence="…"), "rows": _FOUNDING_ROWS}


@site.builder
def founding_traits(typed: PostedFields) -> dict[str, Any]:
    parts = ("principle", "provenance")
    begun = (n for n in _FOUNDING_ROWS if any(typed.get(f"_{p}{n}", "").strip() for p in parts))
    return {"traits": [{p: _wording(typed, p, "trait", n) for p in parts} for n in begun]}


@site.page("/souls/{soul_id:int}/refine", "refine.html")
def refine(visit: Visit, soul_id: int) -> dict[str, Any]:
    """`trait` names one to revise, `theme` a shard of the theme to cite, `edit` the essence."""
    db, now = visit.db, visit.now
    report = read.format_evidence(db, soul_id, query=visit.param("q"), now=now)
    soul, trait_id = report.profile.soul, visit.number("trait")
    traits = {trait.id: trait for trait in report.profile.traits}
    if trait_id and trait_id not in traits:
        raise NotFoundError(
            f"{short_name(soul)} has no active trait {trait_id}.", recovery="Its sheet lists them."
        )
    theme = next((t for t in report.themes if visit.number("theme") in t.shard_ids), None)
    if theme and trait_id and theme.trait_id != trait_id:
        theme = None
    themes = page_of(report.themes, **visit.window())
    is_essence = visit.param("edit") == "essence"
    unfinished = {} if trait_id or is_essence else {"principle": "…", "provenance": "…"}
    citable = theme.shard_ids[-_CITABLE:] if theme else ()
    sharers = {each for shown in themes for each in shown.shared_with_soul_ids[:3]}
    return header_context(report.profile) | {
        "report": report,
        "themes": themes,
        "traits": {each.id: each for each in read.list_traits(db, soul.id, status=None)},
        "sharers": {each: read.get_soul(db, each) for each in sharers},
        "revised": traits.get(trait_id or 0),
        "is_essence": is_essence,
        "chosen": theme,
        "citable": [read.get_shard(db, each, now=now) for each in citable],
        "preview": build_preview(visit, soul, force=True, **unfinished),
    }


@site.page("/souls/{soul_id:int}/level-up", "level_up.html")
def level_up(visit: Visit, soul_id: int) -> dict[str, Any]:
    report = read.format_evidence(visit.db, soul_id, now=visit.now)
    levels = read.get_level_history(visit.db, soul_id)
    return header_context(report.profile) | {
        "report": report,
        "merges": _MERGES[: len(report.traits) // 2],
        "suggested": _suggested_fates(report),
        "last_level": levels[-1] if levels else None,
        "rollback_to": version_before_level_up(visit.db, levels[-1]) if levels else None,
        "preview": build_preview(visit, report.profile.soul, force=True),
    }


@site.builder
def plan(typed: PostedFields) -> dict[str, Any]:
    """Each trait has a field such as `_fate7`: "carry", "promote", or the letter of a merge."""
    placed = defaultdict(list)
    for name, fate in typed.items():
        if name.startswith(_FATE):
            placed[fate].append(name.removeprefix(_FATE))
    merges = [
        {
            "sourceTraitIds": placed[letter],
            "mergedPrinciple": _wording(typed, "principle", "merge", letter),
            "mergedProvenance": _wording(typed, "provenance", "merge", letter),
        }
        for letter in _MERGES
        if letter in placed
    ]
    return {
        "plan": {
            "newEssence": typed.get("_essence"),
            "consolidations": merges,
            "promotedTraitIds": placed["promote"],
            "carriedTraitIds": placed["carry"],
        }
    }


def _wording(typed: PostedFields, part: str, kind: str, label: str) -> str:
    """Asked for here, since the tool would name the field by its index and not by its label."""
    if not (text := typed.get(f"_{part}{label}", "")).strip():
        raise ClarificationError(f"What should the {part} of {kind} {label} be?")
    return text


def _suggested_fates(report: EvidenceReport) -> dict[int, str]:
    groups = zip(_MERGES, report.consolidations, strict=False)
    merged = {trait_id: letter for letter, group in groups for trait_id in group}
    return dict.fromkeys(report.promotions, "promote") | merged
