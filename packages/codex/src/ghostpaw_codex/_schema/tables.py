"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_codex._schema.guard_tables import MOST_PATTERN_CHARS
from ghostpaw_core import limits
from ghostpaw_core.merge.tables import PRESENCE, TableSpec

MOST_CUE_CHARS = 200
PROVENANCE_SEPARATOR = "; "
_LONGEST_PATH = 4_096

TABLES = (
    TableSpec(
        "belief",
        "codex_beliefs",
        ("created_at", "claim"),
        identity_columns=("created_at", "claim"),
        change_times=("verified_at", "ended_at"),
        derived=("terms", "claim_key"),
        field_groups=(("ended_at", "superseded_by"),),
        highest=("verified_at",),
        counters=("evidence",),
        unreported_fields=("certainty", "source", "pinned_at"),
        max_lengths={"claim": limits.SENTENCE, "provenance": limits.SENTENCE},
        joined_by={"provenance": PROVENANCE_SEPARATOR},
        code_columns=("source", "category"),
    ),
    TableSpec(
        "event",
        "codex_events",
        ("happened_at", "action", "belief_id", "other_id"),
        owner="belief_id",
        identity_columns=("belief_id", "happened_at", "action"),
        unreported_fields=("happened_at", "other_id", "certainty", "evidence"),
        code_columns=("action",),
    ),
    TableSpec("dismissal", "codex_dismissals", is_pair=True),
    TableSpec("dispute", "codex_disputes", is_pair=True),
    TableSpec("cue", "codex_cues", key=("belief_id", "cue"), max_lengths={"cue": MOST_CUE_CHARS}),
    TableSpec("tie", "codex_ties", max_lengths={"path": _LONGEST_PATH}, code_columns=("marks",)),
    TableSpec(
        "branch",
        "codex_branches",
        max_lengths={"branch": _LONGEST_PATH},
        code_columns=("commit_id",),
    ),
    TableSpec("guard", "codex_guards", max_lengths={"pattern": MOST_PATTERN_CHARS}),
)
# An import can't bring the user's consent to a guard. Only their own machines can.
SYNCED_TABLES = (
    *TABLES,
    TableSpec("guard_consent", "codex_guard_consents", unreported_fields=(PRESENCE,)),
)
