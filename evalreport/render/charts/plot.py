"""One pair of axes on a sheet."""

from collections.abc import Mapping, Sequence

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransform, TransformedBbox

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.marks import Values
from evalreport.render.charts.scale import Scale
from evalreport.render.theme import Look


class Plot:
    """Its box is in points from the sheet's top left corner; what is added to it is in the data's units."""

    def __init__(self, left: float, top: float, width: float, height: float, x: Scale, y: Scale) -> None:
        self.left, self.top, self.width, self.height, self.bottom = left, top, width, height, top + height
        self.x, self.y = x, y
        self._artists: list[tuple[Artist, bool]] = []

    def mount(self, figure: Figure, box: Bbox, *, on_axes: bool) -> list[Artist]:
        """Puts the plot into this part of the figure, and gives its artists in drawing order.

        Only a figure for a user needs real axes, and making them takes as long as the rest of a chart.
        """
        limits, frame = (
            Bbox([[self.x.low, self.y.low], [self.x.high, self.y.high]]),
            TransformedBbox(box, figure.transFigure),
        )
        axes = figure.add_axes(box.bounds) if on_axes else None
        if axes:
            axes.set_axis_off()  # the sheet draws the ticks
            axes.viewLim.set_points(limits.get_points())
            axes.set_autoscale_on(False)
        transform = axes.transData if axes else BboxTransform(limits, frame)
        for artist, clip in self._artists:
            artist.set_transform(transform)
            if axes:
                axes.add_artist(artist)
            else:
                artist.set_figure(figure)
                artist.set_clip_box(frame)
            artist.set_clip_on(clip)
        return sorted((artist for artist, _ in self._artists), key=Artist.get_zorder)

    def place(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the data lies on the sheet."""
        return self.left + self.x.at(x) * self.width, self.bottom - self.y.at(y) * self.height

    def add(self, artist: Artist, label: str | None = None, *, clip: bool = False) -> None:
        """`label` names it for whoever takes the figure further."""
        artist.set_label(label)
        self._artists.append((artist, clip))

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
