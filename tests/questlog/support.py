from datetime import datetime
from zoneinfo import ZoneInfo

BERLIN = ZoneInfo("Europe/Berlin")


def berlin(spelled):
    return datetime.fromisoformat(spelled).replace(tzinfo=BERLIN)


# A Monday, 13 days before the clocks go forward.
NOW = berlin("2027-03-15T12:00")


def ids(rows):
    return [row["id"] if isinstance(row, dict) else row.id for row in rows]


def codes(envelope):
    return [warning["code"] for warning in envelope.get("warnings", ())]
