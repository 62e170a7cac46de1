"""Forest plots: rows of points with intervals, with names on the left and numbers on the right."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalreport.render import theme
from evalreport.render.charts.figure import plan, room
from evalreport.render.charts.labels import shortened, text_width
from evalreport.render.charts.parts import MARKER_SIZE, axis_labels, marker, shifted, tip
from evalreport.render.charts.style import BOLD
from evalreport.render.charts.ticks import limits, round_ticks
from evalreport.render.digits import digits
from evalreport.render.theme import Look
from evalreport.result import Result


@dataclass(frozen=True)
class Point:
    value: float | None
    low: float | None
    high: float | None
    text: str  # for hover
    look: Look
    hollow: bool = False
    repeats: Sequence[float | None] = ()


@dataclass(frozen=True)
class Row:
    label: str
    points: Sequence[Point] = ()
    numbers: Sequence[str] = ()
    bold: bool = False
    floor: float | None = None  # a gate's limits
    ceiling: float | None = None


def point(result: Result, estimate: Mapping[str, Any] | None, look: Look, *, hollow: bool = False) -> Point:
    if estimate is None:
        return Point(None, None, None, "", look)
    value, low, high = estimate["value"], estimate["low"], estimate["high"]
    info = result.metrics[estimate["metric"]]
    write = digits(result, estimate["metric"], estimate["slice"], estimate["class"])
    text = f"{estimate['model']}: {info['label']} {write.with_interval(value, low, high)}"
    return Point(value, low, high, text, look, hollow)


def reach(rows: Sequence[Row]) -> list[float]:
    """The values that an axis must hold. One very wide interval is left to run off the edge."""
    points = [p for row in rows for p in row.points]
    values = [v for p in points for v in (p.value, *p.repeats) if v is not None]
    values += [limit for row in rows for limit in (row.floor, row.ceiling) if limit is not None]
    spans = [(p.low, p.high) for p in points if p.low is not None and p.high is not None]
    if not spans or not values:
        return values
    slack = max(3 * median(high - low for low, high in spans), max(values) - min(values))
    least, most = min(values) - slack, max(values) + slack
    return values + [min(max(end, least), most) for span in spans for end in span]


def value_axis(ax: Axes, rows: Sequence[Row], kind: str, title: str = "") -> None:
    ax.set_xlim(limits(reach(rows), kind))
    round_ticks(ax.xaxis, kind)
    axis_labels(ax, title)


def forest(
    ax: Axes,
    rows: Sequence[Row],
    *,
    heads: Sequence[str] = (),
    beside: Sequence[Row] = (),
    among: Iterable[str] = (),
    pitch: float = 13,
) -> None:
    """Row i lies at y = i, on a level axis whose limits are set. The columns also suit the rows `beside` these."""
    crowd = max(len(row.points) for row in rows)
    pitch = max(pitch, min(3.4 * crowd + 6, 26))
    plan(ax).height = pitch * len(rows)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.grid(True, axis="x")
    ax.grid(False, axis="y")
    _columns(ax, rows, [*rows, *beside], heads, among)
    for at, row in enumerate(rows):
        if crowd > 1 and at % 2 == 0:
            ax.axhspan(at - 0.5, at + 0.5, color=theme.tint(theme.RULE, 0.4), zorder=0)
        for limit, edge in zip((row.floor, row.ceiling), ax.get_xlim(), strict=True):
            if limit is not None:
                ax.fill_betweenx([at - 0.5, at + 0.5], limit, edge, color=theme.tint(theme.WORSE, 0.13), zorder=0.1)
                ax.plot([limit, limit], [at - 0.5, at + 0.5], color=theme.WORSE, linewidth=1.1, label="limits")
        if row.points:
            tip(ax, None, (at - 0.5, at + 0.5), row.label, *(p.text for p in row.points if p.text))
            if all(p.value is None for p in row.points):
                ax.text(0.02, at, "no value", transform=ax.get_yaxis_transform(), va="center", color=theme.MUTED)
    spread = [
        (at + (i - (len(row.points) - 1) / 2) * 0.8 / len(row.points), p)
        for at, row in enumerate(rows)
        for i, p in enumerate(row.points)
    ]
    scatter(ax, spread, MARKER_SIZE if crowd < 3 else 4.2)
    if repeats := [(x, y + 4.2 / pitch) for y, p in spread for x in p.repeats]:
        ax.plot(*np.array(repeats, float).T, "o", color=theme.MUTED, markersize=2, markeredgewidth=0, label="repeats")


def _columns(ax: Axes, rows: Sequence[Row], every: Sequence[Row], heads: Sequence[str], among: Iterable[str]) -> None:
    right = 0.0
    for column in range(max(len(row.numbers) for row in every)):
        head = heads[column : column + 1]
        texts = [*head, *(row.numbers[column] for row in every if column < len(row.numbers))]
        right += max(text_width(text, bold=True) for text in texts) + 6
        end = shifted(ax, ax.get_yaxis_transform(), right)
        for at, row in enumerate(rows):
            if column < len(row.numbers):
                weight = BOLD if row.bold else "normal"
                ax.text(1, at, row.numbers[column], transform=end, ha="right", va="center_baseline", weight=weight)
        if head:
            ax.text(1, 1, head[0], transform=shifted(ax, ax.transAxes, right, 4), ha="right", color=theme.MUTED)
    labels = shortened([row.label for row in every], (room(ax) - right) * 0.48, among, bold=any(r.bold for r in every))
    left = max(text_width(text, bold=row.bold) for text, row in zip(labels, every, strict=True)) + 6
    row_labels(ax, labels[: len(rows)], left)
    plan(ax).right = right
    for label, row in zip(ax.get_yticklabels(), rows, strict=True):
        label.set_fontweight(BOLD if row.bold else "normal")


def row_labels(ax: Axes, labels: Sequence[str], width: float) -> None:
    """Flush left, in a column of this width."""
    plan(ax).left = width
    ax.tick_params("y", pad=width, labelcolor=theme.INK)
    ax.set_yticks(range(len(labels)), labels, ha="left")


def scatter(ax: Axes, points: Sequence[tuple[float, Point]], size: float = MARKER_SIZE, upright: bool = False) -> None:
    """Points with level intervals, each at its y; or with upright ones, each at its x."""
    alike: dict[tuple[Look, bool], list[tuple[float | None, ...]]] = defaultdict(list)
    for at, p in points:
        if p.value is not None:
            alike[p.look, p.hollow].append((at, p.value, p.low, p.high, None))
    order, (least, most) = (1, ax.get_ylim()) if upright else (-1, ax.get_xlim())
    for (look, hollow), group in alike.items():
        places, values, low, high, gap = np.array(group, float).T
        bars = np.repeat(places, 3), np.column_stack([low, high, gap]).ravel()
        width = 1.1 if size == MARKER_SIZE and look.featured else 0.8
        ax.plot(
            *bars[::order], color=look.colour, linewidth=width, zorder=2.1 if look.featured else 2, label="intervals"
        )
        ax.plot(*(places, values)[::order], label="values", **marker(look, size if look.featured else 4.2, hollow))
        for edge, beyond, arrows in ((least, low < least, "v<"), (most, high > most, "^>")):
            if beyond.any():
                ends = places[beyond], np.full(beyond.sum(), edge)
                ax.plot(*ends[::order], arrows[0 if upright else 1], color=look.colour, markersize=2.5)
