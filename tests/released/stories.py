"""What the people in `record.py` do, to make the kinds of record that the demos lack.

In each story, `begin` works on one copy, `clash` on two that haven't synced since, and
`add_elsewhere` on a third. `continue_old_file` changes records that 0.1.0 wrote.
"""

LOS_ANGELES = "America/Los_Angeles"
SUBAGENT = """\
---
name: auditor
description: Use to audit a change before it is merged.
tools: Read, Grep
model: haiku
---
You audit changes, and never edit a file.
"""


class CodexStory:
    TAX = "The cart adds 19 percent tax"
    REFUNDS = "Refunds take five days"
    PASSWORD = "The door code is in the blue folder"

    def remember(self, copy, claim, **details):
        copy.call("remember_belief", claim=claim, **{"source": "explicit", "scope": "."} | details)
        return copy.find_id("belief", claim=claim)

    def begin(self, copy):
        tax = self.remember(copy, self.TAX, cues=["changing prices"], files=["cart.py"])
        copy.call("revise_belief", action="pin", beliefId=tax)
        self.remember(copy, self.REFUNDS, provenance="The handbook")
        self.remember(copy, self.PASSWORD)
        one = self.remember(copy, "Größere Pakete gehen per Spedition", scope="work")
        other = self.remember(copy, "Everything ships by post", scope="work", source="inferred")
        copy.call("revise_belief", action="dispute", beliefIds=[one, other])
        copy.call("revise_belief", action="defer", beliefId=other, deferredUntil="2027-04-01")
        doubted = self.remember(copy, "The shop closes on Mondays", source="observed")
        copy.call("revise_belief", action="forget", beliefId=doubted)
        copy.call("revise_belief", action="restore", beliefId=doubted)
        copy.call("revise_belief", action="move", beliefId=doubted, scope="global")
        copy.call("retire_belief", beliefId=self.remember(copy, "A slip of the tongue"))

    def clash(self, ours, theirs):
        for copy, days in ((ours, "three"), (theirs, "ten")):
            tax = copy.find_id("belief", claim=self.TAX)
            provenance = f"Checked by {copy.author}"
            copy.call("revise_belief", action="confirm", beliefId=tax, provenance=provenance)
            refunds = copy.find_id("belief", claim=self.REFUNDS)
            claim = f"Refunds take {days} days"
            copy.call("revise_belief", action="correct", beliefId=refunds, claim=claim)
            self.remember(copy, "Invoices are numbered by year")
        theirs.call("retire_belief", beliefId=theirs.find_id("belief", claim=self.PASSWORD))

    def add_elsewhere(self, copy):
        self.remember(copy, "The desktop has the big monitor", scope="global")

    def continue_old_file(self, copy):
        copy.call("revise_belief", action="confirm", beliefId=5, provenance="Still so")
        copy.call("revise_belief", action="pin", beliefId=5)
        copy.call("revise_belief", action="correct", beliefId=37, claim="Use ruff, not black")
        copy.call("retire_belief", beliefId=36)


class QuestlogStory:
    CACHE = "Move the cache"
    CHECKOUT = "Rewrite the checkout"

    def add_quest(self, copy, title, zone="Europe/Berlin", **details):
        quest = {"title": title, **details}
        copy.call("shape_work", zone, action="create_quest", scope=".", quest=quest)
        return copy.find_id("quest", title=title)

    def begin(self, copy):
        copy.call("capture_rumor", title="Größere Kartons prüfen", scope="work")
        rumor = {"kind": "rumor", "id": copy.find_id("rumor", title="Größere Kartons prüfen")}
        copy.call("retire_work", action="hide", target=rumor)
        self.add_quest(copy, self.CACHE, tags=["ops"])
        self.add_quest(copy, self.CHECKOUT)
        self.plan_days(copy)
        self.take_over_a_claim(copy)
        self.repeat(copy)

    def plan_days(self, copy):
        for city, zone in (("Berlin", "Europe/Berlin"), ("Los Angeles", LOS_ANGELES)):
            days = {"notBeforeAt": "2027-03-20", "dueAt": "2027-04-02"}
            self.add_quest(copy, f"File taxes in {city}", zone, reminders=[86_400], **days)
            days = {"scheduledStartAt": "2027-05-04", "scheduledEndAt": "2027-05-06"}
            self.add_quest(copy, f"Fair in {city}", zone, **days)
            line = {"title": f"Open in {city}", "startsAt": "2027-03-01", "dueAt": "2027-07-01"}
            copy.call("shape_work", zone, action="create_questline", scope=".", questline=line)
        call = self.add_quest(copy, "Call the bank", scheduledStartAt="2027-03-18T09:30")
        reminders = {"reminders": [900], "remindersAt": ["2027-03-17T18:00"]}
        copy.call("plan_quest", action="set_time", questId=call, **reminders)

    def take_over_a_claim(self, copy):
        quest = self.add_quest(copy, "Count the stock", estimateSeconds=7200)
        claude = {"questId": quest, "assignee": "claude"}
        copy.call("run_quest", action="start", **claude)
        copy.call("run_quest", action="note", note="Half way", **claude)
        copy.call("run_quest", action="log_effort", effortSeconds=1200, **claude)
        copy.call("run_quest", action="log_effort", effortSeconds=300, **claude)
        copy.call("run_quest", action="start", questId=quest, assignee="bo", takeOverAfterSeconds=1)

    def repeat(self, copy):
        repeatable = {
            "title": "Sweep the floor",
            "rrule": "FREQ=DAILY",
            "anchorAt": "2027-03-12T08:00",
            "reminders": [600],
            "tags": ["home"],
            "rewards": [{"kind": "xp", "name": "Tidy"}],
        }
        copy.call("manage_repeatable", action="create", scope=".", repeatableQuest=repeatable)
        sweep = copy.find_id("repeatable_quest", title="Sweep the floor")
        copy.call("manage_repeatable", action="spawn_due", scope=".")
        skip = {"repeatableQuestId": sweep, "occurrenceAt": "2027-03-19T08:00"}
        copy.call("manage_repeatable", action="skip", **skip)
        rent = {"title": "Pay the lease", "rrule": "FREQ=MONTHLY", "anchorAt": "2027-04-01"}
        copy.call("manage_repeatable", LOS_ANGELES, action="create", repeatableQuest=rent)

    def clash(self, ours, theirs):
        for copy, title in ((ours, "Move the cache to Redis"), (theirs, "Drop the cache")):
            cache = copy.find_id("quest", title=self.CACHE)
            copy.call("plan_quest", action="update", questId=cache, title=title)
            claim = {"questId": copy.find_id("quest", title=self.CHECKOUT), "assignee": copy.author}
            copy.call("run_quest", action="start", **claim)
            copy.call("run_quest", action="log_effort", effortSeconds=600, **claim)
            copy.call("run_quest", action="note", note=f"Begun on the {copy.machine}", **claim)
        target = {"kind": "quest", "id": cache}
        theirs.call("tag_work", action="replace", target=target, tagNames=["speed"])
        self.add_quest(theirs, "Order boxes")

    def add_elsewhere(self, copy):
        copy.call("capture_rumor", title="A second monitor?", scope="global")

    def continue_old_file(self, copy):
        worked_on = copy.db.execute("SELECT id FROM questlog_quests WHERE effort_seconds > 0")
        for quest in [row[0] for row in worked_on]:
            copy.call("run_quest", action="log_effort", questId=quest, effortSeconds=450)
        fair = copy.find_id("quest", title="Fair")
        copy.call("plan_quest", LOS_ANGELES, action="set_time", questId=fair, dueAt="2028-01-07")
        copy.call("plan_quest", action="update", questId=fair, title="Winter fair")
        copy.call("run_quest", action="claim_next", assignee="claude")


class SoulsStory:
    PRICES = "Name the price before the features."
    GOSSIP = "A customer's address was read aloud."

    def observe(self, copy, content, **details):
        copy.call("observe_soul", content=content, source="user", soulIds=["Shopkeeper"], **details)
        return copy.find_id("shard", content=content)

    def begin(self, copy):
        traits = [{"principle": self.PRICES, "provenance": "Customers asked twice."}]
        essence = "You keep a small shop."
        copy.call("manage_soul", action="create", name="Shopkeeper", essence=essence, traits=traits)
        copy.call("manage_soul", action="use", soulId="Shopkeeper", scope=".")
        copy.import_text("auditor.md", SUBAGENT)
        trait = copy.find_id("trait", principle=self.PRICES)
        self.observe(copy, "Listed features, and no price.", traitId=trait, stance="contradicts")
        self.observe(copy, "Die Größe blieb ungenannt.", sealed=True, tags=["sizes"])
        self.observe(copy, self.GOSSIP)
        for content in ("The price came first, and sold it.", "Cited by mistake."):
            shard = self.observe(copy, content, traitId=trait, stance="supports")
            copy.call("refine_soul", action="cite_shard", traitId=trait, shardId=shard, force=True)
        copy.call("refine_soul", action="uncite_shard", traitId=trait, shardId=shard, force=True)
        copy.call("observe_soul", action="delete", shardIds=[self.observe(copy, "A slip.")])

    def clash(self, ours, theirs):
        for copy, kind, limit in ((ours, "book", 7), (theirs, "tea", 8)):
            copy.call("manage_soul", action="update", soulId="Shopkeeper", traitLimit=limit)
            change = {"soulId": "Shopkeeper", "force": True, "reason": "The owner asked."}
            copy.call("manage_soul", action="update", essence=f"You keep a {kind} shop.", **change)
            trait = {"principle": f"Know each {kind} in stock.", "provenance": "One was missing."}
            copy.call("refine_soul", action="add_trait", **trait, **change)
            self.observe(copy, f"Recommended the wrong {kind}.")
        gossip = theirs.find_id("shard", content=self.GOSSIP)
        theirs.call("observe_soul", action="delete", shardIds=[gossip])

    def add_elsewhere(self, copy):
        copy.call("observe_soul", content="Asked before it told.", source="user", soulIds=["Tutor"])

    def continue_old_file(self, copy):
        change = {"force": True, "reason": "The owner asked."}
        copy.call("refine_soul", action="revise_trait", traitId=1, principle="Read it.", **change)
        copy.call("manage_soul", action="update", soulId="Tutor", name="Teacher", **change)
        copy.call("level_up_soul", action="restore_version", soulId=2, version=1, **change)
        lapse = {"content": "Skimmed a diff.", "traitId": 1, "stance": "contradicts"}
        copy.call("observe_soul", source="user", soulIds=[1], **lapse)
        copy.call("observe_soul", action="delete", shardIds=[1])


STORIES = {"codex": CodexStory(), "questlog": QuestlogStory(), "souls": SoulsStory()}
