"""A rumor as the library returns it, and what came of it."""

from dataclasses import field
from datetime import datetime
from typing import Literal

from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared.checks import check_long_text, check_short_text
from ghostpaw_questlog._entities.shared.plain_fields import plain
from ghostpaw_questlog._entities.shared.privacy import PRIVATE
from ghostpaw_questlog.markers import MarkerId

RumorState = Literal["open", "settled", "dismissed"]


@record
class Rumor:
    """Something that may become work."""

    id: int
    title: str = field(metadata=plain(check_short_text, required=True))
    details: str | None = field(metadata=plain(check_long_text))
    state: RumorState
    marker_id: MarkerId | None
    scope: str | None
    created_at: datetime
    updated_at: datetime
    settled_at: datetime | None
    dismissed_at: datetime | None
    deleted_at: datetime | None
    private: bool = field(default=False, kw_only=True, metadata=PRIVATE)


@record
class RumorOutputs:
    """What came of a rumor."""

    questline: Questline | None
    quests: tuple[Quest, ...]


@record
class RumorDetail(Rumor):
    """A rumor with what came of it."""

    outputs: RumorOutputs


@record
class Settlement(RumorOutputs):
    """A rumor that was just settled, and what came of it."""

    rumor: Rumor
