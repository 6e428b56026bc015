"""Whether a trait works: the lapses that were stated before its wording, and since."""

from ghostpaw_core import clock
from ghostpaw_souls._views.report.findings import Lapses, Trend
from ghostpaw_souls._views.report.traits_in_force import TraitInForce

# A trait often follows a burst of mistakes. The old rate is taken over at least this many days,
# or any later rate would look rarer.
_MIN_DAYS_BEFORE = 7
# Until the old rate would have brought this many lapses, their absence says nothing.
_MIN_EXPECTED_LAPSES = 3
_MIN_LAPSES_FOR_NO_RARER = 2
# A single lapse is no rate that a trait could have lowered.
_MIN_LAPSES_BEFORE = 2
# Shares of the expected lapses: up to the first is "rarer", and from the second "no rarer".
_RARER_SHARE = 0.5
_NO_RARER_SHARE = 0.75


def count_lapses(trait: TraitInForce, unclear_count: int, now_ms: int) -> Lapses | None:
    """None if nobody has stated a lapse from the trait, or a success since its wording."""
    earlier_times = []
    count_since = 0
    followed_count = 0
    for shard in trait.judged_shards:
        if trait.is_worded_after(shard.id, shard.created_at):
            if shard.stance == "contradicts":
                earlier_times.append(shard.created_at)
        elif shard.stance == "contradicts":
            count_since += 1
        else:
            followed_count += 1
    if not (earlier_times or count_since or followed_count):
        return None

    first_seen_at = min(earlier_times, default=trait.worded_at)
    days_before = max(_MIN_DAYS_BEFORE, (trait.worded_at - first_seen_at) / clock.DAY_MS)
    days_since = max(0, now_ms - trait.worded_at) / clock.DAY_MS
    trend: Trend | None = None
    if earlier_times:
        expected_count = len(earlier_times) / days_before * days_since
        trend = _judge_trend(count_since, followed_count, expected_count)
        if trend == "rarer" and len(earlier_times) < _MIN_LAPSES_BEFORE:
            trend = "too early to tell"
    return Lapses(
        before=len(earlier_times),
        days_before=round(days_before),
        since=count_since,
        days_since=round(days_since),
        unclear=unclear_count,
        trend=trend,
        followed=followed_count,
    )


def _judge_trend(lapse_count: int, followed_count: int, expected_count: float) -> Trend:
    """`expected_count` is how many lapses the rate before the trait would have brought by now."""
    if not (lapse_count or followed_count):
        # Silence may only mean that nobody was watching.
        return "too early to tell"
    if expected_count >= _MIN_EXPECTED_LAPSES and lapse_count <= expected_count * _RARER_SHARE:
        return "rarer"
    if lapse_count >= max(_MIN_LAPSES_FOR_NO_RARER, expected_count * _NO_RARER_SHARE):
        return "no rarer"
    return "too early to tell"
