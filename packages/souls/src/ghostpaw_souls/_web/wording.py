"""The pages' words for the tools' messages, by each message's code."""

PAGE_WORDING = {
    "shard": "observation",
    "shards": "observations",
    "a shard": "an observation",
    "shard_of_another_soul": "Observation {id} is not about {name}.",
    "observe_or_force": "Add observations, or tick “Force this change”.",
    "name_theme_or_force": "Choose its theme in the evidence, or tick “Force this change”.",
    "name_same_shards": (
        "Some observations only sound alike. Choose their theme in the evidence, and tick those "
        "that show this one mistake."
    ),
    "needs_verdict": "somebody to say which observations are the same, under Refine",
    "observe_theme_or_force": "Add observations of it, or tick “Force this change”.",
    "use_cite_shard": "To cite for it, press “Cite it” on a theme.",
    "inspect_for_traits": "A soul's sheet lists its traits.",
}
