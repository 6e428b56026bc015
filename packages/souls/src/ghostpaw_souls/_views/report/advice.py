"""The report in words: suggested actions, and all of it as Markdown."""

from collections import defaultdict
from collections.abc import Sequence

from ghostpaw_core.projects.scope import GLOBAL
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._views.report.findings import (
    Findings,
    Lapses,
    Role,
    ShardOwner,
    Theme,
    TraitSignal,
)

_THEMES_SHOWN = 12
_THEMES_ACTED_ON = 4
_PAIRS_SHOWN = 3
_EXAMPLES_SHOWN = 2
_OWNERS_SHOWN = 5
_IDS_SHOWN = 12
_SHARD_IDS_IN_ACTION = 5
_EXAMPLE_CHARS = 140
_PRINCIPLE_CHARS = 80
_ROLE_PHRASES: dict[Role, str] = {
    "evidence": "evidence for",
    "lapse": "lapse from",
    "followed": "following",
    "unclear": "not yet judged, near",
}


def suggested_actions(report: Findings) -> list[str]:
    profile = report.profile
    actions = []
    theme_actions = _actions_on_themes(report.themes)[:_THEMES_ACTED_ON]
    has_usable_theme = any(not theme.missing for theme in report.themes)
    if profile.readiness.missing and not (profile.founding or has_usable_theme):
        actions.append("Keep observing: changes must wait until the soul is ready.")
    for signal in report.traits:
        actions += _actions_on_trait(signal, report.themes)
    actions += theme_actions
    for trait_ids in report.consolidations[:_PAIRS_SHOWN]:
        actions.append(
            f"Traits {_format_ids(trait_ids)} are alike. Consolidate them at the next level-up "
            "if they agree, and revert one if they conflict."
        )
    if report.promotions:
        actions.append(
            f"Consider promoting into the essence: trait {_format_ids(report.promotions)}."
        )
    if profile.stale_trait_ids:
        actions.append(
            f"Find evidence for, or revert, stale trait {_format_ids(profile.stale_trait_ids)}."
        )
    if not profile.free_slots:
        actions.append("Every trait slot is taken: plan a level-up.")
    return actions


def format_markdown(report: Findings) -> str:
    """Stored text stays on one line of a list, so that it can't forge a heading."""
    profile = report.profile
    velocity = report.velocity
    if profile.readiness.ready:
        state = "Ready to change"
    else:
        state = f"Not ready: it needs {'; '.join(profile.readiness.missing)}"
    themes = [_format_theme(theme) for theme in report.themes[:_THEMES_SHOWN]]
    omitted_count = len(report.themes) - len(themes)
    if omitted_count:
        themes.append(f"{format_count(omitted_count, 'lighter theme')} left out.")
    sections = {
        "Themes": themes,
        "Traits": [_format_trait(signal) for signal in report.traits],
        "Suggested actions": suggested_actions(report),
    }
    blocks = [
        f"# Evidence for {short_name(profile.soul)}",
        f"{state}. {format_count(report.shard_count, 'pending shard')} weighed. "
        f"{velocity.recent} came in the last 14 days, and {velocity.earlier} in the 14 before.",
    ]
    for heading, items in sections.items():
        if items:
            blocks += [f"## {heading}", "\n".join(f"- {item}" for item in items)]
    return "\n\n".join(blocks)


def has_project_or_private_shards(theme: Theme) -> bool:
    """Where all shards are global and none is private, saying whose they are adds nothing."""
    return set(theme.owners) != {ShardOwner(GLOBAL, private=False)}


def describe_role(role: Role | None, trait_id: int | None) -> str:
    if role is None:
        return "novel"
    return f"{_ROLE_PHRASES[role]} trait {trait_id}"


def describe_lapses(lapses: Lapses | None) -> str:
    """Whether a trait works, in stated lapses and successes alone."""
    if lapses is None:
        return "Not measured: nobody has stated a lapse or a success"
    days_before = f"in the {lapses.days_before} days before"
    if not (lapses.since or lapses.followed):
        return f"{format_count(lapses.before, 'lapse')} {days_before}; not measured since"
    period = "hours"
    if lapses.days_since:
        period = format_count(lapses.days_since, "day")
    text = f"{format_count(lapses.since, 'lapse')} in the {period} since"
    if lapses.trend:
        text += f", against {lapses.before} {days_before}: {lapses.trend}"
    else:
        text += ", and none stated before"
    if lapses.followed:
        text += f"; followed {format_count(lapses.followed, 'time')}"
    return text


def _actions_on_trait(signal: TraitSignal, themes: Sequence[Theme]) -> list[str]:
    """What to do about a trait's lapses, and about shards that may be lapses."""
    trait_id = signal.trait.id
    trait_themes = [theme for theme in themes if theme.trait_id == trait_id]
    lapse_themes = [theme for theme in trait_themes if theme.role == "lapse"]
    unclear_themes = [theme for theme in trait_themes if theme.role == "unclear"]
    actions = []
    if lapse_themes:
        actions.append(_lapse_advice(signal, lapse_themes))
    if unclear_themes:
        shards = _format_shards_of(unclear_themes)
        actions.append(
            f"Not yet judged: {shards}. If one is a lapse from trait {trait_id}, or followed it, "
            "say so with set_stance."
        )
    return actions


def _lapse_advice(signal: TraitSignal, lapse_themes: Sequence[Theme]) -> str:
    """A lapse shows that a trait wasn't followed, and says nothing on whether it is right."""
    shards = _format_shards_of(lapse_themes)
    finding = f"Trait {signal.trait.id} was not followed in {shards}: a lapse."
    if signal.lapses and signal.lapses.trend == "rarer":
        return f"{finding} Lapses have become rarer, so keep the trait."
    was_seen_before = signal.lapses is not None and signal.lapses.before > 0
    if not was_seen_before:
        # Observers also say `contradicts` when following a trait did harm. Without the mistake
        # having been seen before the trait, that can't be ruled out.
        return f"{finding} Make it more concrete, unless they show that following it did harm."
    return f"{finding} If lapses go on, make the trait more concrete."


def _actions_on_themes(themes: Sequence[Theme]) -> list[str]:
    """Add a trait for a theme, confirm one that is only suggested, or cite one for its trait."""
    actions = []
    for theme in themes:
        shards = _format_shard_ids(theme.uncited_shard_ids)
        if theme.role in ("evidence", "followed"):
            if theme.corroborated and theme.uncited_shard_ids:
                actions.append(f"Cite {shards} for trait {theme.trait_id}.")
        elif theme.role == "lapse" or theme.missing:
            continue
        elif not theme.confirmed:
            actions.append(f"Read {shards}: they sound alike. Join those that are the same.")
        elif theme.by_tag_alone:
            actions.append(
                f"Read {shards}: only a tag links them. Add a trait if they are one mistake, "
                "or else part them."
            )
        elif theme.role == "unclear":
            actions.append(f"Add a trait for {shards}, unless trait {theme.trait_id} covers them.")
        else:
            actions.append(f"Add a trait for the theme of {shards}.")
    return actions


def _format_shards_of(themes: Sequence[Theme]) -> str:
    return _format_shard_ids(sorted(shard_id for theme in themes for shard_id in theme.shard_ids))


def _format_shard_ids(ids: Sequence[int]) -> str:
    if len(ids) == 1:
        return f"shard {ids[0]}"
    return f"shards {_format_ids(ids, _SHARD_IDS_IN_ACTION)}"


def _format_theme(theme: Theme) -> str:
    role = describe_role(theme.role, theme.trait_id)
    shards = f"{format_count(len(theme.shard_ids), 'shard')} ({_format_ids(theme.shard_ids)})"
    sources = format_count(len(theme.sources), "source")
    item = f"**{role}**, weight {theme.weight:.1f}: {shards} from {sources}"
    if len(theme.shard_ids) > 1 and not theme.confirmed:
        item += "; only suggested by their words"
    if theme.by_tag_alone:
        item += "; linked only by a tag"
    if theme.shared_with_soul_ids:
        item += f"; shared with soul {_format_ids(theme.shared_with_soul_ids)}"
    with_owners = has_project_or_private_shards(theme)
    if with_owners:
        item += f"; {_format_owners(theme)}"
    examples = zip(theme.examples[:_EXAMPLES_SHOWN], theme.example_owners, strict=False)
    for example, owner in examples:
        item += f"\n  - {_quote_text(example, _EXAMPLE_CHARS)}"
        if with_owners:
            item += f" ({owner})"
    return item


def _format_owners(theme: Theme) -> str:
    """As in "in shop (1, 2) and in blog, private (3)"."""
    ids_by_owner = defaultdict(list)
    for shard_id, owner in zip(theme.shard_ids, theme.owners, strict=True):
        ids_by_owner[owner].append(shard_id)
    parts = [f"in {owner} ({_format_ids(ids)})" for owner, ids in ids_by_owner.items()]
    if len(parts) > _OWNERS_SHOWN:
        parts[_OWNERS_SHOWN:] = ["elsewhere"]
    return " and ".join(parts)


def _format_trait(signal: TraitSignal) -> str:
    facts = [
        f"held {format_count(int(signal.tenure_days), 'day')}",
        f"{format_count(signal.trait.citations, 'citation')} "
        f"({signal.citations_per_day:.2f} a day)",
        f"essence overlap {signal.essence_overlap:.0%}",
        f"survived {format_count(signal.levels_survived, 'level-up')}",
    ]
    if signal.stale:
        facts.append("**stale**")
    principle = _quote_text(signal.trait.principle, _PRINCIPLE_CHARS)
    lapses = describe_lapses(signal.lapses)
    return f"Trait {signal.trait.id}, {principle}: {', '.join(facts)}. {lapses}"


def _quote_text(text: str, max_chars: int) -> str:
    return f"“{clip(one_line(text), max_chars)}”"


def _format_ids(ids: Sequence[int], max_count: int = _IDS_SHOWN) -> str:
    """As in "1, 2, 3, …"."""
    parts = [str(record_id) for record_id in ids[:max_count]]
    if len(ids) > max_count:
        parts.append("…")
    return ", ".join(parts)
