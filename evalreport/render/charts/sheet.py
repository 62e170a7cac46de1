"""A figure laid out from the top down, in points. Margins come from text widths, so nothing is drawn twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.transforms import Affine2D, Bbox

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.plot import Plot
from evalreport.render.charts.scale import Scale
from evalreport.render.charts.text import SHIFT, Align, Label, fit, measure
from evalreport.render.theme import Look

LINE = 11.0  # the height of a line of small text
EDGE = 1.0
_SAMPLE = 21.0  # the width of a legend's line


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    label: str
    look: Look
    line: bool = True
    marker: bool = True
    hollow: bool = False
    size: float = marks.SIZE
    tag: str = ""  # a digit that stands for it in the plot


class Sheet:
    def __init__(self, width: float, dpi: float, models: Sequence[str]) -> None:
        self.figure = Figure(dpi=dpi, facecolor=theme.PAPER, layout=PlaceHolderLayoutEngine(False, False))
        self.width = width
        self.models = models
        self.y = EDGE  # where the next part starts
        self.plots: list[Plot] = []
        self._to_inches = Affine2D()  # known once the height is
        self._points = self._to_inches + self.figure.dpi_scale_trans

    def finish(self, *, on_axes: bool) -> list[Artist]:
        """Sets the height, and gives all artists in drawing order."""
        self.y += EDGE
        self.figure.set_size_inches(self.width / 72, self.y / 72, forward=False)
        self._to_inches.scale(1, -1).translate(0, self.y).scale(1 / 72)
        artists = []
        for plot in self.plots:
            bottom = 1 - plot.bottom / self.y
            box = Bbox.from_bounds(plot.left / self.width, bottom, plot.width / self.width, plot.height / self.y)
            artists += plot.mount(self.figure, box, on_axes=on_axes)
        return [*artists, *self.figure.artists]

    def add(self, artist: Artist) -> None:
        """Adds an artist whose coordinates are points from the top left corner."""
        artist.set_transform(self._points)
        self.figure.add_artist(artist)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Align = "left",
        colour: str = theme.INK,
        *,
        size: float = theme.SMALL,
        bold: bool = False,
    ) -> None:
        """Writes `plain` text, moved sideways if it would leave the sheet."""
        width = measure(text, size, bold)
        x = min(max(x, SHIFT[align] * width + 0.5), self.width - (1 - SHIFT[align]) * width - 0.5)
        label = Label(x, y, text, color=colour, horizontalalignment=align, fontproperties=_font(size), parse_math=False)
        label.bold = bold
        self.add(label)

    def fit(self, names: Sequence[str], room: float, size: float = theme.SMALL, bold: bool = False) -> list[str]:
        """Shortens names so that none could be taken for another, or for a model that this chart leaves out."""
        return fit([*self.models, *names], room, size, bold)[len(self.models) :]

    def heading(self, name: str, among: Sequence[str] = (), look: Look | None = None) -> None:
        """The model or class that the chart is about, shortened so as to differ from the others `among` them."""
        indent = EDGE + (11 if look else 0)
        if look:
            self.add(marks.points([EDGE + 3.8], [self.y + 6], look))
        short = self.fit([name, *among], self.width - indent - EDGE, theme.LABEL, True)[0]
        self.text(indent, self.y + 6, short, size=theme.LABEL, bold=True)
        self.y += LINE + 4

    def note(self, text: str) -> None:
        """Muted text, wrapped to the sheet."""
        lines = [""]
        for word in fit(text.split(" "), self.width - 2 * EDGE):
            longer = f"{lines[-1]} {word}".lstrip()
            lines[-1:] = [longer] if measure(longer) <= self.width - 2 * EDGE else [lines[-1], word]
        for line in lines:
            self.text(EDGE, self.y + LINE / 2, line, colour=theme.MUTED)
            self.y += LINE - 1
        self.y += 1

    def plot(self, x: Scale, y: Scale, height: float | None = None, *, columns: bool = False) -> Plot:
        """Two axes with a grid. The upright one's title stands above it, where nobody has to turn their head."""
        height = height or min(self.width * 0.56, 120)
        if y.title:
            self.text(EDGE, self.y + LINE / 2, fit([y.title], self.width - 2 * EDGE)[0])
            self.y += LINE
        ticks = y.ticks(height, upright=True)
        left = max([14.0, *(measure(text) for _, text in ticks)]) + 5
        plot = self.area(left, self.width - left - 5, height, x, y, gap=5)
        for value, text in ticks:
            self.text(left - 4, plot.place(x.low, value)[1], text, "right", theme.MUTED)
        plot.rules(y=[value for value, _ in ticks])
        self.axis(plot, grid=columns)
        return plot

    def area(self, left: float, width: float, height: float, x: Scale, y: Scale, gap: float = 0) -> Plot:
        """A bare place to plot in."""
        plot = Plot(left, self.y + gap, width, height, x, y)
        self.plots.append(plot)
        self.y = plot.bottom
        return plot

    def axis(self, plot: Plot, *, grid: bool = True) -> None:
        """The level axis under a plot."""
        ticks = plot.x.ticks(plot.width)
        places = [plot.left + plot.x.at(value) * plot.width for value, _ in ticks]
        if grid:
            plot.rules(x=[value for value, _ in ticks])
        strokes = [(plot.left, self.y, plot.left + plot.width, self.y), *((x, self.y, x, self.y + 2.5) for x in places)]
        self.add(marks.segments(strokes, theme.MUTED, 0.5))
        end = -np.inf
        for x, (_, text) in zip(places, ticks, strict=True):
            half = measure(text) / 2
            x = min(max(x, half + 0.5), self.width - half - 0.5)
            if x - half > end + 2:  # a long label at the edge may have moved up to its neighbour
                self.text(x, self.y + 8.5, text, "center", theme.MUTED)
                end = x + half
        self.y += LINE + 3
        if plot.x.title:
            title = fit([plot.x.title], self.width - 2 * EDGE)[0]
            self.text(plot.left + plot.width / 2, self.y + LINE / 2, title, "center")
            self.y += LINE
        self.y += 3

    def legend(self, keys: Sequence[Key]) -> None:
        """In one line if that fits, else in as many columns as do."""
        if not keys:
            return
        indent = (_SAMPLE if any(key.line for key in keys) else 9) + 4
        room = self.width - 2 * EDGE
        labels = self.fit([key.label for key in keys], room - indent)
        widths = [indent + measure(label) + 9 for label in labels]
        for columns in range(len(keys), 0, -1):
            column_widths = [max(widths[column::columns]) for column in range(columns)]
            if sum(column_widths) - 9 <= room:
                break
        for position, (key, label) in enumerate(zip(keys, labels, strict=True)):
            row, column = divmod(position, columns)
            x, y = EDGE + sum(column_widths[:column]), self.y + (row + 0.5) * LINE
            if key.line:
                self.add(marks.line([x, x + _SAMPLE], [y, y], key.look))
            if key.marker:
                self.add(marks.points([x + (indent - 4) / 2], [y], key.look, hollow=key.hollow, size=key.size))
            if key.tag:
                self.text(x + (indent - 4) / 2, y, key.tag, "center")
            self.text(x + indent, y, label)
        self.y += -(-len(keys) // columns) * LINE + 1


@cache
def _font(size: float) -> FontProperties:
    return FontProperties(size=size)
