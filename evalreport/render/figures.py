"""Draws a report's charts and arranges them in rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from evalreport.render import charts, words
from evalreport.render.blocks import Figure, Figures, Panel
from evalreport.render.style import data_url
from evalreport.result import Result

WIDE = 118.0  # millimetres: a chart with its caption beside it, still legible on a phone
_BETTER_WIDE = ("changes", "trend", "ranking", "slices")


Chart = tuple[str, dict[str, str]]  # a name, and which variant


def variants(result: Result, *names: str) -> list[Chart]:
    """Those of these charts that the result has."""
    available = charts.available(result)
    return [(name, which) for name in names for which in available.get(name, [])]


def figures(result: Result, *names: str) -> list[Figures]:
    return arranged(result, variants(result, *names))


def arranged(result: Result, wanted: Sequence[Chart], tag: str = "chart") -> list[Figures]:
    """Variants of a chart share a caption, and single charts stand in pairs. `tag` opens the panels' ids."""
    width = WIDE if len(wanted) == 1 and wanted[0][0] in _BETTER_WIDE else charts.PANEL
    drawn = (_draw(result, f"{tag}-{name}-{index}", name, which, width) for index, (name, which) in enumerate(wanted))
    merged = [_merge(list(alike)) for _, alike in groupby(drawn, lambda figure: figure.panels[0].name)]
    return list(_rows(merged))


def _draw(result: Result, id: str, name: str, which: dict[str, str], width: float) -> Figure:
    picture = charts.picture(result, name, width=width, points=True, **which)
    url = data_url(picture.svg, "image/svg+xml")
    panel = Panel(id, name, which, url, picture.alt, picture.width, picture.height, picture.frames)
    return Figure(picture.title, picture.hint, [panel])


def _merge(alike: list[Figure]) -> Figure:
    """“F1 by class” and “Recall by class” become “F1 and recall by class”."""
    titles = [title.split() for title in dict.fromkeys(figure.title for figure in alike)]
    start = _shared([title[:-1] for title in titles])
    end = _shared([title[:start:-1] for title in titles])
    own = [" ".join(title[start : len(title) - end]) for title in titles]
    listed = words.listed([own[0], *(own[1:] if start else map(words.lowered, own[1:]))], 8)
    title = " ".join([*titles[0][:start], listed, *titles[0][len(titles[0]) - end :]])
    return Figure(title, max((figure.hint for figure in alike), key=len), [figure.panels[0] for figure in alike])


def _shared(titles: list[list[str]]) -> int:
    """How many words they all start with."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*titles, strict=False))))


def _rows(merged: list[Figure]) -> Iterator[Figures]:
    for single, run in groupby(merged, lambda figure: len(figure.panels) == 1):
        alike, step = list(run), 2 if single else 1
        yield from (Figures(alike[start : start + step]) for start in range(0, len(alike), step))
