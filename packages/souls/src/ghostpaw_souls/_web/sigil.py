"""A soul's emblem. Its name picks the figure and the colour, and each level adds a layer."""

from cmath import rect
from hashlib import sha256
from math import pi, tau
from typing import NamedTuple

_HUES = 8
_MAX_LAYERS = 6
_RADIUS = 37


class Sigil(NamedTuple):
    """`layers` are SVG paths around the origin, outermost first. site.css colours each `hue`."""

    hue: int
    layers: list[str]


def draw_sigil(name: str, level: int = 1) -> Sigil:
    hue, points, *shapes = sha256(name.encode()).digest()
    count = min(level + 1, _MAX_LAYERS)
    layers = [
        _star(5 + points % 4, _RADIUS * (1 - depth / (count + 0.6)), shape, turned=depth % 2 == 1)
        for depth, shape in enumerate(shapes[:count])
    ]
    return Sigil(hue % _HUES, layers)


def _star(points: int, radius: float, shape: int, *, turned: bool) -> str:
    """Tips on a circle, joined by sides that `shape` makes straight or curved, deep or shallow."""
    waist = radius * (0.4 + shape % 4 * 0.1)
    start = -pi / 2 + turned * pi / points

    def corner(step: int) -> str:
        at = rect(waist if step % 2 else radius, start + step * tau / (2 * points))
        return f"{at.real:.1f},{at.imag:.1f}"

    sides = " ".join(map(corner, range(1, 2 * points + 1)))
    return f"M{corner(0)}{'Q' if shape & 4 else 'L'}{sides}Z"
