"""Whether a trait works: how often its mistake was seen before it, and how often since."""

from collections.abc import Mapping, Sequence

from ghostpaw_core import clock
from ghostpaw_souls._entities.shards.shard import EXPIRY_DAYS
from ghostpaw_souls._entities.themes.pending_shards import PendingShard
from ghostpaw_souls._views.report.findings import Lapses, Role, Trend
from ghostpaw_souls._views.report.polarity import goes_against
from ghostpaw_souls._views.report.shard_roles import CitedShard, TraitInForce

# A trait is often made right after a burst. Taken as the usual rate, anything would look rarer.
_LEAST_DAYS_BEFORE = 7
# Until the old rate would have brought this many lapses, their absence says nothing.
_TELLING = 3


def count_lapses(
    rule: TraitInForce, shards: Mapping[Role | None, Sequence[PendingShard]], now_ms: int
) -> Lapses | None:
    """`shards` are the pending ones that bear on the rule, by their role."""

    def is_mistake(shard: CitedShard | PendingShard) -> bool:
        if shard.stance:
            return shard.stance == "contradicts"
        return goes_against(shard.content, rule.trait.principle)

    evidence: dict[int, CitedShard | PendingShard] = {each.id: each for each in rule.cited_shards}
    evidence |= {each.id: each for each in shards["evidence"]}
    days_since = min(EXPIRY_DAYS, max(0, now_ms - rule.worded_at) / clock.DAY_MS)
    earlier = [
        s for s in evidence.values() if s.created_at <= rule.worded_at and s.stance != "supports"
    ]
    cited_later = [
        each
        for each in evidence.values()
        if each.created_at > max(rule.worded_at, now_ms - EXPIRY_DAYS * clock.DAY_MS)
    ]
    since, unclear = (
        len(shards["lapse"]) + sum(map(is_mistake, cited_later)),
        len(shards["unclear"]),
    )
    if not (since or any(map(is_mistake, earlier))):
        return None
    first = min((each.created_at for each in earlier), default=rule.worded_at)
    days_before = max(_LEAST_DAYS_BEFORE, (rule.worded_at - first) / clock.DAY_MS)
    trend = _trend(since, unclear, len(earlier) / days_before * days_since) if earlier else None
    return Lapses(len(earlier), round(days_before), since, round(days_since), unclear, trend)


def _trend(since: int, unclear: int, expected: float) -> Trend:
    if expected >= _TELLING and since + unclear <= expected / 2:
        return "rarer"
    return "no rarer" if since >= max(2, expected * 3 / 4) else "too early to tell"
