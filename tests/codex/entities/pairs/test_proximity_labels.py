"""How a new claim is labelled against a held one. The pairs are model-labelled."""

from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import conflicts as benchmark
from ghostpaw_codex import read, write
from ghostpaw_codex._entities.pairs.wording.labels import label_relation

PIECES = "we use not never is the X Y 1 2 pm : , — moved to in on off logs `a` 不".split()  # noqa: SIM905


def pairs(spelled):
    return [tuple(line.split(" | ")) for line in spelled.strip().splitlines()]


CONFLICTS = pairs("""
The limit is 100 | The limit is 500
The backup starts at 12 am | The backup starts at 12:00
The user prefers tabs over spaces | The user prefers spaces over tabs
We use REST | REST was retired
The API uses REST. | The API uses GraphQL; REST was retired.
The public API for partners is built on REST | We no longer use REST
We migrated from Jenkins to GitHub Actions | Builds run on Jenkins
We use pnpm instead of npm | We use npm
The build needs a VPN | The build doesn't need a VPN
Always squash commits before merging | Never squash commits before merging
It works | It does not work
The agent can delete branches | The agent cannot delete branches
Deploy with approval | Deploy without approval
The project needs Python 3.11 | The project needs Python 3.12
The project needs Python 3.1 | The project needs Python 3.10
We are on API v2 | We are on API v3
Keep the freezer at -5 degrees | Keep the freezer at 5 degrees
A review needs two approvals | A review needs three approvals
Logs are kept for 30 days | Logs are kept for 30 weeks
Coverage must be > 80% | Coverage must be < 80%
The plan costs $20 | The plan costs €20
Deploys go out on Tuesdays | Deploys happen on Fridays
Caching is enabled in staging | Caching is disabled in staging
Telemetry is on | Telemetry is off
The user likes dark mode | The user dislikes dark mode
The library is thread safe | The library is thread unsafe
The user loves long meetings | The user hates long meetings
Run migrations before the deploy | Run migrations after the deploy
Data flows from billing to analytics | Data flows from analytics to billing
The planner calls the reviewer | The reviewer calls the planner
The default branch is main | The default branch is master
The webhook is served over HTTP | The webhook is served over HTTPS
The renderer is written in C++ | The renderer is written in C#
The user lives in Berlin | The user lives in New York
The user prefers tabs | The user prefers spaces
The project uses npm | The project switched to pnpm
The CI runs on Jenkins | CI moved to GitHub Actions
The app is deployed on AWS | We migrated the app from AWS to Azure
We use Redis for caching | We got rid of Redis
We use Redis for caching | Redis was phased out last year
Alice is the team lead | Bob is the team lead
Postgres is faster than MySQL here | MySQL is faster than Postgres here
The deadline is 2026-03-01 | The deadline is 2026-01-03
The timeout is 1.5 seconds | The timeout is 15 seconds
The worker is stateless | The worker is stateful
我喜欢喝咖啡 | 我不喜欢喝咖啡
Мы используем Docker | Мы не используем Docker
المستخدم يحب القهوة | المستخدم لا يحب القهوة
Wir nutzen Redis | Wir nutzen kein Redis
The user works at Google | The user works at Stripe
Our primary cloud provider is AWS | Our primary cloud provider is Google Cloud Platform
The frontend is built with React | The frontend is built with Vue
The team standup is at 9:30 every morning | The team standup is at 10:00 every morning
The user is vegetarian | The user is not vegetarian
The user drinks coffee every morning before work | The user no longer drinks coffee
Sarah manages the payments team | Tom manages the payments team
Default branch: main | Default branch: master
Ann Lee: Lives in Berlin | Ann Lee: Lives in New York
Ann Lee: Works at Acme Corp | Ann Lee: Works at Globex
The user's favourite editor is Vim | The user's favourite editor is Visual Studio Code
Commit messages must be written in English | Commit messages must be written in German
Code is formatted with Black | Code is formatted with Ruff
The meeting room is on the third floor | The meeting room is on the fifth floor
Use tabs for indentation | Use spaces for indentation
The service requires authentication for all endpoints | The service does not require authentication
Tests rarely fail | Tests fail
""")
# The rules miss these conflicts. They show as related, which leaves them to the agent.
UNMARKED_CONFLICTS = pairs("""
Requests time out after 30 seconds | The request timeout is 60 seconds
The repository is public | The repository was public
The project uses PostgreSQL as its database | The project's database is MySQL
We follow plan A | We follow plan B
The door code is shared with guests | The door code is withheld from guests
数据库每晚两点备份 | 数据库每晚三点备份
デプロイは火曜日に行う | デプロイは金曜日に行う
金曜日にデプロイする | 金曜日にデプロイしない
사용자는 커피를 좋아한다 | 사용자는 커피를 좋아하지 않는다
Релизы выходят по вторникам | Релизы выходят по пятницам
Node 18 is required to build the dashboard | Building the dashboard requires Node 20
Run the tests with npm test | Run the tests with make check
We host the docs on GitHub Pages | We host the docs on Read the Docs
Passwords are hashed with bcrypt | Passwords are hashed with Argon2
The user wants answers in English | The user wants answers in Spanish
""")
DUPLICATES = pairs("""
Deploys go out on Tuesdays | Deploys go out every Tuesday
We deploy on Tuesdays | On Tuesdays, we deploy
Logs are kept for 30 days | Logs are retained for 30 days
The limit is 1,000 requests | The limit is 1000 requests
The build doesn't need a VPN | The build does not need a VPN
The user prefers dark mode | User prefers dark mode
A review needs two approvals | Reviews require 2 approvals
Deploys go out on Tuesdays | We deploy on Tuesdays
The user prefers dark mode | Dark mode is preferred by the user
Tests are run with pytest | We run tests with pytest
We use pnpm as our package manager | Our package manager is pnpm
The user prefers tabs over spaces | The user prefers tabs to spaces
The staging DB is Postgres | Our staging database is PostgreSQL
""")
COMPATIBLE = pairs("""
We use pnpm, not npm | We use pnpm for all installs
The API uses GraphQL; REST was retired | The API uses GraphQL
Deploys go out on Tuesdays | Deploys go out on Tuesdays after the stand-up
Never deploy on Fridays | Deploys go out on Tuesdays
The staging database listens on port 5433 | The staging database is reset every night
The user likes tea | The user likes hiking
The user speaks German | The user speaks French
The staging database listens on port 5433 | The production database listens on port 5432
The frontend is written in TypeScript | The backend is written in Go
Tests run with pytest | Tests must not use the network
Ann Lee plays chess | Ann Lee likes green tea
Ann Lee: Lives in Berlin | Ann Lee: Plays chess
Before a release — run `pnpm test` | Before a release — tag the commit
Deploy with care | Deploy on Fridays
The billing service sends invoices | The billing service stores card tokens
The staging server restarts nightly | The staging server needs a VPN
The user lives in Berlin | The user works in Berlin
The API returns JSON | The API requires a token
Never commit secrets | Never commit binaries
The default branch is protected | The default branch is main
Maria owns a Tesla | Pedro owns a Tesla
We fixed bug 123 | We fixed bug 456
The user swims on Mondays | The user swims on Thursdays
The service is used by Billing | The service is used by Search
Never — Push to main | Don't push to main
""")
# Alike in spelling, but not in meaning.
COMPATIBLE_LOOKALIKES = pairs("""
The user prefers short answers | The user prefers dark mode in the editor
The user has a dog | The user has a daughter
""")
DIFFERENT = pairs("""
We use REST | We use GraphQL
We use Redis | We used Redis
Check that x = y | Check that x != y
The settings are in .env | The settings are in env
The job runs every day | The job runs every other day
Only admins can delete projects | Anyone can delete projects
Bob reviews Alice | Bob is reviewed by Alice
Ann is the team lead | Anne is the team lead
""")
UNRELATED = pairs("""
The user is not vegetarian | The user likes tea
Logs are kept for 30 days | Logs are written as JSON to standard output
The API allows 100 requests a minute | The office has 12 desks
Deploys go out on Tuesdays | The user is allergic to peanuts
The user likes tea | The user owns a red bicycle
我每天早上喝咖啡 | 数据库每晚两点备份
Релизы выходят по вторникам | Кошка любит свежую рыбу
""")


def labels(db, cases):
    """For each pair, in both orders, the label that the first gets beside the second."""
    found = {}
    for held, new in [*cases, *(pair[::-1] for pair in cases)]:
        scope = f"case {len(found)}"
        write.remember(db, held, scope=scope)
        near = read.list_belief_proximity(db, write.remember(db, new, scope=scope).id)
        found[held, new] = near[0].relation if near else None
    return found


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (CONFLICTS, "possible_conflict"),
        (UNMARKED_CONFLICTS, "related"),
        (DUPLICATES, "duplicate"),
        (COMPATIBLE, "related"),
        (DIFFERENT, "related"),
        (UNRELATED, None),
    ],
    ids=["conflicts", "unmarked conflicts", "duplicates", "compatible", "different", "unrelated"],
)
def test_pairs_get_their_label(db, either_embedder, cases, expected):
    found = labels(db, cases)
    assert found == dict.fromkeys(found, expected)
    assert len(found) == 2 * len(cases)


def test_lookalikes_are_related_by_spelling(db):
    assert set(labels(db, COMPATIBLE_LOOKALIKES).values()) == {"related"}


def test_lookalikes_are_unrelated_by_meaning(db, model):
    assert set(labels(db, COMPATIBLE_LOOKALIKES).values()) == {None}


def test_the_benchmarks_pairs_keep_their_figures(model):
    cases, found = list(benchmark.read_pairs()), defaultdict(list)
    for pair, label in zip(cases, benchmark.label_pairs(cases), strict=True):
        found[pair.kind].append(label)
    marked = {kind: given.count("possible_conflict") / len(given) for kind, given in found.items()}
    assert marked["conflict"] >= 0.55
    assert max(marked["compatible"], marked["paraphrase"]) <= 0.1
    assert found["conflict"].count(None) <= 0.04 * len(found["conflict"])
    assert "duplicate" not in found["conflict"] + found["compatible"]


@given(*[st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map(" ".join)] * 2)
def test_a_label_is_the_same_from_both_sides_and_no_claim_conflicts_with_itself(first, second):
    assert label_relation(first, second, is_similar=True) == label_relation(
        second, first, is_similar=True
    )
    assert label_relation(first, first, is_similar=True) == "duplicate"


def test_claims_without_words_are_no_duplicates(db, either_embedder):
    assert "duplicate" not in labels(db, [("✅", "❌"), ("...", "???"), ("the", "we")]).values()


def test_a_denial_finds_its_claim_among_many_that_look_more_alike(db, either_embedder):
    held = write.remember(db, "The public API for partners and resellers is built on REST")
    write.remember_many(db, [{"claim": f"Server {name} was retired"} for name in range(60)])
    near = read.list_belief_proximity(db, write.remember(db, "REST was retired").id)
    assert (near[0].id, near[0].relation) == (held.id, "possible_conflict")
