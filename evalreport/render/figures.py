"""Draws a report's charts and arranges them in rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from evalreport.render import charts
from evalreport.render.blocks import Figure, Figures, Panel
from evalreport.render.style import data_url
from evalreport.result import Result

WIDE = 118.0  # millimetres: a chart with its caption beside it, still legible on a phone


Chart = tuple[str, dict[str, str]]  # a name, and which variant


def variants(result: Result, *names: str) -> list[Chart]:
    """Those of these charts that the result has."""
    available = charts.available(result)
    return [(name, which) for name in names for which in available.get(name, [])]


def figures(result: Result, *names: str) -> list[Figures]:
    return arranged(result, variants(result, *names))


def arranged(result: Result, wanted: Sequence[Chart], tag: str = "chart") -> list[Figures]:
    """Variants of a chart share a caption, and single charts stand in pairs. `tag` opens the panels' ids."""
    width = WIDE if len(wanted) == 1 else charts.PANEL
    drawn = (_draw(result, f"{tag}-{name}-{index}", name, which, width) for index, (name, which) in enumerate(wanted))
    merged = [
        Figure(title, hint, [figure.panels[0] for figure in alike])
        for (title, hint), alike in groupby(drawn, lambda figure: (figure.title, figure.hint))
    ]
    said_once = [
        replace(figure, hint="") if index and figure.hint == merged[index - 1].hint else figure
        for index, figure in enumerate(merged)
    ]
    return list(_rows(said_once))


def _draw(result: Result, id: str, name: str, which: dict[str, str], width: float) -> Figure:
    picture = charts.picture(result, name, width=width, points=True, **which)
    url = data_url(picture.svg, "image/svg+xml")
    panel = Panel(id, name, which, url, picture.alt, picture.width, picture.height, picture.frames)
    return Figure(picture.title, picture.hint, [panel])


def _rows(merged: list[Figure]) -> Iterator[Figures]:
    for single, run in groupby(merged, lambda figure: len(figure.panels) == 1):
        alike, step = list(run), 2 if single else 1
        yield from (Figures(alike[start : start + step]) for start in range(0, len(alike), step))
