"""Tool inputs made from a tool's own schema: plausible ones, and ones broken in one place."""

from datetime import timedelta

from ghostpaw_core.tools.schema import object_schema

TEXTS = [
    "Deploys go out on Tuesdays",
    "Deploys do not go out on Tuesdays",
    "review",
    "tests",
    "C++ and C#, auth.py, sign-in, #123",
    '"a NOT (b OR) *:^ NEAR/2',
    "'); DROP TABLE t; -- %_\\",
    "<b>{{ 7 * 7 }}</b> {0} %s",
    "# Heading\n- item\r\n\x1b[31m\u2028",
    "我每天早上喝咖啡",
    "أشرب القهوة İstanbul ß 🐾",
    "?!",
    "null",
    "12",
    "word " * 99,
]
RULES = [
    "FREQ=DAILY",
    "FREQ=HOURLY;INTERVAL=5;COUNT=3",
    "FREQ=WEEKLY;BYDAY=MO,FR",
    "FREQ=MONTHLY;BYMONTHDAY=-1",
    "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29",
    "FREQ=DAILY;UNTIL=20270110",
    "FREQ=YEARLY;INTERVAL=9000",
    "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
]
BY_NAME = {
    "rrule": RULES,
    "timezone": ["UTC", "Europe/Berlin", "Pacific/Kiritimati", "America/Sao_Paulo", "../x"],
    "cursor": ["0", "1", "999999"],
    "scope": ["global", "all", "website"],
    "soulId": [1, 2, "1", "3"],
    "soulIds": [1, 2, "3"],
    "blockedBy": [1, 2, "3", "a"],
    "key": ["a", "b"],
}
EDGE_TIMES = ["1900-01-01T00:00:00+14:00", "8999-12-31", "2027-03-28T02:30", 1_800_000_000_000]
JUNK = [
    *(None, True, False, 0, -1, 0.5, 2**53 - 1, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "[", "[1]", "{}", "true", "1e999", "x" * 501, "x " * 2001),
    *("2027-02-30", "0001-01-01", "9999-12-31T23:59:59", "1800000000", "[" * 5000),
    *([], [None], [[]], [1, 1], ["\ud800"], [{}], list(range(1, 1002)), {}, {"\ud800": 1}),
]


def plausible(random, tool, action, now):
    given = _value(random, object_schema(tool.fields(action)), "", now)
    if random.random() < 0.2:
        now = _time(random, now)
    return given | ({tool.selector: action} if tool.selector else {}) | {"now": _spelled(now)}


def broken(random, value):
    """`value` with one part, at any depth, replaced, dropped or added."""
    if not value or not isinstance(value, dict | list) or random.random() < 0.05:
        return random.choice(JUNK)
    if isinstance(value, list):
        return [broken(random, value[0]), *value[1:]]
    key, roll = random.choice(list(value)), random.random()
    if roll < 0.1:
        return {name: item for name, item in value.items() if name != key}
    if roll < 0.15:
        return value | {random.choice([key.upper(), "", "\ud800"]): value[key]}
    return value | {key: broken(random, value[key])}


def _value(random, schema, name, now):
    if "enum" in schema:
        return random.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {
                key: _value(random, field, key, now)
                for key, field in schema["properties"].items()
                if key in schema.get("required", ()) or random.random() < _chance(key)
            }
        case "array":
            count = random.choice([0, 1, 1, 2, 2, 3])
            return [_value(random, schema["items"], name, now) for _ in range(count)]
        case "boolean":
            return random.random() < 0.6
        case "integer" | "number":
            return _number(random, schema)
    if name.endswith(("At", "Until")) or name in ("asOf", "from", "to"):
        return _spelled(_time(random, now))
    return random.choice(BY_NAME.get(name, TEXTS))


def _chance(key):
    """These are optional in the schema only because there is a second way to give them."""
    return 0.85 if key in ("questId", "beliefId", "claim", "source", "soulIds") else 0.25


def _number(random, schema):
    low, high = schema.get("minimum", 1), schema.get("maximum", 2**53 - 1)
    if random.random() < 0.1:
        return random.choice([low, high, 10**9 if high > 10**9 else low])
    if schema["type"] == "number":
        return random.random()
    return random.randint(low, min(high, random.choice([4, 30])))


def _time(random, now):
    if random.random() < 0.15:
        return random.choice(EDGE_TIMES)
    moment = now + timedelta(hours=random.randint(-900, 900))
    return random.choice([moment, moment.date()])


def _spelled(when):
    return when if isinstance(when, str | int) else when.isoformat()
