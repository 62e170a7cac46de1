"""Draws a report's charts and arranges them in rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from evalreport.render import charts
from evalreport.render.blocks import Figure, Figures, Panel
from evalreport.render.style import data_url
from evalreport.result import Result

WIDE = 118.0  # millimetres: a chart with its caption beside it, still legible on a phone


def figures(result: Result, *names: str, skip: int = 0, limit: int | None = None) -> list[Figures]:
    """Those of these charts that the result has. Variants share a caption, and single charts stand in pairs."""
    available = charts.available(result)
    wanted = [(name, index, which) for name in names for index, which in enumerate(available.get(name, []))]
    wanted = wanted[skip:limit]
    drawn = (_draw(result, *chart, width=WIDE if len(wanted) == 1 else charts.PANEL) for chart in wanted)
    merged = [
        Figure(title, hint, [figure.panels[0] for figure in alike])
        for (title, hint), alike in groupby(drawn, lambda figure: (figure.title, figure.hint))
    ]
    said_once = [
        replace(figure, hint="") if index and figure.hint == merged[index - 1].hint else figure
        for index, figure in enumerate(merged)
    ]
    return list(_rows(said_once))


def _draw(result: Result, name: str, index: int, which: dict[str, str], width: float) -> Figure:
    picture = charts.picture(result, name, width=width, points=True, **which)
    url = data_url(picture.svg, "image/svg+xml")
    panel = Panel(f"chart-{name}-{index}", name, which, url, picture.alt, picture.width, picture.height, picture.frames)
    return Figure(picture.title, picture.hint, [panel])


def _rows(merged: list[Figure]) -> Iterator[Figures]:
    for single, run in groupby(merged, lambda figure: len(figure.panels) == 1):
        alike, step = list(run), 2 if single else 1
        yield from (Figures(alike[start : start + step]) for start in range(0, len(alike), step))
