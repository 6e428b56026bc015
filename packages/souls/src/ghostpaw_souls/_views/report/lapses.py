"""Whether a trait works: how often its mistake was seen before it, and how often since."""

from collections.abc import Mapping, Sequence

from ghostpaw_core import clock
from ghostpaw_souls._entities.shards.shard import EXPIRY_DAYS
from ghostpaw_souls._entities.themes.pending_shards import PendingShard
from ghostpaw_souls._views.report.findings import Lapses, Role, Trend
from ghostpaw_souls._views.report.polarity import goes_against
from ghostpaw_souls._views.report.shard_roles import CitedShard, TraitInForce

_Evidence = CitedShard | PendingShard

# A trait often follows a burst of mistakes. The old rate is taken over at least this many days,
# or any later rate would look rarer.
_MIN_DAYS_BEFORE = 7
# Until the old rate would have brought this many lapses, their absence says nothing.
_MIN_EXPECTED_LAPSES = 3
_MIN_LAPSES_FOR_NO_RARER = 2
# Shares of the expected lapses: up to the first is "rarer", and from the second "no rarer".
_RARER_SHARE = 0.5
_NO_RARER_SHARE = 0.75


def count_lapses(
    trait_in_force: TraitInForce,
    shards_by_role: Mapping[Role | None, Sequence[PendingShard]],
    now_ms: int,
) -> Lapses | None:
    """Count a trait's mistake before and since its wording. None if no mistake is known.

    `shards_by_role` holds the pending shards that bear on the trait.
    """
    principle = trait_in_force.trait.principle
    worded_at = trait_in_force.worded_at
    evidence: dict[int, _Evidence] = {shard.id: shard for shard in trait_in_force.cited_shards}
    evidence |= {shard.id: shard for shard in shards_by_role["evidence"]}
    expired_before = now_ms - EXPIRY_DAYS * clock.DAY_MS

    earlier_shards = []
    count_since = len(shards_by_role["lapse"])
    for shard in evidence.values():
        if shard.created_at <= worded_at:
            if shard.stance != "supports":
                earlier_shards.append(shard)
        elif shard.created_at > expired_before and _is_mistake(shard, principle):
            count_since += 1
    if not count_since and not any(_is_mistake(shard, principle) for shard in earlier_shards):
        return None

    first_seen_at = min((shard.created_at for shard in earlier_shards), default=worded_at)
    days_before = max(_MIN_DAYS_BEFORE, (worded_at - first_seen_at) / clock.DAY_MS)
    days_since = min(EXPIRY_DAYS, max(0, now_ms - worded_at) / clock.DAY_MS)
    unclear_count = len(shards_by_role["unclear"])
    trend = None
    if earlier_shards:
        expected_count = len(earlier_shards) / days_before * days_since
        trend = _judge_trend(count_since, unclear_count, expected_count)
    return Lapses(
        before=len(earlier_shards),
        days_before=round(days_before),
        since=count_since,
        days_since=round(days_since),
        unclear=unclear_count,
        trend=trend,
    )


def _is_mistake(shard: _Evidence, principle: str) -> bool:
    if shard.stance:
        return shard.stance == "contradicts"
    return goes_against(shard.content, principle)


def _judge_trend(lapse_count: int, unclear_count: int, expected_count: float) -> Trend:
    """`expected_count` is how many lapses the rate before the trait would have brought by now."""
    most_possible = lapse_count + unclear_count
    if expected_count >= _MIN_EXPECTED_LAPSES and most_possible <= expected_count * _RARER_SHARE:
        return "rarer"
    if lapse_count >= max(_MIN_LAPSES_FOR_NO_RARER, expected_count * _NO_RARER_SHARE):
        return "no rarer"
    return "too early to tell"
