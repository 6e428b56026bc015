"""Words such as "tomorrow", which mean something else on each day that a claim is read."""

import re

_SPANS = """week|weekend|month|quarter|year|sprint|morning|afternoon|evening|night|spring|summer
    |autumn|fall|winter|(?:mon|tues|wednes|thurs|fri|satur|sun)day"""
_AMOUNT = r"(?:\d+|an?|one|two|three|four|five|six|ten|a\ few)\ (?:hour|day|week|month|year)s?"
# "The next day" and "every last Friday" count from something else than now.
_RELATIVE = rf"""(?xi) \b(?:
      today | tonight | tomorrow | yesterday
    | (?<!the\ )(?<!every\ )(?:next|last|this|this\ coming)\ (?:{_SPANS})(?!\ of\b)
    | {_AMOUNT}\ (?:ago|from\ now)
    | (?:due|launches|ships|starts|begins|leaves|arrives|will(?:\ \w+){{1,3}})\ in\ {_AMOUNT}
    | heute | gestern | vorgestern | übermorgen | (?<!jeden\ )(?<!am\ )(?-i:morgen)
    | (?:nächste|letzte|diese)[nrs]?\ (?:woche|monat|jahr)
    | demain | aujourd['’]hui | ayer | hoy | сегодня | завтра | вчера
    )\b"""
_DATE = r"\d{4}-\d\d-\d\d|\d\.\d\d?\.\d{4}"


def find_relative_time(claim: str) -> str | None:
    """The words, unless the claim gives a date beside them."""
    prose = re.sub(r"`[^`]*`", "", claim)
    found = re.search(_RELATIVE, prose)
    return found[0] if found and not re.search(_DATE, prose) else None
