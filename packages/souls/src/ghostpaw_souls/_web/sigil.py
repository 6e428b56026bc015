"""A soul's emblem. Its name picks the figure and the colour, and each level adds a layer."""

from cmath import rect
from hashlib import sha256
from math import pi, tau
from typing import NamedTuple

_HUES = 8
_MAX_LAYERS = 6
_RADIUS = 37
_TIP_COUNTS = (5, 6, 7, 8)
# Extra room inside the innermost star, in steps between layers.
_CENTRE_MARGIN = 0.6
_CURVED_BIT = 0b100


class Sigil(NamedTuple):
    """`layers` are SVG paths around the origin, outermost first. site.css colours each `hue`."""

    hue: int
    layers: list[str]


def draw_sigil(name: str, level: int = 1) -> Sigil:
    hue_byte, tips_byte, *shape_bytes = sha256(name.encode()).digest()
    tip_count = _TIP_COUNTS[tips_byte % len(_TIP_COUNTS)]
    layer_count = min(level + 1, _MAX_LAYERS)
    layers = []
    for depth in range(layer_count):
        radius = _RADIUS * (1 - depth / (layer_count + _CENTRE_MARGIN))
        layers.append(_star_path(tip_count, radius, shape_bytes[depth], is_turned=depth % 2 == 1))
    return Sigil(hue_byte % _HUES, layers)


def _star_path(tip_count: int, radius: float, shape_byte: int, *, is_turned: bool) -> str:
    """A star with a tip at the top, or if it is turned, with a notch there."""
    # The byte's two lowest bits put the notches at 40% to 70% of the radius.
    notch_radius = radius * (0.4 + shape_byte % 4 * 0.1)
    start_angle = -pi / 2
    if is_turned:
        start_angle += pi / tip_count
    corner_count = 2 * tip_count
    corners = []
    # Tips and notches alternate, and the last corner is the first again.
    for index in range(corner_count + 1):
        distance = notch_radius if index % 2 else radius
        point = rect(distance, start_angle + index * tau / corner_count)
        corners.append(f"{point.real:.1f},{point.imag:.1f}")
    # In an SVG path, Q draws curves and L straight lines.
    command = "Q" if shape_byte & _CURVED_BIT else "L"
    return f"M{corners[0]}{command}{' '.join(corners[1:])}Z"
