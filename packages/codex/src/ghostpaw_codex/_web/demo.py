"""An example: what a coding agent has come to believe about a web shop in eight months."""

import sqlite3
from datetime import datetime, timedelta
from typing import NamedTuple

from ghostpaw_codex import write
from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._web.demo_history import fill_demo_history
from ghostpaw_codex._web.demo_lessons import fill_demo_lessons


class _Example(NamedTuple):
    """`age` and `confirmed` are in days before now."""

    age: float
    category: Category
    source: Source
    claim: str
    provenance: str | None = None
    confirmed: tuple[float, ...] = ()


_DEPLOYS = "Deploys go out on Fridays"
_POSTGRES = "The shop's database is PostgreSQL 15"
_JENKINS = "Nightly builds run on the old Jenkins machine"
_PNPM = "Use pnpm to install packages"
_LOCKFILE = "The lockfile is pnpm's, so npm install must not be run"
_INVOICES = "Invoices will move to the new billing service"
_MIGRATIONS = "Run the migrations on a copy of the data before a release"
_DEPENDENCIES = "Ask before adding a dependency"
_STAGING = "The staging cluster runs in Frankfurt"
_PRODUCTION = "The production cluster runs in Dublin"

_BELIEFS = (
    _Example(240, "procedure", "explicit", _DEPLOYS, "docs/releasing.md"),
    _Example(236, "fact", "observed", _POSTGRES, "compose.yaml"),
    _Example(
        230,
        "preference",
        "explicit",
        "Keep answers short, and put the command first",
        "first conversation",
        (180, 120, 60, 9),
    ),
    _Example(221, "fact", "observed", _JENKINS, "ci/Jenkinsfile"),
    _Example(
        205, "fact", "inferred", "The mobile app probably shares its session store with the shop"
    ),
    _Example(190, "preference", "explicit", _PNPM, "CONTRIBUTING.md", (140, 30)),
    _Example(
        176, "fact", "distilled", "Most failed payments come from expired cards", "support inbox"
    ),
    _Example(160, "fact", "observed", _LOCKFILE, "pnpm-lock.yaml"),
    _Example(
        151,
        "capability",
        "observed",
        "The agent can read the error tracker, but can't close its reports",
        "a refused request",
        (70,),
    ),
    _Example(
        133,
        "procedure",
        "explicit",
        _MIGRATIONS,
        "incident review",
        (88, 41, 6),
    ),
    _Example(
        120, "fact", "observed", "The API rate limit is 100 requests a minute", "gateway.yaml"
    ),
    _Example(112, "preference", "inferred", "The team prefers tabs over spaces", "legacy/cart.js"),
    _Example(
        97, "fact", "explicit", "Prices are stored in cents, as integers", "design review", (20,)
    ),
    _Example(90, "fact", "inferred", _INVOICES, "planning notes"),
    _Example(84, "fact", "observed", "The search service exposes a REST endpoint", "openapi.json"),
    _Example(
        75,
        "procedure",
        "distilled",
        "When checkout tests fail at random, clear the basket cache first",
        "six failed builds",
        (33,),
    ),
    _Example(61, "fact", "observed", _STAGING, "infra/staging.tf", (12,)),
    _Example(60, "fact", "observed", _PRODUCTION, "infra/production.tf", (12,)),
    _Example(
        48, "custom", "explicit", "German emails say Sie, never du", "localisation guide", (10,)
    ),
    _Example(
        40,
        "preference",
        "explicit",
        "Commit subjects are short and in the imperative",
        "a review comment",
        (22, 4),
    ),
    _Example(
        33,
        "capability",
        "observed",
        "The agent can start a preview of any branch with make preview",
        "Makefile",
        (8,),
    ),
    _Example(
        27, "fact", "observed", "Product photos are served from the CDN as AVIF", "images.config.ts"
    ),
    _Example(
        21,
        "procedure",
        "explicit",
        "A refund over 500 euros needs a second approval",
        "finance handbook",
        (5,),
    ),
    _Example(16, "preference", "explicit", _DEPENDENCIES, "pull request 412", (3,)),
    _Example(
        12, "fact", "distilled", "Traffic peaks on Sunday evenings", "eight weeks of dashboards"
    ),
    _Example(9, "preference", "explicit", "The team prefers spaces over tabs", ".editorconfig"),
    _Example(
        6,
        "procedure",
        "observed",
        "Feature flags are removed within two releases of their launch",
        "docs/flags.md",
        (1,),
    ),
    _Example(
        4, "fact", "explicit", "The search service no longer exposes a REST endpoint", "changelog"
    ),
    _Example(
        2, "fact", "observed", "The API rate limit is 500 requests a minute", "response headers"
    ),
    _Example(
        1,
        "fact",
        "inferred",
        "The slow order export is caused by a missing index on customer_id",
        "query plan",
    ),
    _Example(
        0.2,
        "procedure",
        "explicit",
        "Hotfixes branch from the latest release tag, not from main",
        "docs/releasing.md",
    ),
)


def fill_demo(db: sqlite3.Connection, now: datetime) -> None:
    def ago(days: float) -> datetime:
        # The odd minutes keep the log from showing one time of day throughout.
        return now - timedelta(days=days, minutes=days * 47 % 240)

    ids = {}
    for example in _BELIEFS:
        ids[example.claim] = write.remember(
            db,
            example.claim,
            source=example.source,
            category=example.category,
            provenance=example.provenance,
            now=ago(example.age),
        ).id
        for days in example.confirmed:
            write.confirm_belief(db, ids[example.claim], now=ago(days))

    write.forget_belief(db, ids[_JENKINS], now=ago(100))
    write.dismiss_proximity_pair(db, ids[_STAGING], ids[_PRODUCTION], now=ago(1))
    write.defer_belief(db, ids[_INVOICES], now + timedelta(days=21), now=ago(7))
    merged = "Install packages with pnpm, never with npm"
    write.merge_beliefs(db, [ids[_PNPM], ids[_LOCKFILE]], merged, now=ago(14))
    upgraded = "The shop's database is PostgreSQL 17"
    write.correct_belief(db, ids[_POSTGRES], upgraded, provenance="compose.yaml", now=ago(11))

    write.pin_belief(db, ids[_MIGRATIONS], now=ago(6))
    write.remember_and_compare(db, _DEPENDENCIES, cues=["installing a package"])

    deploys = ids[_DEPLOYS]
    for days, claim, provenance in (
        (130, "Deploys go out on Thursdays", "incident review"),
        (18, "Deploys go out on Tuesdays, after the smoke tests pass", "team calendar"),
    ):
        deploys = write.correct_belief(db, deploys, claim, provenance=provenance, now=ago(days)).id
    write.confirm_belief(db, deploys, provenance="deploy log", now=ago(3))

    fill_demo_history(db, now)
    fill_demo_lessons(db, now)
