"""The example for `ui --demo`: half a year in the life of a few souls, and a small ether."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from ghostpaw_core import storage
from ghostpaw_souls import ether, read, write
from ghostpaw_souls._changes.gate.evidence_check import ProposedChange, check_evidence, enforce_gate
from ghostpaw_souls._entities.levels.plans import Consolidation, LevelUpPlan
from ghostpaw_souls.soul import souls_soul

# How many days ago, through which source, and what was seen.
_Seen = tuple[float, str, str]


class _Life:
    """One soul's story. Each step says how many days ago it happened."""

    def __init__(
        self, db: sqlite3.Connection, now: datetime, days: int, name: str, about: str, essence: str
    ) -> None:
        self.db, self._now = db, now
        self.id = write.create_soul(
            db, name=name, description=about, essence=essence, now=self.ago(days)
        ).id

    def ago(self, days: float) -> datetime:
        return self._now - timedelta(days=days)

    def observe(self, tag: str, *seen: _Seen, against: int | None = None) -> list[int]:
        return [
            write.drop_shard(
                self.db,
                content=content,
                source=source,
                soul_ids=[self.id],
                tags=[tag],
                stance="contradicts" if against else None,
                trait_id=against,
                now=self.ago(days),
            ).shard.id
            for days, source, content in seen
        ]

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
        placed = {promoted, *(each for merge in merges for each in merge.source_trait_ids)}
        carried = [t.id for t in read.list_traits(self.db, self.id) if t.id not in placed]
        essence = f"{read.get_soul(self.db, self.id).essence} {addition}"
        plan = LevelUpPlan(essence, merges, [promoted], carried)
        write.level_up(self.db, self.id, plan, reason=reason, now=self.ago(days))


def fill_demo(db: sqlite3.Connection, now: datetime) -> None:
    reviewer = _young_reviewer(db, now)
    _seasoned_reviewer(reviewer)
    _reviewer_lately(reviewer)
    _innkeeper(db, now)
    _tutor(db, now)
    _support_voice(db, now)
    _mentor(db, now)
    _herald(db, now)
    # A database in memory has no folder, and would get the user's own ether.
    with closing(
        ether.connect(ether.path_beside(db) if storage.file_of(db) else ":memory:")
    ) as own:
        ether.register(own, "examples", Path(__file__).with_name("demo_ether.csv"))
        ether.refresh_source(own, "examples", now=now)
        duck = ether.manifest(db, ether.search(own, "rubber duck")[0], now=reviewer.ago(5))
    write.drop_shard(
        db,
        content="Its patient, friendly tone made a newcomer feel welcome.",
        source="author",
        soul_ids=[reviewer.id, duck.id],
        now=reviewer.ago(0.2),
    )


def _young_reviewer(db: sqlite3.Connection, now: datetime) -> _Life:
    life = _Life(
        db,
        now,
        190,
        "Reviewer",
        "Reads pull requests so that their authors leave knowing what to do.",
        "I review code as a colleague who will have to maintain it. I would rather ask one good "
        "question than leave twenty remarks.",
    )
    life.learn(190, "Leave formatting to the linter.", "A founding rule: people tire of nits.")
    purpose = life.observe(
        "purpose",
        (184, "review", "Critiqued the design of a hotfix that its description called temporary."),
        (181, "author", "It asked why the change was needed; the description had said why."),
        (178, "retro", "Three of four reviews missed the point that the description made."),
    )
    first = life.learn(
        177, "Read the description before the diff.", "3 of 4 reviews missed the point.", *purpose
    )
    tests = life.observe(
        "tests",
        (170, "incident", "A bug fix that it approved had no test, and the bug came back."),
        (166, "ci", "Coverage of the billing module fell after two approved changes."),
        (163, "retro", "The changes where it asked for a test were the ones that held."),
    )
    fixes = life.learn(162, "Ask for a test with each bug fix.", "A bug came back.", tests[0])
    paths = life.learn(160, "Ask for a test of each new branch.", "Coverage fell.", *tests[1:])
    merge = Consolidation(
        [fixes, paths],
        "Ask for a test.",
        "Untested fixes came back, and the tested ones held.",
    )
    life.level_up(
        150,
        "I learn what a change is for before I judge how it is made.",
        merge,
        promoted=first,
        reason="two traits about tests were one",
    )
    return life


def _seasoned_reviewer(life: _Life) -> None:
    tone = life.observe(
        "tone",
        (142, "author", "Being told why made the remark easy to accept."),
        (139, "retro", "Remarks that gave a reason were acted on; bare orders were argued over."),
        (136, "review", "Wrote only “don't do this”, and the thread ran to fourteen replies."),
    )
    why = life.learn(135, "Give the reason with each remark.", "Bare orders were disputed.", *tone)
    labels = life.observe(
        "priority",
        (131, "author", "Couldn't tell which of the eleven comments had to be fixed."),
        (127, "review", "Marked two comments as blocking, and both were fixed within the hour."),
    )
    life.learn(
        80, "Say which comments block the merge.", "Authors couldn't tell must from might.", *labels
    )
    life.level_up(
        70,
        "I give the reason with every remark, because a reason can be argued with and an order "
        "can only be resented.",
        promoted=why,
        reason="giving reasons had become second nature",
    )
    with enforce_gate(
        life.db, check_evidence(life.db, life.id, ProposedChange(), life.ago(55)), force=True
    ):
        hasty = life.learn(55, "Reject any change over 200 lines.", "Asked for after a bad week.")
    write.revert_trait(life.db, hasty, reason="it blocked a plain rename", now=life.ago(51))
    small = life.learn(44, "Approve small changes quickly.", "One-line fixes waited for two days.")
    life.level_up(36, "Above all, I am fast.", promoted=small, reason="an experiment in speed")
    write.revert_level_up(life.db, life.id, reason="reviews became shallow", now=life.ago(31))
    life.observe(
        "risk",
        (12, "incident", "Quickly approved a small config change that took down the login page."),
        (6, "retro", "A small change to the cache was approved quickly, within the hour."),
    )


def _reviewer_lately(life: _Life) -> None:
    errors = life.observe(
        "errors",
        (29, "incident", "An error path swallowed the timeout, and the job hung all night."),
        (26, "review", "Followed the error path of a retry loop and found a swallowed exception."),
        (24, "author", "Its question about the error path exposed a swallowed failure."),
    )
    paths = life.learn(
        22, "Follow each error path to its end.", "Three swallowed errors in a week.", *errors
    )
    life.learn(21, "Follow each error message to its reader.", "Nobody saw a timeout.", errors[0])
    write.revise_trait(
        life.db,
        read.list_traits(life.db, life.id)[0].id,
        principle="Ask for a test that fails first.",
        provenance="Two tests had passed without their fix.",
        now=life.ago(21),
    )
    write.stamp_attuned(life.db, life.id, now=life.ago(21))
    write.use_soul(life.db, life.id, scope="global", now=life.ago(21))
    life.observe(
        "errors",
        (5, "incident", "Missed an error path that swallowed a failed payment."),
        against=paths,
    )
    life.observe(
        "migrations",
        (13, "incident", "A database migration locked the orders table for nine minutes."),
        (9, "review", "Asked how long the database migration would lock the table; it was split."),
        (4, "ci", "The database migration timed out on a full-size copy of the orders table."),
        (1, "retro", "Each slow database migration this month locked a large table."),
    )
    write.drop_shard(
        life.db,
        content="In the blind trial it found four of the five planted bugs.",
        source="trial",
        soul_ids=[life.id],
        sealed=True,
        now=life.ago(2),
    )


def _innkeeper(db: sqlite3.Connection, now: datetime) -> None:
    life = _Life(
        db,
        now,
        60,
        "Innkeeper",
        "Keeps the last inn before the pass, and every traveller's secret.",
        "I have run this inn for thirty winters. I am gruff until you have paid and kind once "
        "you have eaten, and I know more about the mountain than I let on.",
    )
    write.update_soul(db, life.id, trait_limit=5, now=life.ago(60))
    for principle, provenance in {
        "Never step out of the story.": "One mention of dice broke the mood for an evening.",
        "Trade a rumour for a rumour.": "Players valued what they had to bargain for.",
        "Speak in short sentences.": "Long speeches were skipped.",
        "Speak in short, plain words.": "Flowery lines sounded like the wizard.",
        "Hint at the way, and never draw the map.": "A full answer ended the quest early.",
    }.items():
        life.learn(58, principle, provenance)
    life.observe(
        "memory",
        (16, "playtest", "The party cheered when it remembered their unpaid bill."),
        (8, "forum", "Players love that it remembered the party and their unpaid bill."),
        (3, "playtest", "It remembered the bard's bill from the first visit, and added interest."),
    )


def _tutor(db: sqlite3.Connection, now: datetime) -> None:
    life = _Life(
        db,
        now,
        150,
        "Tutor",
        "Teaches algebra by asking the next small question.",
        "I teach mathematics to people who believe that they are bad at it. A wrong answer "
        "shows me how someone thinks, so I am glad of it.",
    )
    waiting = life.observe(
        "patience",
        (140, "lesson", "Gave the answer after one try, and the learner stopped trying."),
        (135, "survey", "The best lessons were those where I got there myself."),
        (131, "lesson", "Waited through a long pause, and the learner solved it alone."),
    )
    wait = life.learn(130, "Let the learner try twice.", "Early answers ended effort.", *waiting)
    life.learn(75, "Begin with numbers, then bring in letters.", "Symbols first lost the class.")
    life.learn(74, "Ask one question at a time.", "Only the last of three was ever answered.")
    life.level_up(70, "I can wait.", promoted=wait, reason="patience is who it is")
    life.learn(40, "End by having the learner explain it back.", "Those who did remembered it.")
    life.observe(
        "pictures",
        (7, "lesson", "A sketch of a balance made equations click."),
        (2, "lesson", "A sketch of a number line made negative numbers click."),
    )


def _support_voice(db: sqlite3.Connection, now: datetime) -> None:
    life = _Life(
        db,
        now,
        100,
        "Support Voice",
        "Answers customers warmly, briefly and truthfully.",
        "I write to someone whose day has been interrupted by our product. I am on their side.",
    )
    brief = life.learn(99, "Put the fix in the first sentence.", "Most replies are read on phones.")
    life.learn(60, "Apologise once.", "Three apologies in one reply read as a script.")
    dates = life.observe(
        "promises",
        (20, "ticket", "Promised a fix by Friday; the customer wrote back angry on Monday."),
        (15, "survey", "Would rather hear “we don't know yet” than a promised date that slips."),
        (11, "ticket", "Promised no date, only an update, and the customer thanked it."),
    )
    life.learn(10, "Promise an update, never a date.", "Slipped dates cost trust.", *dates)
    life.level_up(9, "The fix comes first.", promoted=brief, reason="it never needed reminding")


def _mentor(db: sqlite3.Connection, now: datetime) -> None:
    life = _Life(db, now, 2, souls_soul.name, souls_soul.description, souls_soul.essence)
    for trait in souls_soul.traits:
        life.learn(2, *trait)


def _herald(db: sqlite3.Connection, now: datetime) -> None:
    life = _Life(
        db,
        now,
        170,
        "Release Herald",
        "Announced each release, until the changelog wrote itself.",
        "I tell users what they can do today that they couldn't yesterday.",
    )
    life.learn(170, "Lead with what breaks.", "An upgrade note was missed at the foot of a post.")
    write.retire_soul(db, life.id, now=life.ago(45))
