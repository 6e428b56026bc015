"""After any sequence of operations, every past version renders as it did."""

import sqlite3
from contextlib import suppress

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from ghostpaw_souls import (
    ConflictError,
    Consolidation,
    ConstraintError,
    InvalidStateError,
    LevelUpPlan,
    NotFoundError,
    init_souls_tables,
    read,
    write,
)

TEXTS = st.integers(0, 12).map("Text {}.".format)
IDS = st.integers(1, 6)
FATES = st.lists(st.sampled_from(["merge", "promote", "carry"]), min_size=5, max_size=5)
refusable = suppress(ConflictError, ConstraintError, InvalidStateError, NotFoundError)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.db = sqlite3.connect(":memory:")
        self.db.execute("PRAGMA foreign_keys = ON")
        init_souls_tables(self.db)
        traits = [{"principle": f"Text {n}.", "provenance": "Given."} for n in range(3)]
        write.create_soul(self.db, name="Soul", essence="First.", traits=traits, trait_limit=4)
        self.prompts = {}
        # For each version, the versions that successive rollbacks must return to.
        self.undo_stacks = {}
        self.undo_stack = ()

    def teardown(self):
        self.db.close()

    def prompt(self, version=None):
        return read.render_soul(self.db, 1, version=version, include_provenance=True)

    @rule(principle=TEXTS)
    def add(self, principle):
        with refusable:
            write.add_trait(self.db, 1, principle=principle, provenance="Seen.")

    @rule(trait=IDS, principle=TEXTS, provenance=TEXTS)
    def revise(self, trait, principle, provenance):
        with refusable:
            write.revise_trait(self.db, trait, principle=principle, provenance=provenance)

    @rule(trait=IDS, switch=st.sampled_from([write.revert_trait, write.reactivate_trait]))
    def switch(self, trait, switch):
        with refusable:
            switch(self.db, trait)

    @rule(trait=IDS)
    def cite(self, trait):
        shard = write.drop_shard(self.db, content="Seen.", source="a", soul_ids=[1]).shard
        with refusable:
            write.cite_shard(self.db, shard.id, trait)

    @rule(shard=IDS)
    def erase(self, shard):
        with refusable:
            write.delete_shard(self.db, shard)

    @rule(text=TEXTS, field=st.sampled_from(["name", "essence"]), limit=st.integers(2, 5))
    def edit(self, text, field, limit):
        with refusable:
            write.update_soul(self.db, 1, trait_limit=limit, **{field: text})

    @rule(fates=FATES)
    def level_up(self, fates):
        placed = {"merge": [], "promote": [], "carry": []}
        for trait, fate in zip(read.list_traits(self.db, 1), fates, strict=False):
            placed[fate].append(trait.id)
        version = read.get_soul(self.db, 1).version
        merge, promote, carry = placed.values()
        merges = [Consolidation(merge, f"Merged {version}.", "Agreed.")] if merge[1:] else []
        plan = LevelUpPlan(f"After {version}.", merges, promote, carry if merges else carry + merge)
        write.level_up(self.db, 1, plan)
        self.undo_stack += (version,)

    @rule()
    def roll_back(self):
        if not self.undo_stack:
            with pytest.raises(InvalidStateError, match="no level-up"):
                write.revert_level_up(self.db, 1)
            return
        with suppress(ConstraintError, ConflictError):
            write.revert_level_up(self.db, 1)
            assert self.prompt() == self.prompts[self.undo_stack[-1]]
            self.undo_stack = self.undo_stack[:-1]

    @rule(data=st.data())
    def restore(self, data):
        version = data.draw(st.sampled_from(list(self.prompts)))
        with suppress(ConstraintError):
            write.restore_version(self.db, 1, version)
            assert self.prompt() == self.prompts[version]
            self.undo_stack = self.undo_stacks[version]

    @invariant()
    def every_version_renders_as_it_did(self):
        current = read.get_soul(self.db, 1).version
        self.prompts.setdefault(current, self.prompt())
        self.undo_stacks.setdefault(current, self.undo_stack)
        versions = [version.number for version in read.list_versions(self.db, 1)]
        assert {number: self.prompt(number) for number in versions} == self.prompts

    @invariant()
    def the_records_agree_with_the_prompt_and_the_limit(self):
        soul, traits = read.get_soul(self.db, 1), read.list_traits(self.db, 1)
        assert len({trait.principle for trait in traits}) == len(traits) <= soul.trait_limit
        lines = [line for line in self.prompt().splitlines() if line and line != "## Traits"]
        listed = [f"- {trait.principle} (Evidence: {trait.provenance})" for trait in traits]
        assert lines == [f"# {soul.name}", soul.essence, *listed]
        assert soul.level - 1 == len(read.get_level_history(self.db, 1)) == len(self.undo_stack)


TestHistory = History.TestCase
TestHistory.settings = settings(stateful_step_count=30)
