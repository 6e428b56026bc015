"""Words such as "tomorrow", which mean something else on each day that a claim is read."""

import re

_SPANS = """week|weekend|month|quarter|year|sprint|morning|afternoon|evening|night|spring|summer
    |autumn|fall|winter|(?:mon|tues|wednes|thurs|fri|satur|sun)day"""
_AMOUNT = r"(?:\d+|an?|one|two|three|four|five|six|ten|a\ few)\ (?:hour|day|week|month|year)s?"
# "The next day" and "every last Friday" count from something else than now.
_RELATIVE_TIME = rf"""(?xi) \b(?:
      today | tonight | tomorrow | yesterday
    | (?<!the\ )(?<!every\ )(?:next|last|this|this\ coming)\ (?:{_SPANS})(?!\ of\b)
    | {_AMOUNT}\ (?:ago|from\ now)
    | (?:due|launches|ships|starts|begins|leaves|arrives|will(?:\ \w+){{1,3}})\ in\ {_AMOUNT}
    | heute | gestern | vorgestern | übermorgen | (?<!jeden\ )(?<!am\ )(?-i:morgen)
    | (?:nächste|letzte|diese)[nrs]?\ (?:woche|monat|jahr)
    | demain | aujourd['’]hui | ayer | hoy | сегодня | завтра | вчера
    )\b"""
# 2027-01-04 or 4.1.2027
_DATE = r"\d{4}-\d\d-\d\d|\d\.\d\d?\.\d{4}"
_CODE_SPAN = r"`[^`]*`"


def find_relative_time(claim: str) -> str | None:
    """The claim's first such words, unless it also gives a date."""
    prose = re.sub(_CODE_SPAN, "", claim)
    match = re.search(_RELATIVE_TIME, prose)
    if not match or re.search(_DATE, prose):
        return None
    return match[0]
