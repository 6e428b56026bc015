"""The report in words: suggested actions, and all of it as Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._views.report.findings import Findings, Lapses, Role, Theme, TraitSignal

_THEMES_SHOWN = 12
_THEMES_ACTED_ON = 4
_PAIRS_SHOWN = 3
_ROLES: dict[Role, str] = {
    "evidence": "evidence for",
    "lapse": "lapse from",
    "followed": "following",
    "unclear": "on the theme of",
}


def suggested_actions(report: Findings) -> list[str]:
    profile = report.profile
    actions = []
    if profile.readiness.missing and not profile.founding:
        actions.append("Keep observing: changes must wait until the soul is ready.")
    for signal in report.traits:
        actions += _actions_on_lapses(signal, report.themes)
    corroborated = [theme for theme in report.themes if theme.corroborated]
    actions += [*filter(None, map(_action_for, corroborated))][:_THEMES_ACTED_ON]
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


def format_markdown(report: Findings) -> str:
    """Stored text stays on one line of a list, so that it can't forge a heading."""
    profile, velocity = report.profile, report.velocity
    missing = "; ".join(profile.readiness.missing)
    state = f"Not ready: it needs {missing}" if missing else "Ready to change"
    themes = [_theme_item(theme) for theme in report.themes[:_THEMES_SHOWN]]
    if rest := len(report.themes[_THEMES_SHOWN:]):
        themes.append(f"{format_count(rest, 'lighter theme')} left out.")
    sections = {
        "Themes": themes,
        "Traits": [_trait_item(signal) for signal in report.traits],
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


def describe_role(role: Role | None, trait_id: int | None) -> str:
    return f"{_ROLES[role]} trait {trait_id}" if role else "novel"


def describe_lapses(lapses: Lapses) -> str:
    days = format_count(lapses.days_since, "day") if lapses.days_since else "hours"
    since = f"{format_count(lapses.since, 'lapse')} in the {days} since"
    unclear = f" (and {lapses.unclear} unclear)" if lapses.unclear else ""
    if not lapses.trend:
        return since + unclear
    before = f"{lapses.before} in the {lapses.days_before} days before"
    return f"{since}{unclear}, against {before}: {lapses.trend}"


def _actions_on_lapses(signal: TraitSignal, themes: Sequence[Theme]) -> Iterator[str]:
    """A lapse shows that a trait wasn't followed, and says nothing on whether it is right."""
    trait_id = signal.trait.id
    own = [theme for theme in themes if theme.trait_id == trait_id]
    if lapsed := [theme for theme in own if theme.role == "lapse"]:
        is_stated = all(theme.stated for theme in lapsed)
        was = "was" if is_stated else "was probably"
        found = f"Trait {trait_id} {was} not followed in {_shards_of(lapsed)}: a lapse."
        if signal.lapses and signal.lapses.trend == "rarer":
            yield f"{found} Lapses have become rarer, so keep the trait."
        elif is_stated and not (signal.lapses and signal.lapses.before):
            # Observers also give this stance for harm, and no known mistake says otherwise.
            yield f"{found} Make it more concrete, unless they show that following it did harm."
        else:
            yield f"{found} If lapses go on, make the trait more concrete."
    if unclear := [theme for theme in own if theme.role == "unclear"]:
        yield (
            f"Read {_shards_of(unclear)}: was trait {trait_id} followed, or is it a lapse? "
            "Say which with set_stance."
        )


def _action_for(theme: Theme) -> str | None:
    shards = _shards(theme.uncited_shard_ids)
    if theme.role is None:
        return f"Add a trait for the theme of {shards}."
    if theme.role in ("evidence", "followed") and theme.uncited_shard_ids:
        return f"Cite {shards} for trait {theme.trait_id}."
    return None


def _shards_of(themes: Sequence[Theme]) -> str:
    return _shards(sorted(each for theme in themes for each in theme.shard_ids))


def _shards(ids: Sequence[int]) -> str:
    return f"{'shard' if len(ids) == 1 else 'shards'} {_ids(ids, 5)}"


def _theme_item(theme: Theme) -> str:
    bearing = describe_role(theme.role, theme.trait_id)
    others = theme.shared_with_soul_ids
    facts = (
        f"**{bearing}**, weight {theme.weight:.1f}: {format_count(len(theme.shard_ids), 'shard')} "
        f"({_ids(theme.shard_ids)}) from {format_count(len(theme.sources), 'source')}"
        + (f"; shared with soul {_ids(others)}" if others else "")
    )
    return facts + "".join(f"\n  - “{_quote_text(example)}”" for example in theme.examples[:2])


def _trait_item(signal: TraitSignal) -> str:
    facts = [
        f"held {format_count(int(signal.tenure_days), 'day')}",
        f"{format_count(signal.trait.citations, 'citation')} "
        f"({signal.citations_per_day:.2f} a day)",
        f"essence overlap {signal.essence_overlap:.0%}",
        f"survived {format_count(signal.levels_survived, 'level-up')}",
        f"supported by {signal.supports}" if signal.supports else "",
        describe_lapses(signal.lapses) if signal.lapses else "",
        "**stale**" if signal.stale else "",
    ]
    principle = _quote_text(signal.trait.principle, 80)
    return f"Trait {signal.trait.id}, “{principle}”: {', '.join(filter(None, facts))}"


def _quote_text(text: str, limit: int = 140) -> str:
    return clip(one_line(text), limit)


def _ids(ids: Iterable[int], most: int = 12) -> str:
    spelled = list(map(str, ids))
    return ", ".join(spelled[:most] + ["…"] * (len(spelled) > most))
