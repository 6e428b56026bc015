from ghostpaw_core import storage
from ghostpaw_core.tools import WriteReply
from tests.core.notebook import add_note


def test_a_write_is_a_no_op_unless_it_changed_a_record(db):
    reply = WriteReply(db)
    with storage.uncounted_changes(db):
        assert storage.write_unless_busy(db, lambda: add_note(db, "A cache's row"))
    assert reply.build_envelope("Added.", "No change.")["outcome"] == "no_op"
    assert reply.build_envelope("Added.", "No change.")["summary"] == "No change."
    add_note(db, "A record")
    assert reply.build_envelope("Added.", "No change.")["outcome"] == "success"
