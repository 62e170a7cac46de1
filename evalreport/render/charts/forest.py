"""Rows of points with intervals: names on the left, numbers on the right."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.plot import Plot
from evalreport.render.charts.scale import Scale, around
from evalreport.render.charts.sheet import EDGE, LINE, Sheet
from evalreport.render.charts.text import measure
from evalreport.render.theme import Look


@dataclass(frozen=True)
class Point:
    value: float | None
    low: float | None
    high: float | None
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


@dataclass(frozen=True)
class Columns:
    """Where the plot starts, and where each column of numbers ends."""

    left: float
    width: float
    ends: tuple[float, ...]
    labels: Mapping[str, str]


def point(row: Mapping[str, Any] | None, look: Look, *, hollow: bool = False) -> Point:
    """From an estimate, or from a comparison's gain."""
    keys = ("gain", "gain_low", "gain_high") if row and "gain" in row else ("value", "low", "high")
    value, low, high = (row[key] if row else None for key in keys)
    return Point(value, low, high, look, hollow)


def reach(rows: Sequence[Row]) -> list[float]:
    """The values that a scale must hold. One very wide interval is left to run off the edge."""
    points = [p for row in rows for p in row.points]
    values = [v for p in points for v in (p.value, *p.repeats) if v is not None]
    values += [limit for row in rows for limit in (row.floor, row.ceiling) if limit is not None]
    spans = [(p.low, p.high) for p in points if p.low is not None and p.high is not None]
    if not spans or not values:
        return values
    slack = max(3 * median(high - low for low, high in spans), max(values) - min(values))
    least, most = min(values) - slack, max(values) + slack
    return values + [min(max(end, least), most) for span in spans for end in span]


def scale_for(rows: Sequence[Row], title: str, kind: str) -> Scale:
    return around(reach(rows), title, kind=kind)


def columns(sheet: Sheet, rows: Sequence[Row], heads: Sequence[str] = ()) -> Columns:
    """Shares the sheet's width among names, plot and numbers, and writes the numbers' heads."""
    right, ends = sheet.width - EDGE, []
    for column in reversed(range(max(len(row.numbers) for row in rows))):
        texts = [*heads[column : column + 1], *(row.numbers[column] for row in rows if column < len(row.numbers))]
        ends.append(right)
        right -= max(measure(text, bold=True) for text in texts) + 6
    ends.reverse()
    bold = any(row.bold for row in rows)
    short = sheet.fit([row.label for row in rows], right * 0.48, bold=bold)
    left = EDGE + max(measure(text, bold=row.bold) for text, row in zip(short, rows, strict=True)) + 6
    for end, head in zip(ends, heads, strict=False):
        sheet.text(end, sheet.y + LINE / 2, head, "right", theme.MUTED)
    return Columns(left, right - left, tuple(ends), {row.label: text for row, text in zip(rows, short, strict=True)})


def sides(sheet: Sheet, layout: Columns, zero: float, worse: str = "← worse", better: str = "better →") -> None:
    """Names the two sides of the zero that lies at this fraction of the plot."""
    x = layout.left + zero * layout.width
    x = min(x, layout.left + layout.width - measure(better) - 4)
    sheet.text(x - 4, sheet.y + LINE / 2, worse, "right", theme.MUTED)
    sheet.text(x + 4, sheet.y + LINE / 2, better, "left", theme.MUTED)
    sheet.y += LINE + 1


def forest(sheet: Sheet, rows: Sequence[Row], scale: Scale, layout: Columns | None = None, pitch: float = 13) -> Plot:
    """Row i lies at y = i. Several points in a row are spread over its height."""
    layout = layout or columns(sheet, rows)
    crowd = max(len(row.points) for row in rows)
    pitch = max(pitch, min(3.4 * crowd + 6, 26))
    plot = sheet.area(layout.left, layout.width, pitch * len(rows), scale, Scale(len(rows) - 0.5, -0.5))
    for at, row in enumerate(rows):
        y = plot.top + (at + 0.5) * pitch
        sheet.text(EDGE, y, layout.labels[row.label], bold=row.bold)
        for end, text in zip(layout.ends, row.numbers, strict=False):
            sheet.text(end, y, text, "right", bold=row.bold)
        if row.points and all(p.value is None for p in row.points):
            sheet.text(plot.left + 2, y, "no value", colour=theme.MUTED)
    if crowd > 1:
        bands = [(scale.low, at - 0.5, scale.high, at + 0.5) for at in range(0, len(rows), 2)]
        plot.add(marks.boxes(bands, marks.tint(theme.RULE, 0.4), marks.SHADE))
    _limits(plot, rows)
    spread = [
        (at + (i - (len(row.points) - 1) / 2) * 0.8 / len(row.points), p)
        for at, row in enumerate(rows)
        for i, p in enumerate(row.points)
    ]
    scatter(plot, spread, marks.SIZE if crowd < 3 else 4.2)
    if repeats := [(x, y + 4.2 / pitch) for y, p in spread for x in p.repeats]:
        plot.add(marks.dots([x for x, _ in repeats], [y for _, y in repeats], theme.MUTED, 2), "repeats")
    sheet.axis(plot)
    return plot


def _limits(plot: Plot, rows: Sequence[Row]) -> None:
    barred = [(row.floor, at, plot.x.low) for at, row in enumerate(rows) if row.floor is not None]
    barred += [(row.ceiling, at, plot.x.high) for at, row in enumerate(rows) if row.ceiling is not None]
    if barred:
        shades = [(limit, at - 0.5, edge, at + 0.5) for limit, at, edge in barred]
        plot.add(marks.boxes(shades, marks.tint(theme.WORSE, 0.13), marks.SHADE))
        plot.add(marks.segments([(x, at - 0.5, x, at + 0.5) for x, at, _ in barred], theme.WORSE, 1.1), "limits")


def scatter(plot: Plot, points: Sequence[tuple[float, Point]], size: float = marks.SIZE, upright: bool = False) -> None:
    """Points with level intervals, each at its y; or with upright ones, each at its x."""
    alike: dict[tuple[Look, bool], list[tuple[float, Point]]] = defaultdict(list)
    for at, p in points:
        if p.value is not None:
            alike[p.look, p.hollow].append((at, p))
    for (look, hollow), group in alike.items():
        spans = [(at, p.low, p.high) for at, p in group if p.low is not None and p.high is not None]
        places, values = [at for at, _ in group], [p.value for _, p in group]
        if upright:
            strokes = [(at, max(low, plot.y.low), at, min(high, plot.y.high)) for at, low, high in spans]
        else:
            strokes = [stroke for span in spans for stroke in _bar(plot, *span)]
        if strokes:
            width = 1.1 if size == marks.SIZE and look.featured else 0.8
            plot.add(marks.segments(strokes, look.colour, width, marks.BACK + look.featured), "intervals")
        x, y = (places, values) if upright else (values, places)
        plot.add(marks.points(x, y, look, hollow=hollow, size=size if look.featured else 4.2), "values")


def _bar(plot: Plot, y: float, low: float, high: float) -> list[tuple[float, float, float, float]]:
    """An interval, with an arrowhead where it runs off the plot."""
    strokes = [(max(low, plot.x.low), y, min(high, plot.x.high), y)]
    back, up = 3 * (plot.x.high - plot.x.low) / plot.width, 2 * (plot.y.low - plot.y.high) / plot.height
    for edge, inward, beyond in ((plot.x.low, back, low < plot.x.low), (plot.x.high, -back, high > plot.x.high)):
        if beyond:
            strokes += [(edge, y, edge + inward, y + side) for side in (up, -up)]
    return strokes
