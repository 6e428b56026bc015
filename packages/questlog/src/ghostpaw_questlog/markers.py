"""The marks beside a record that say at a glance what it asks of you."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

MarkerId = Literal[
    "attention.available",
    "attention.available.repeatable",
    "attention.available.future",
    "progress.incomplete",
    "progress.complete",
]

DONE_SYMBOL = "✓"
_ANSI_COLORS = {"yellow": "1;33", "blue": "1;34", "grey": "90"}


@dataclass(frozen=True, slots=True)
class Marker:
    """How one marker id is shown."""

    id: MarkerId
    symbol: str
    color: Literal["yellow", "blue", "grey"]
    label: str

    @property
    def css_class(self) -> str:
        """The class that a page styles, such as `questlog-marker-progress-complete`."""
        return "questlog-marker-" + self.id.replace(".", "-")


MARKERS: Mapping[str, Marker] = MappingProxyType(
    {
        marker.id: marker
        for marker in (
            Marker("attention.available", "!", "yellow", "Available"),
            Marker("attention.available.repeatable", "!", "blue", "Recurring and due"),
            Marker("attention.available.future", "!", "grey", "Available later"),
            Marker("progress.incomplete", "?", "grey", "In progress or blocked"),
            Marker("progress.complete", "?", "yellow", "Reward to claim"),
        )
    }
)


def render_plain(marker_id: MarkerId | None, *, done: bool = False) -> str:
    """The marker's symbol. Without a marker: a tick if `done`, else nothing."""
    if marker_id is not None:
        return MARKERS[marker_id].symbol
    if done:
        return DONE_SYMBOL
    return ""


def render_terminal(marker_id: MarkerId | None, *, done: bool = False) -> str:
    """The symbol in its ANSI colour."""
    if marker_id is None:
        return render_plain(None, done=done)
    marker = MARKERS[marker_id]
    return f"\x1b[{_ANSI_COLORS[marker.color]}m{marker.symbol}\x1b[0m"


def render_html(marker_id: MarkerId | None, *, done: bool = False) -> str:
    """The symbol as a span with its CSS class, labelled for screen readers."""
    if marker_id is not None:
        marker = MARKERS[marker_id]
        return _render_span(marker.css_class, marker.label, marker.symbol)
    if done:
        return _render_span("questlog-marker-done", "Done", DONE_SYMBOL)
    return ""


def _render_span(css_class: str, label: str, symbol: str) -> str:
    return (
        f'<span class="questlog-marker {css_class}" role="img" aria-label="{label}" '
        f'title="{label}">{symbol}</span>'
    )
