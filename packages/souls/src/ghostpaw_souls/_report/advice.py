"""The report in words: suggested actions, and all of it as Markdown."""

from collections.abc import Iterable

from ghostpaw_core.text import clip, counted, one_line
from ghostpaw_souls._identity.roster import called
from ghostpaw_souls._report.records import Findings, Theme, TraitSignal

_THEMES_SHOWN = 12
_THEMES_ACTED_ON = 4
_PAIRS_SHOWN = 3


def suggested_actions(report: Findings) -> list[str]:
    profile = report.profile
    actions = []
    if profile.readiness.missing and not profile.founding:
        actions.append("Keep observing: changes must wait until the soul is ready.")
    corroborated = [theme for theme in report.themes if theme.corroborated]
    actions += map(_action_for, corroborated[:_THEMES_ACTED_ON])
    actions += (
        f"Settle the tension between traits {one} and {other}."
        for one, other in report.tensions[:_PAIRS_SHOWN]
    )
    actions += (
        f"Consolidate traits {_ids(group)} at the next level-up."
        for group in report.consolidations[:_PAIRS_SHOWN]
    )
    if report.promotions:
        actions.append(f"Consider promoting into the essence: trait {_ids(report.promotions)}.")
    if profile.stale_trait_ids:
        actions.append(
            f"Find evidence for, or revert, stale trait {_ids(profile.stale_trait_ids)}."
        )
    if not profile.free_slots:
        actions.append("Every trait slot is taken: plan a level-up.")
    return actions


def as_markdown(report: Findings) -> str:
    """Stored text stays on one line of a list, so that it can't forge a heading."""
    profile, velocity = report.profile, report.velocity
    missing = "; ".join(profile.readiness.missing)
    state = f"Not ready: it needs {missing}" if missing else "Ready to change"
    themes = [_theme_item(theme) for theme in report.themes[:_THEMES_SHOWN]]
    if rest := len(report.themes[_THEMES_SHOWN:]):
        themes.append(f"{counted(rest, 'lighter theme')} left out.")
    sections = {
        "Themes": themes,
        "Traits": [_trait_item(signal) for signal in report.traits],
        "Suggested actions": suggested_actions(report),
    }
    blocks = [
        f"# Evidence for {called(profile.soul)}",
        f"{state}. {counted(report.shard_count, 'pending shard')} weighed. "
        f"{velocity.recent} came in the last 14 days, and {velocity.earlier} in the 14 before.",
    ]
    for heading, items in sections.items():
        if items:
            blocks += [f"## {heading}", "\n".join(f"- {item}" for item in items)]
    return "\n\n".join(blocks)


def _action_for(theme: Theme) -> str:
    shards = f"shards {_ids(theme.shard_ids, 5)}"
    if theme.relation == "novel":
        return f"Add a trait for the theme of {shards}."
    if theme.relation == "reinforcing":
        return f"Cite {shards} for trait {theme.trait_id}."
    return f"Read {shards}, which go against trait {theme.trait_id}; sharpen or revert it."


def _theme_item(theme: Theme) -> str:
    bearing = f"{theme.relation} trait {theme.trait_id}" if theme.trait_id else theme.relation
    others = theme.shared_with_soul_ids
    facts = (
        f"**{bearing}**, weight {theme.weight:.1f}: {counted(len(theme.shard_ids), 'shard')} "
        f"({_ids(theme.shard_ids)}) from {counted(len(theme.sources), 'source')}"
        + (f"; shared with soul {_ids(others)}" if others else "")
    )
    return facts + "".join(f"\n  - “{_quoted(example)}”" for example in theme.examples[:2])


def _trait_item(signal: TraitSignal) -> str:
    facts = [
        f"held {counted(int(signal.tenure_days), 'day')}",
        f"{counted(signal.trait.citations, 'citation')} ({signal.citations_per_day:.2f} a day)",
        f"essence overlap {signal.essence_overlap:.0%}",
        f"survived {counted(signal.levels_survived, 'level-up')}",
        f"supported by {signal.supports}" if signal.supports else "",
        f"contradicted by {signal.contradictions}" if signal.contradictions else "",
        "**stale**" if signal.stale else "",
    ]
    principle = _quoted(signal.trait.principle, 80)
    return f"Trait {signal.trait.id}, “{principle}”: {', '.join(filter(None, facts))}"


def _quoted(text: str, limit: int = 140) -> str:
    return clip(one_line(text), limit)


def _ids(ids: Iterable[int], most: int = 12) -> str:
    spelled = list(map(str, ids))
    return ", ".join(spelled[:most] + ["…"] * (len(spelled) > most))
