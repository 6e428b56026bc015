"""The front matter of Backlog.md's files, and its settings."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import yaml

from ghostpaw_core import clock
from ghostpaw_core.transfer import Source
from ghostpaw_core.transfer.front_matter import FrontMatterField, parse_front_matter

# Backlog.md reads `31-12-24`, `31/12/24` and `31.12.24` with the day first.
_OLD_DATE = re.compile(r"(\d\d)([-/.])(\d\d)\2(\d\d)")
_NO_VALUE = ("", "null", "~")


class Fields:
    """Every value is a text or a list of texts. A missing one is empty."""

    def __init__(self, source: Source, front_matter: str | None = None) -> None:
        self._source = source
        self._fields: dict[str, FrontMatterField] = {}
        for field in parse_front_matter(front_matter or source.text):
            if field.key in self._fields:
                raise source.error(field.line, f"The front matter has {field.key:.60} twice.")
            self._fields[field.key] = field

    def filled_names(self) -> list[str]:
        return [name for name, field in self._fields.items() if field.text not in ("", "[]")]

    def line(self, name: str) -> int:
        if name not in self._fields:
            return 1
        return self._fields[name].line

    def text(self, name: str) -> str:
        return ", ".join(self.texts(name))

    def required_text(self, name: str) -> str:
        text = self.text(name)
        if not text:
            raise self._source.error(self.line(name), f"The front matter has no {name}.")
        return text

    def texts(self, name: str) -> list[str]:
        if name not in self._fields:
            return []
        texts = [text.strip() for text in _parse_value(self._fields[name])]
        return [text for text in texts if text not in _NO_VALUE]

    def names(self, name: str) -> list[str]:
        """A list, which may also be typed as one text with commas."""
        texts = self.texts(name)
        if len(texts) != 1:
            return texts
        return [part.strip() for part in texts[0].split(",") if part.strip()]

    def day_or_time(self, name: str) -> date | None:
        """A time without a zone is in UTC. None if the value is missing or no date."""
        text = self.text(name)
        if match := _OLD_DATE.fullmatch(text):
            text = f"20{match[4]}-{match[3]}-{match[1]}"
        with suppress(ValueError):
            return date.fromisoformat(text)
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC)
        return None

    def time(self, name: str) -> int | None:
        """In milliseconds. A day starts in UTC, so that every copy derives the same uid."""
        when = self.day_or_time(name)
        if when is None:
            return None
        if not isinstance(when, datetime):
            when = datetime(when.year, when.month, when.day, tzinfo=UTC)
        return clock.to_ms(when, name)


def _parse_value(field: FrontMatterField) -> list[str]:
    with suppress(yaml.YAMLError, RecursionError, ValueError):
        # This loader makes only texts, lists and mappings, so the id `1.10` stays as it is.
        value = yaml.load(f"value: {field.value}", yaml.BaseLoader)["value"]
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) for item in items):
            return items
    # It isn't YAML, as `[@ann, @bob]` and a title with a colon aren't.
    text = field.text
    if text.startswith("[") and text.endswith("]"):
        return [item.strip(" '\"") for item in text[1:-1].split(",")]
    if text.startswith("- "):
        return [item.strip(" '\"") for item in re.split(r"(?:^| )- ", text)]
    return [text]
