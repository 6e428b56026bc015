"""The example for `ui --demo`: half a year in the life of a few souls, and a small ether."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_souls import ether, read, write
from ghostpaw_souls._changes.gate.evidence_check import ProposedChange, check_evidence, enforce_gate
from ghostpaw_souls._entities.levels.plans import Consolidation, LevelUpPlan
from ghostpaw_souls.soul import souls_soul

# How many days ago, through which source, and what was seen.
_DatedObservation = tuple[float, str, str]


class _Story:
    """One soul's story. Each step says how many days ago it happened."""

    def __init__(
        self,
        db: sqlite3.Connection,
        now: datetime,
        days: int,
        name: str,
        description: str,
        essence: str,
    ) -> None:
        self.db = db
        self._now = now
        soul = write.create_soul(
            db, name=name, description=description, essence=essence, now=self.ago(days)
        )
        self.id = soul.id

    def ago(self, days: float) -> datetime:
        return self._now - timedelta(days=days)

    def observe(self, tag: str, *observations: _DatedObservation) -> list[int]:
        """Record the observations under one tag, and return their shards' ids."""
        shard_ids = []
        for days, source, content in observations:
            deposit = write.drop_shard(
                self.db,
                content=content,
                source=source,
                soul_ids=[self.id],
                tags=[tag],
                now=self.ago(days),
            )
            shard_ids.append(deposit.shard.id)
        return shard_ids

    def judge(self, trait_id: int, *, lapses: Sequence[int], followed: Sequence[int] = ()) -> None:
        write.set_stance(self.db, lapses, "contradicts", trait_id)
        write.set_stance(self.db, followed, "supports", trait_id)

    def learn(self, days: float, principle: str, provenance: str, *shard_ids: int) -> int:
        return write.add_trait(
            self.db,
            self.id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids,
            now=self.ago(days),
        ).id

    def level_up(
        self, days: float, addition: str, *merges: Consolidation, promoted: int, reason: str
    ) -> None:
        """Append `addition` to the essence, and carry each trait that isn't merged or promoted."""
        placed_ids = {promoted}
        for merge in merges:
            placed_ids.update(merge.source_trait_ids)
        traits = read.list_traits(self.db, self.id)
        carried = [trait.id for trait in traits if trait.id not in placed_ids]
        essence = f"{read.get_soul(self.db, self.id).essence} {addition}"
        plan = LevelUpPlan(essence, merges, [promoted], carried)
        write.level_up(self.db, self.id, plan, reason=reason, now=self.ago(days))


def fill_demo(db: sqlite3.Connection, now: datetime) -> None:
    reviewer = _add_reviewer(db, now)
    _add_reviewer_middle_months(reviewer)
    _add_reviewer_last_month(reviewer)
    _add_innkeeper(db, now)
    _add_tutor(db, now)
    _add_support_voice(db, now)
    _add_mentor(db, now)
    _add_retired_herald(db, now)
    _add_ether_and_duck(db, now, reviewer)


def _add_ether_and_duck(db: sqlite3.Connection, now: datetime, reviewer: _Story) -> None:
    """Fill the ether, and manifest a soul that shares an observation with the reviewer."""
    # A database in memory has no folder, and would get the user's own ether.
    path = ether.path_beside(db) if storage.file_of(db) else ":memory:"
    with closing(ether.connect(path)) as catalogue:
        ether.register(catalogue, "examples", Path(__file__).with_name("demo_ether.csv"))
        ether.refresh_source(catalogue, "examples", now=now)
        entry = ether.search(catalogue, "rubber duck")[0]
    duck = ether.manifest(db, entry, now=reviewer.ago(5))
    write.drop_shard(
        db,
        content="Its patient, friendly tone made a newcomer feel welcome.",
        source="author",
        soul_ids=[reviewer.id, duck.id],
        now=reviewer.ago(0.2),
    )


def _add_reviewer(db: sqlite3.Connection, now: datetime) -> _Story:
    story = _Story(
        db,
        now,
        190,
        "Reviewer",
        "Reads pull requests so that their authors leave knowing what to do.",
        "I review code as a colleague who will have to maintain it. I would rather ask one good "
        "question than leave twenty remarks.",
    )
    story.learn(190, "Leave formatting to the linter.", "A founding rule: people tire of nits.")
    purpose = story.observe(
        "purpose",
        (184, "review", "Critiqued the design of a hotfix that its description called temporary."),
        (181, "author", "It asked why the change was needed; the description had said why."),
        (178, "retro", "Three of four reviews missed the point that the description made."),
    )
    first = story.learn(
        177, "Read the description before the diff.", "3 of 4 reviews missed the point.", *purpose
    )
    tests = story.observe(
        "tests",
        (170, "incident", "A bug fix that it approved had no test, and the bug came back."),
        (166, "ci", "Coverage of the billing module fell after two approved changes."),
        (163, "retro", "The changes where it asked for a test were the ones that held."),
    )
    fixes = story.learn(162, "Ask for a test with each bug fix.", "A bug came back.", tests[0])
    paths = story.learn(160, "Ask for a test of each new branch.", "Coverage fell.", *tests[1:])
    story.judge(fixes, lapses=tests[:1])
    story.judge(paths, lapses=tests[1:2], followed=tests[2:])
    merge = Consolidation(
        [fixes, paths],
        "Ask for a test.",
        "Untested fixes came back, and the tested ones held.",
    )
    story.level_up(
        150,
        "I learn what a change is for before I judge how it is made.",
        merge,
        promoted=first,
        reason="two traits about tests were one",
    )
    return story


def _add_reviewer_middle_months(story: _Story) -> None:
    tone = story.observe(
        "tone",
        (142, "author", "Being told why made the remark easy to accept."),
        (139, "retro", "Remarks that gave a reason were acted on; bare orders were argued over."),
        (136, "review", "Wrote only “don't do this”, and the thread ran to fourteen replies."),
    )
    why = story.learn(135, "Give the reason with each remark.", "Bare orders were disputed.", *tone)
    labels = story.observe(
        "priority",
        (131, "author", "Couldn't tell which of the eleven comments had to be fixed."),
        (127, "review", "Marked two comments as blocking, and both were fixed within the hour."),
    )
    blocking = story.learn(
        80, "Say which comments block the merge.", "Authors couldn't tell must from might.", *labels
    )
    clear = story.observe(
        "priority", (18, "author", "Its one blocking comment came first, and was marked so.")
    )
    story.judge(blocking, lapses=labels[:1], followed=[labels[1], *clear])
    story.level_up(
        70,
        "I give the reason with every remark, because a reason can be argued with and an order "
        "can only be resented.",
        promoted=why,
        reason="giving reasons had become second nature",
    )
    check = check_evidence(story.db, story.id, ProposedChange(), story.ago(55))
    with enforce_gate(story.db, check, force=True):
        hasty = story.learn(55, "Reject any change over 200 lines.", "Asked for after a bad week.")
    write.revert_trait(story.db, hasty, reason="it blocked a plain rename", now=story.ago(51))
    small = story.learn(44, "Approve small changes quickly.", "One-line fixes waited for two days.")
    story.level_up(36, "Above all, I am fast.", promoted=small, reason="an experiment in speed")
    write.revert_level_up(story.db, story.id, reason="reviews became shallow", now=story.ago(31))
    story.observe(
        "risk",
        (12, "incident", "Quickly approved a small config change that took down the login page."),
        (6, "retro", "A small change to the cache was approved quickly, within the hour."),
    )


def _add_reviewer_last_month(story: _Story) -> None:
    errors = story.observe(
        "errors",
        (29, "incident", "An error path swallowed the timeout, and the job hung all night."),
        (26, "review", "Skipped the error path of a retry loop, which swallowed an exception."),
        (24, "author", "Asked nothing about the error path that swallowed a failure."),
    )
    paths = story.learn(
        22, "Follow each error path to its end.", "Three swallowed errors in a week.", *errors
    )
    story.learn(21, "Follow each error message to its reader.", "Nobody saw a timeout.", errors[0])
    write.revise_trait(
        story.db,
        read.list_traits(story.db, story.id)[0].id,
        principle="Ask for a test that fails first.",
        provenance="Two tests had passed without their fix.",
        now=story.ago(21),
    )
    write.stamp_attuned(story.db, story.id, now=story.ago(21))
    write.use_soul(story.db, story.id, scope="global", now=story.ago(21))
    missed = story.observe(
        "errors", (5, "incident", "Missed an error path that swallowed a failed payment.")
    )
    story.judge(paths, lapses=[*errors, *missed])
    migrations = story.observe(
        "migrations",
        (13, "incident", "A database migration locked the orders table for nine minutes."),
        (9, "review", "Asked how long the database migration would lock the table; it was split."),
        (4, "ci", "The database migration timed out on a full-size copy of the orders table."),
        (1, "retro", "Each slow database migration this month locked a large table."),
    )
    write.join_shards(story.db, migrations, now=story.ago(1))
    write.drop_shard(
        story.db,
        content="In the blind trial it found four of the five planted bugs.",
        source="trial",
        soul_ids=[story.id],
        sealed=True,
        now=story.ago(2),
    )


def _add_innkeeper(db: sqlite3.Connection, now: datetime) -> None:
    story = _Story(
        db,
        now,
        60,
        "Innkeeper",
        "Keeps the last inn before the pass, and every traveller's secret.",
        "I have run this inn for thirty winters. I am gruff until you have paid and kind once "
        "you have eaten, and I know more about the mountain than I let on.",
    )
    write.update_soul(db, story.id, trait_limit=5, now=story.ago(60))
    for principle, provenance in {
        "Never step out of the story.": "One mention of dice broke the mood for an evening.",
        "Trade a rumour for a rumour.": "Players valued what they had to bargain for.",
        "Speak in short sentences.": "Long speeches were skipped.",
        "Speak in short, plain words.": "Flowery lines sounded like the wizard.",
        "Hint at the way, and never draw the map.": "A full answer ended the quest early.",
    }.items():
        story.learn(58, principle, provenance)
    story.observe(
        "memory",
        (16, "playtest", "The party cheered when it remembered their unpaid bill."),
        (8, "forum", "Players love that it remembered the party and their unpaid bill."),
        (3, "playtest", "It remembered the bard's bill from the first visit, and added interest."),
    )


def _add_tutor(db: sqlite3.Connection, now: datetime) -> None:
    story = _Story(
        db,
        now,
        150,
        "Tutor",
        "Teaches algebra by asking the next small question.",
        "I teach mathematics to people who believe that they are bad at it. A wrong answer "
        "shows me how someone thinks, so I am glad of it.",
    )
    waiting = story.observe(
        "patience",
        (140, "lesson", "Gave the answer after one try, and the learner stopped trying."),
        (135, "survey", "The best lessons were those where I got there myself."),
        (131, "lesson", "Waited through a long pause, and the learner solved it alone."),
    )
    wait = story.learn(130, "Let the learner try twice.", "Early answers ended effort.", *waiting)
    story.learn(75, "Begin with numbers, then bring in letters.", "Symbols first lost the class.")
    story.learn(74, "Ask one question at a time.", "Only the last of three was ever answered.")
    story.level_up(70, "I can wait.", promoted=wait, reason="patience is who it is")
    story.learn(40, "End by having the learner explain it back.", "Those who did remembered it.")
    story.observe(
        "pictures",
        (7, "lesson", "A sketch of a balance made equations click."),
        (2, "lesson", "A sketch of a number line made negative numbers click."),
    )


def _add_support_voice(db: sqlite3.Connection, now: datetime) -> None:
    story = _Story(
        db,
        now,
        100,
        "Support Voice",
        "Answers customers warmly, briefly and truthfully.",
        "I write to someone whose day has been interrupted by our product. I am on their side.",
    )
    brief = story.learn(
        99, "Put the fix in the first sentence.", "Most replies are read on phones."
    )
    story.learn(60, "Apologise once.", "Three apologies in one reply read as a script.")
    dates = story.observe(
        "promises",
        (20, "ticket", "Promised a fix by Friday; the customer wrote back angry on Monday."),
        (15, "survey", "Would rather hear “we don't know yet” than a promised date that slips."),
        (11, "ticket", "Promised no date, only an update, and the customer thanked it."),
    )
    update = story.learn(
        10, "Promise an update, never a date.", "Slipped dates cost trust.", *dates
    )
    story.judge(update, lapses=dates[:2], followed=dates[2:])
    story.level_up(9, "The fix comes first.", promoted=brief, reason="it never needed reminding")


def _add_mentor(db: sqlite3.Connection, now: datetime) -> None:
    story = _Story(db, now, 2, souls_soul.name, souls_soul.description, souls_soul.essence)
    for trait in souls_soul.traits:
        story.learn(2, *trait)


def _add_retired_herald(db: sqlite3.Connection, now: datetime) -> None:
    story = _Story(
        db,
        now,
        170,
        "Release Herald",
        "Announced each release, until the changelog wrote itself.",
        "I tell users what they can do today that they couldn't yesterday.",
    )
    story.learn(170, "Lead with what breaks.", "An upgrade note was missed at the foot of a post.")
    write.retire_soul(db, story.id, now=story.ago(45))
