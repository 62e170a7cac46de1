"""One pair of axes on a sheet."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.marks import Values
from evalreport.render.charts.scale import Scale
from evalreport.render.theme import Look


class Plot:
    """Its box is in points from the sheet's top left corner; what is added to it is in the data's units."""

    def __init__(
        self, figure: Figure, left: float, top: float, width: float, height: float, x: Scale, y: Scale
    ) -> None:
        self.left, self.top, self.width, self.height, self.bottom = left, top, width, height, top + height
        self.x, self.y = x, y
        self.axes: Axes = figure.add_axes((0, 0, 1, 1))
        self.axes.set_axis_off()  # the sheet draws the axes: matplotlib's ticks cost more than all the rest
        self.axes.viewLim.set_points(np.array([[x.low, y.low], [x.high, y.high]], float))
        self.axes.set_autoscale_on(False)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the data lies on the sheet."""
        return self.left + self.x.at(x) * self.width, self.bottom - self.y.at(y) * self.height

    def add(self, artist: Artist, label: str | None = None, *, clip: bool = False) -> None:
        """`label` names it for whoever takes the figure further."""
        artist.set_transform(self.axes.transData)
        artist.set_label(label)
        self.axes.add_artist(artist)
        artist.set_clip_on(clip)

    def rules(
        self,
        *,
        x: Sequence[float] = (),
        y: Sequence[float] = (),
        colour: str = theme.RULE,
        dash: tuple[float, ...] = (),
    ) -> None:
        """Lines right across the plot."""
        ends = [(at, self.y.low, at, self.y.high) for at in x] + [(self.x.low, at, self.x.high, at) for at in y]
        grid = colour == theme.RULE
        if ends:
            self.add(marks.segments(ends, colour, 0.5 if grid else 0.7, marks.GRID if grid else marks.GUIDE, dash))

    def guide(self, x: Values, y: Values) -> None:
        """A line to judge the data by, such as chance."""
        self.add(marks.line(x, y, marks.ink(theme.MUTED, (1.5, 3)), 0.6, marks.GUIDE), clip=True)

    def lines(self, series: Mapping[str, tuple[Values, Values]], looks: Mapping[str, Look]) -> None:
        """A line for each model. Broken ones go on top, so that a solid one shows through where they agree."""
        for model in sorted(series, key=lambda model: bool(looks[model].dash)):
            self.add(marks.line(*series[model], looks[model]), model, clip=True)
