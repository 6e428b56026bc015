"""capture_rumor."""

from datetime import datetime
from sqlite3 import Connection

from ghostpaw_core.tools import Envelope, LongText, Title
from ghostpaw_questlog import write
from ghostpaw_questlog.tools._inputs import NewScope
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "capture_rumor",
    description="Write down something that may become work.",
    when_to_use="Use it when it's unclear what to do, or whether to.",
    when_not_to_use="For clear work, use shape_work.",
    side_effects="writes",
)


@tool.action()
def capture(
    db: Connection,
    now: datetime,
    *,
    title: Title,
    details: LongText | None = None,
    private: bool = False,
    scope: NewScope | None = None,
) -> Envelope:
    reply = RecordReply(db)
    rumor = write.capture_rumor(db, title, details=details, private=private, scope=scope, now=now)
    # The caller has just written the details, so they aren't sent back.
    reply.data["details"] = None
    return reply.to_envelope(rumor, "Captured")
