"""The four kinds of record, for code that takes any of them."""

from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.rumors.rumor import Rumor

AnyRecord = Quest | Questline | RepeatableQuest | Rumor
