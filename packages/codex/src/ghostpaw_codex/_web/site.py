"""The site, and the words and helpers that its templates share."""

from pathlib import Path

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._history.turn_beliefs import find_source_turn_id
from ghostpaw_codex._product import PRODUCT
from ghostpaw_codex._views.review.flags import Flag
from ghostpaw_codex._web.demo import fill_demo
from ghostpaw_codex.tools._write_replies import settlement_input
from ghostpaw_core.web import GroupPages, Site

_SOURCES: dict[Source, str] = {
    "explicit": "explicit: it was stated",
    "observed": "observed: seen first-hand",
    "distilled": "distilled: summed up",
    "inferred": "inferred: a guess",
}
_PRIVACY_CHOICES = {
    "": "by its category",
    "true": "only me",
    "false": "the team",
}
_FLAGS: dict[Flag, str] = {
    "stale": "Not verified for a long time",
    "unstable": "Revised more than once",
    "fading": "Not verified lately",
    "single_evidence": "Never confirmed",
    "low_trust": "Distilled or inferred, not stated or seen",
    "gap": "The only belief in its category",
}
# The pages' sentences in place of the tools', by message code.
_WORDING = {
    "claim_missing": "Fill in “Claim”.",
    "merge_target_missing": "Fill in “Claim for both”.",
    "belief_forgotten": "Forgot belief {id}{favour}. You can restore it on its page.{pin}",
}

site = Site(
    PRODUCT,
    Path(__file__).parent,
    {
        "Beliefs": "/",
        "Capture": "/capture",
        "Review": "/review",
        "Lessons": "/lessons",
        "History": "/history",
        "Integrity": "/integrity",
        "Log": "/log",
    },
    fill_demo,
    {
        "categories": CATEGORIES,
        "category_choices": {"": "not chosen"} | {c: c for c in CATEGORIES},
        "privacy_choices": _PRIVACY_CHOICES,
        "sources": _SOURCES,
        "flag_meanings": _FLAGS,
        "settlement_input": settlement_input,
        "find_source_turn_id": find_source_turn_id,
        "may_replace": read.may_replace,
        "list_guard_failures": read.list_guard_failures,
    },
    wording=_WORDING,
    featured=("Lessons", "History"),
    group_pages={
        "belief": GroupPages("/beliefs/{id}", "/", "belief", "/"),
        "conflict": GroupPages("/review", "/review", "belief"),
        "guard": GroupPages("/beliefs/{id}", "/", "belief"),
        "lesson": GroupPages("/lessons#lesson-{id}", "/lessons", is_local=True),
        "accepted_lesson": GroupPages(
            "/lessons?show=settled#lesson-{id}", "/lessons?show=settled", is_local=True
        ),
        "turn": GroupPages(
            "/history/turns/{id}#turn-{id}", "/history", search="/history", is_local=True
        ),
    },
)
