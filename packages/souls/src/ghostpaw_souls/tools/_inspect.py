"""The tool `inspect_souls_item`: one soul's prompt, profile and evidence."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Cursor, Envelope, Id, Sentence, Title, Tool, ref, success, warning
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read
from ghostpaw_souls._entities.current_project import scope_to_search
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._entities.versions.rendering import Rendering
from ghostpaw_souls._views.profile import SoulProfile
from ghostpaw_souls._views.report.advice import has_project_or_private_shards
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._views.report.findings import OTHER_PROJECTS, Theme, TraitSignal
from ghostpaw_souls.tools._shared import SoulId, excerpt, soul_data, suggest_reading_evidence

# Together these keep a report well under 40 KB, however many shards are pending.
_MAX_THEMES = 100
_THEMES_WITH_EXAMPLES = 12
_MAX_SHARD_IDS = 1_000
_MAX_LIST_ITEMS = 10
_MAX_OWNERS = 20
_DIFF_CHARS = 8_000
_EXAMPLES_PER_THEME = 2
_EXAMPLE_CHARS = 120
# Enough to tell which of the prompt's traits it is.
_PRINCIPLE_CHARS = 80

inspect_souls_item = Tool(
    "inspect_souls_item",
    description=(
        "One soul's system prompt (renderedIdentity) and profile. includeEvidence adds its "
        "themes, lapses and suggested actions."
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
    scope: Annotated[Sentence | None, 'Quote another project, or "all"'] = None,
    markdown: Annotated[bool, "Evidence as Markdown"] = False,
    cursor: Cursor = 0,
) -> Envelope:
    evidence: Json | None = None
    scope_warnings = []
    if include_evidence or tags or query or markdown:
        scope = scope_to_search(db, scope)
        report = read.format_evidence(db, soul_id, tags=tags, query=query, scope=scope, now=now)
        scope_warnings = _warn_of_unquoted_shards(report)
        profile = report.profile
        evidence = {"markdown": report.markdown} if markdown else _evidence_data(report)
    else:
        profile = read.get_soul_profile(db, soul_id, now=now)
    soul = profile.soul
    shown_version = version or soul.version
    rendering = read.fit_soul(
        db, soul.id, max_chars, include_provenance=include_provenance, version=shown_version
    )
    warnings = size_warnings(rendering) + scope_warnings
    diff = None
    if compare_to:
        diff = read.diff_versions(db, soul.id, compare_to, shown_version)
        if len(diff) > _DIFF_CHARS:
            message = "The diff is cut; `ghostpaw-souls diff` shows all of it."
            warnings.append(warning("diff_cut", message))
        diff = clip(diff, _DIFF_CHARS)
    next_steps = []
    if profile.crystallization_ready and evidence is None:
        next_steps.append(suggest_reading_evidence(soul.id))
    data = {
        "renderedIdentity": rendering.text,
        "renderedVersion": version,
        "droppedTraitIds": rendering.dropped_trait_ids or None,
        "diff": diff,
        "profile": _profile_data(profile),
        "evidence": evidence,
    }
    return success(
        f"{short_name(soul)}, level {soul.level}: {_describe_state(profile)}.",
        data,
        entities=[ref("soul", soul.id)],
        warnings=warnings,
        next=next_steps,
    )


def size_warnings(rendering: Rendering) -> list[Json]:
    """What the caller should know if the prompt didn't fit into the size that it asked for."""
    warnings = []
    if rendering.dropped_trait_ids:
        traits = format_count(len(rendering.dropped_trait_ids), "trait")
        warnings.append(warning("traits_dropped", f"Left out {traits}."))
    if not rendering.fits:
        message = f"The essence is never cut, so the prompt has {len(rendering.text):,} characters."
        warnings.append(warning("over_budget", message))
    return warnings


def _warn_of_unquoted_shards(report: EvidenceReport) -> list[Json]:
    count = sum(theme.owners.count(OTHER_PROJECTS) for theme in report.themes)
    if not count:
        return []
    message = (
        f"Counted but not quoted: {format_count(count, 'shard')} of other projects. "
        'Use the scope "all" only if the user asks.'
    )
    return [warning("other_projects", message)]


def _describe_state(profile: SoulProfile) -> str:
    if profile.soul.dormant:
        return "dormant"
    if profile.founding:
        return "being founded, so free to change"
    if profile.crystallization_ready:
        return "ready to change"
    return "not ready to change"


def _profile_data(profile: SoulProfile) -> Json:
    soul = profile.soul
    traits = [
        {
            "id": trait.id,
            "principle": excerpt(trait.principle, _PRINCIPLE_CHARS),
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


def _evidence_data(report: EvidenceReport) -> Json:
    themes = report.themes[:_MAX_THEMES]
    ids_per_theme = _MAX_SHARD_IDS
    if report.shard_count > _MAX_SHARD_IDS:
        ids_per_theme = _MAX_SHARD_IDS // len(themes)
    return {
        "shards": report.shard_count,
        "clusters": [
            _theme_row(theme, ids_per_theme, with_examples=rank < _THEMES_WITH_EXAMPLES)
            for rank, theme in enumerate(themes)
        ],
        "clustersLeftOut": len(report.themes) - len(themes) or None,
        "shardIdsByProject": _shard_ids_by_owner(themes, ids_per_theme),
        "traits": [_trait_signal_row(signal) for signal in report.traits],
        "consolidate": report.consolidations or None,
        "promote": report.promotions or None,
        "velocity": {"last14Days": report.velocity.recent, "before": report.velocity.earlier},
        "suggestedActions": report.suggested_actions,
    }


def _shard_ids_by_owner(themes: Sequence[Theme], max_ids: int) -> dict[str, list[int]] | None:
    """Whose the listed shards are, under keys such as "shop" and "shop, private"."""
    if not any(has_project_or_private_shards(theme) for theme in themes):
        return None
    ids_by_owner = defaultdict[str, list[int]](list)
    for theme in themes:
        for shard_id, owner in zip(
            theme.shard_ids[-max_ids:], theme.owners[-max_ids:], strict=True
        ):
            key = str(owner)
            if key not in ids_by_owner and len(ids_by_owner) >= _MAX_OWNERS:
                key = str(OTHER_PROJECTS)
            ids_by_owner[key].append(shard_id)
    return {key: sorted(shard_ids) for key, shard_ids in ids_by_owner.items()}


def _theme_row(theme: Theme, max_ids: int, *, with_examples: bool) -> Json:
    row: Json = {
        "shardIds": theme.shard_ids[-max_ids:],
        "size": len(theme.shard_ids) if len(theme.shard_ids) > max_ids else None,
        "weight": round(theme.weight, 2),
        "relation": theme.relation,
        "role": theme.role,
        "traitId": theme.trait_id,
    }
    if len(theme.shard_ids) > 1 and not theme.confirmed:
        row["suggested"] = True
    elif not theme.missing:
        row["open"] = True
    if with_examples:
        examples = theme.examples[:_EXAMPLES_PER_THEME]
        row["sourceCount"] = len(theme.sources)
        row["sharedWithSoulIds"] = theme.shared_with_soul_ids[:_MAX_LIST_ITEMS] or None
        row["examples"] = [excerpt(example, _EXAMPLE_CHARS) for example in examples]
        if examples and has_project_or_private_shards(theme):
            row["exampleProjects"] = [str(owner) for owner in theme.example_owners[: len(examples)]]
    return row


def _trait_signal_row(signal: TraitSignal) -> Json:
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
