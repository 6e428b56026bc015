"""How each product is told to write, change and list a text: a tool's name, and its input."""

from importlib import import_module

from ghostpaw_core.caller import Caller

# Every text has this word, so that one search finds them all.
COMMON_WORD = "memo"
SOUL = "Keeper"


class Product:
    name: str
    record_type: str
    # What a team's place needs besides its project.
    place_options = {}  # noqa: RUF012
    # Whether a record's texts can be changed at all.
    can_reword = True

    @property
    def library(self):
        return import_module(f"ghostpaw_{self.name}")

    def call(self, db, tool, **fields):
        find_tool = getattr(self.library.tools, f"get_{self.name}_tool_by_name")
        reply = find_tool(tool).handler(db, fields)
        assert reply["ok"], reply
        return reply

    def brief(self, db):
        """What `brief` and the start hook print."""
        product = import_module(f"ghostpaw_{self.name}._product").PRODUCT
        return product.brief(db, 10_000, Caller.COMMAND)

    def prepare(self, db):
        pass


class Codex(Product):
    name = "codex"
    record_type = "belief"

    def write(self, db, text, **options):
        self.call(db, "remember_belief", claim=text, source="explicit", category="fact", **options)

    def reword(self, db, record_id, text):
        self.call(db, "revise_belief", action="correct", beliefId=record_id, claim=text)

    def annotate(self, db, record_id, text):
        """Add the text to the belief's provenance and to its cues."""
        belief = self.library.read.get_belief_detail(db, record_id)
        fields = {"claim": belief.claim, "source": "explicit", "private": belief.private}
        self.call(db, "remember_belief", **fields, provenance=text, cues=[text])

    def move(self, db, record_id, scope):
        self.call(db, "revise_belief", action="move", beliefId=record_id, scope=scope)

    def set_sharing(self, db, record_id, action):
        self.call(db, "revise_belief", action=action, beliefId=record_id)

    def erase(self, db, record_id):
        self.call(db, "retire_belief", beliefId=record_id)

    def list(self, db):
        return self.call(db, "review_codex", view="beliefs", limit=100)

    def search(self, db):
        return self.call(db, "search_codex", query=COMMON_WORD, limit=50)


class Questlog(Product):
    name = "questlog"
    record_type = "quest"

    def write(self, db, text, **options):
        self.call(db, "shape_work", action="create_quest", quest={"title": text}, **options)

    def reword(self, db, record_id, text):
        self.call(db, "plan_quest", action="update", questId=record_id, title=text)

    def annotate(self, db, record_id, text):
        """Put the text in a field, a tag and a note."""
        target = {"kind": "quest", "id": record_id}
        self.call(db, "plan_quest", action="revise_objective", questId=record_id, objective=text)
        self.call(db, "tag_work", action="add", target=target, tagNames=[text])
        self.library.write.add_quest_note(db, record_id, text)

    def move(self, db, record_id, scope):
        target = {"kind": "quest", "id": record_id}
        self.call(db, "organize_work", action="move_to_project", target=target, toScope=scope)

    def set_sharing(self, db, record_id, action):
        self.call(db, "organize_work", action=action, target={"kind": "quest", "id": record_id})

    def erase(self, db, record_id):
        self.call(db, "retire_work", action="erase", target={"kind": "quest", "id": record_id})

    def list(self, db):
        return self.call(db, "review_questlog", view="quests.open", limit=100)

    def search(self, db):
        return self.call(db, "search_questlog", query=COMMON_WORD, limit=50)


class Souls(Product):
    name = "souls"
    record_type = "shard"
    place_options = {"souls": [SOUL]}  # noqa: RUF012
    can_reword = False

    def prepare(self, db):
        self.call(db, "manage_soul", action="create", name=SOUL, essence="I keep things.")

    def write(self, db, text, **options):
        fields = {"content": text, "source": "review", "soulIds": [SOUL], **options}
        self.call(db, "observe_soul", action="drop", **fields)

    def move(self, db, record_id, scope):
        self.call(db, "observe_soul", action="move", shardIds=[record_id], scope=scope)

    def set_sharing(self, db, record_id, action):
        self.call(db, "observe_soul", action=action, shardIds=[record_id])

    def erase(self, db, record_id):
        self.call(db, "observe_soul", action="delete", shardIds=[record_id])

    def list(self, db):
        return self.library.read.list_shards(db, limit=100)

    def search(self, db):
        return self.call(db, "search_souls", query=COMMON_WORD, limit=50)


PRODUCTS = {product.name: product for product in (Codex(), Questlog(), Souls())}
