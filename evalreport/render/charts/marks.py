"""The few kinds of artist that charts are made of. Each sets all its properties, so a user's matplotlib style
cannot change a report, and each holds many shapes, since artists are what take time."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from evalreport.render import theme
from evalreport.render.theme import Look

SIZE = 5.2  # of a marker, in points
Values = Sequence[float | None] | np.ndarray
Boxes = Sequence[tuple[float, float, float, float]] | np.ndarray  # x0, y0, x1, y1
_Artist = TypeVar("_Artist", Line2D, PathPatch)
# Drawing order.
SHADE, GRID, GUIDE, BACK, FRONT, POINT = range(6)


def ink(colour: str = theme.INK, dash: tuple[float, ...] = (), marker: str = "circle") -> Look:
    """The look of something that is not a model."""
    return Look(colour, marker, dash, True)


def line(x: Values, y: Values, look: Look, width: float | None = None, layer: int | None = None) -> Line2D:
    """A line, with a gap where a value is None."""
    return _line2d(
        x,
        y,
        color=look.colour,
        linewidth=width or (1.25 if look.featured else 0.5),
        linestyle=(0, look.dash) if look.dash else "-",
        marker="none",
        zorder=layer if layer is not None else FRONT if look.featured else BACK,
    )


def segments(ends: Boxes, colour: str, width: float, layer: int = GUIDE, dash: tuple[float, ...] = ()) -> Line2D:
    table = np.full((len(ends), 3, 2), np.nan)
    table[:, :2] = np.reshape(ends, (-1, 2, 2))
    return line(table[..., 0].ravel(), table[..., 1].ravel(), ink(colour, dash), width, layer)


def points(x: Values, y: Values, look: Look, *, hollow: bool = False, size: float = SIZE) -> Line2D:
    """Markers. A full one has a rim of paper, which parts it from the lines under it."""
    return _line2d(
        x,
        y,
        linestyle="none",
        marker=_marker(look.marker),
        markersize=size - 0.7 if hollow else size + 0.5,
        markerfacecolor=theme.PAPER if hollow else look.colour,
        markeredgecolor=look.colour if hollow else theme.PAPER,
        markeredgewidth=0.9 if hollow else 0.5,
        zorder=POINT + look.featured,
    )


def dots(x: Values, y: Values, colour: str, size: float, alpha: float = 1) -> Line2D:
    style = {"markersize": size, "markerfacecolor": colour, "markeredgewidth": 0}
    return _line2d(x, y, linestyle="none", marker=_marker("circle"), alpha=alpha, zorder=FRONT, **style)


def area(x: Values, y: Values, colour: str, alpha: float = 1, layer: int = BACK) -> PathPatch:
    corners = np.array([x, y], float).T
    return _patch(Path(np.vstack([corners, corners[:1]]), closed=True), colour, alpha, layer)


def boxes(corners: Boxes, colour: str, layer: int = BACK) -> PathPatch:
    outlines = np.reshape(corners, (-1, 4))[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2)
    codes = np.tile([Path.MOVETO, Path.LINETO, Path.LINETO, Path.LINETO, Path.CLOSEPOLY], len(corners))
    return _patch(Path(outlines, codes), colour, 1, layer)


def tint(colour: str, strength: float) -> str:
    """The colour thinned with paper."""
    return "#" + "".join(f"{round(255 - (255 - part) * strength):02x}" for part in bytes.fromhex(colour[1:]))


def _line2d(x: Values, y: Values, **style: Any) -> Line2D:
    made = Line2D(np.asarray(x, float), np.asarray(y, float), solid_capstyle="butt", dash_capstyle="butt", **style)
    return _unstyled(made)


def _patch(path: Path, colour: str, alpha: float, layer: int) -> PathPatch:
    return _unstyled(PathPatch(path, facecolor=colour, edgecolor="none", linewidth=0, alpha=alpha, zorder=layer))


def _unstyled(artist: _Artist) -> _Artist:
    artist.set_clip_on(False)
    artist.set_path_effects([])
    artist.set_sketch_params(None)
    return artist


@cache
def _marker(name: str) -> MarkerStyle:
    corners = theme.MARKERS[name]
    if not corners:
        return MarkerStyle("o", fillstyle="full")
    # matplotlib scales every outline to one box, which would undo their equal weight.
    reach = Affine2D().scale(np.abs(corners).max())
    return MarkerStyle(Path([*corners, corners[0]], closed=True), fillstyle="full", transform=reach)
