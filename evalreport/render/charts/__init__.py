"""Charts of a Result, as matplotlib figures or as pictures for a page.

    for name, variants in available(result).items():
        for which in variants:
            picture(result, name, **which)  # or draw(...), for a Figure

| name              | which     | shows                                                                      |
|-------------------|-----------|----------------------------------------------------------------------------|
| changes           |           | page 1: changes with intervals and the gates' limits; for one model, values |
| trend             | metric    | a metric along the periods, with bands                                     |
| ranking           | metric    | all models with intervals, the leaders marked, each training a dot         |
| parameter         | parameter | the primary against an `about` fact that varies                            |
| frontier          | measure   | the primary against a measure                                              |
| slices            | model     | the slices where a model does worst against the baseline, or worst of all  |
| roc               |           | binary: all models, with operating points                                  |
| precision_recall  |           | binary: all models, with operating points                                  |
| threshold         | model     | binary: precision, recall and F1 against the threshold                     |
| cost              |           | binary: cost against the threshold (`model` for one with raw scores)       |
| scores            | model     | binary: the scores of each class                                           |
| calibration       |           | predicted against observed probability                                     |
| confusion         | model     | multiclass: the confusion matrix, or its most confused part                |
| confusion_change  | model     | multiclass: that matrix minus the baseline's                               |
| classes           | metric    | per-class values of all models: the worst and the most changed classes     |
| class_curve       | cls       | one class's precision-recall curve                                         |
| predicted         | model     | regression: predicted against actual                                       |
| residuals         | model     | regression: error against prediction                                       |
| errors            |           | regression: the distribution of errors                                     |
| error_by_range    |           | regression: mean absolute error by range of the truth                      |

A chart holds its own legend and, if it is about one model or class, that name. Its title is left to the page.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalreport.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANEL = 85.0  # millimetres: half a text column, or the whole of a phone's


@dataclass(frozen=True)
class Frame:
    """Where a plot lies in its picture, as fractions from the top left corner, and its linear axes' limits."""

    left: float
    top: float
    width: float
    height: float
    x: tuple[float, float]  # at the left and the right edge
    y: tuple[float, float]  # at the bottom and the top edge


@dataclass(frozen=True)
class Picture:
    """A chart for an <img>. Its background is clear; on a dark page, show it through `theme.DARK_FILTER`."""

    svg: bytes
    width: float  # millimetres
    height: float
    title: str
    hint: str  # one plain sentence on how to read it
    alt: str  # what it shows, with the main numbers
    frames: tuple[Frame, ...]


def available(result: Result) -> dict[str, list[dict[str, str]]]:
    """The charts that a report of this result shows: each name with the `which` of its variants."""
    raise NotImplementedError


def draw(result: Result, name: str, *, width: float = PANEL, points: bool = True, **which: str) -> Figure:
    """One chart as a figure, `width` millimetres wide. Without `which`, its first variant.

    `points=False` leaves out the operating points and threshold lines, for a page that draws its own.
    """
    raise NotImplementedError


def picture(result: Result, name: str, *, width: float = PANEL, points: bool = True, **which: str) -> Picture:
    """The same chart as a small SVG, with its words."""
    raise NotImplementedError
