"""inspect_souls_item"""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Cursor, Envelope, Id, Sentence, Title, Tool, ref, success, warning
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._entities.versions.rendering import Rendering
from ghostpaw_souls._views.profile import SoulProfile
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._views.report.findings import Theme, TraitSignal
from ghostpaw_souls.tools._shared import SoulId, excerpt, soul_data, suggest_reading_evidence

# Together these keep a report well under 40 KB, however many shards are pending.
_THEMES = 100
_THEMES_WITH_EXAMPLES = 12
_SHARD_IDS = 1_000
_MOST_NAMED = 10
_DIFF_CHARS = 8_000

inspect_souls_item = Tool(
    "inspect_souls_item",
    description=(
        "One soul's system prompt (renderedIdentity) and profile: trait ids, capacity, health, "
        "readiness. includeEvidence adds the themes in its observations and what they suggest."
    ),
    when_to_use="Use it to take on an identity, and before any change to one.",
    when_not_to_use="Not for finding a soul.",
    side_effects="none",
    in_detail=True,
    embeds=True,
    in_parts=True,
)


@inspect_souls_item.action()
def inspect(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    include_evidence: bool = False,
    include_provenance: bool = False,
    version: Annotated[Id | None, "Render this past version"] = None,
    compare_to: Annotated[Id | None, "Add a diff from this version"] = None,
    max_chars: Annotated[Id | None, "Drop the weakest traits to fit"] = None,
    tags: Annotated[list[Title] | None, "Narrow the evidence"] = None,
    query: Annotated[Sentence | None, "Narrow the evidence"] = None,
    markdown: Annotated[bool, "Evidence as Markdown"] = False,
    cursor: Cursor = 0,
) -> Envelope:
    evidence = None
    if include_evidence or tags or query or markdown:
        report = read.format_evidence(db, soul_id, tags=tags, query=query, now=now)
        profile = report.profile
        evidence = {"markdown": report.markdown} if markdown else _evidence(report)
    else:
        profile = read.get_soul_profile(db, soul_id, now=now)
    soul = profile.soul
    shown = version or soul.version
    rendering = read.fit_soul(
        db, soul.id, max_chars, include_provenance=include_provenance, version=shown
    )
    diff = read.diff_versions(db, soul.id, compare_to, shown) if compare_to else None
    data = {
        "renderedIdentity": rendering.text,
        "renderedVersion": version,
        "droppedTraitIds": rendering.dropped_trait_ids or None,
        "diff": clip(diff, _DIFF_CHARS) if diff else diff,
        "profile": _profile(profile),
        "evidence": evidence,
    }
    unread = profile.crystallization_ready and evidence is None
    return success(
        _summary(profile),
        data,
        entities=[ref("soul", soul.id)],
        warnings=size_warnings(rendering, diff),
        next=[suggest_reading_evidence(soul.id)] if unread else [],
    )


def _summary(profile: SoulProfile) -> str:
    soul = profile.soul
    if soul.dormant or profile.founding:
        state = "dormant" if soul.dormant else "being founded, so free to change"
    else:
        state = "ready to change" if profile.crystallization_ready else "not ready to change"
    return f"{short_name(soul)}, level {soul.level}: {state}."


def size_warnings(rendering: Rendering, diff: str | None = None) -> list[Json]:
    found = []
    if dropped := rendering.dropped_trait_ids:
        found.append(warning("traits_dropped", f"Left out {format_count(len(dropped), 'trait')}."))
    if not rendering.fits:
        size = f"The essence is never cut, so the prompt has {len(rendering.text):,} characters."
        found.append(warning("over_budget", size))
    if len(diff or "") > _DIFF_CHARS:
        found.append(warning("diff_cut", "The diff is cut; `ghostpaw-souls diff` shows all of it."))
    return found


def _profile(profile: SoulProfile) -> Json:
    soul = profile.soul
    traits = [
        {
            "id": trait.id,
            # Enough to tell which of the prompt's traits it is.
            "principle": excerpt(trait.principle, 80),
            "citations": trait.citations,
            "stale": trait.id in profile.stale_trait_ids or None,
        }
        for trait in profile.traits
    ]
    return soul_data(soul) | {
        "slug": soul.slug,
        "retiredAt": soul.retired_at,
        "lastAttunedAt": soul.last_attuned_at,
        "traits": traits,
        "traitLimit": soul.trait_limit,
        "pendingShards": profile.pending_shards,
        "health": round(profile.health, 3),
        "founding": profile.founding or None,
        "crystallizationReady": profile.crystallization_ready,
        "missing": profile.readiness.missing or None,
    }


def _evidence(report: EvidenceReport) -> Json:
    themes = report.themes[:_THEMES]
    ids_each = _SHARD_IDS // len(themes) if report.shard_count > _SHARD_IDS else _SHARD_IDS
    return {
        "shards": report.shard_count,
        "clusters": [
            _cluster(theme, ids_each, described=rank < _THEMES_WITH_EXAMPLES)
            for rank, theme in enumerate(themes)
        ],
        "clustersLeftOut": len(report.themes) - len(themes) or None,
        "traits": [_signal(signal) for signal in report.traits],
        "tensions": report.tensions[:_MOST_NAMED] or None,
        "consolidate": report.consolidations or None,
        "promote": report.promotions or None,
        "velocity": {"last14Days": report.velocity.recent, "before": report.velocity.earlier},
        "suggestedActions": report.suggested_actions,
    }


def _cluster(theme: Theme, most_ids: int, *, described: bool) -> Json:
    row = {
        "shardIds": theme.shard_ids[-most_ids:],
        "size": len(theme.shard_ids) if len(theme.shard_ids) > most_ids else None,
        "weight": round(theme.weight, 2),
        "relation": theme.relation,
        "role": theme.role,
        "traitId": theme.trait_id,
    }
    if not described:
        return row
    return row | {
        "sourceCount": len(theme.sources),
        "sharedWithSoulIds": theme.shared_with_soul_ids[:_MOST_NAMED] or None,
        "examples": [excerpt(example, 120) for example in theme.examples[:2]],
    }


def _signal(signal: TraitSignal) -> Json:
    """What the profile doesn't already say about a trait."""
    return {
        "id": signal.trait.id,
        "tenureDays": int(signal.tenure_days),
        "citationsPerDay": round(signal.citations_per_day, 2),
        "essenceOverlap": round(signal.essence_overlap, 2),
        "levelsSurvived": signal.levels_survived,
        "supports": signal.supports or None,
        "contradictions": signal.contradictions or None,
        "lapses": signal.lapses,
    }
