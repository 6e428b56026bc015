"""The tables that hold the user's data, as exports and merges see them."""

from ghostpaw_core.merge.tables import Table

TABLES = (
    Table(
        "belief",
        "codex_beliefs",
        ("created_at", "claim"),
        identity_columns=("created_at", "claim"),
        touched=("verified_at", "ended_at"),
        derived=("terms", "claim_key"),
        together=(("ended_at", "superseded_by"),),
        highest=("verified_at",),
        counters=("evidence",),
        quiet=("certainty", "source", "pinned_at"),
    ),
    Table(
        "event",
        "codex_events",
        ("happened_at", "action", "belief_id", "other_id"),
        owner="belief_id",
        identity_columns=("belief_id", "happened_at", "action"),
        quiet=("happened_at", "other_id", "certainty", "evidence"),
    ),
    Table("dismissal", "codex_dismissals", is_pair=True),
    Table("dispute", "codex_disputes", is_pair=True),
    Table("cue", "codex_cues", key=("belief_id", "cue")),
    Table("tie", "codex_ties"),
)
