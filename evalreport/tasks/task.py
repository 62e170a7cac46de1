"""What a task must say about itself. The engine, the alignment and the report are shared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.metrics.metric import Array, Metric, Need
from evalreport.metrics.tally import Tally
from evalreport.predictions import Model, Output, Rows
from evalreport.result import ChartData, Series, Trivial
from evalreport.tasks.batch import Batch, Rankings


@dataclass(frozen=True)
class Overview:
    """All rows' tallies, from which charts are made."""

    tallies: Mapping[str, Tally]  # of each model's first training
    classes: Sequence[str]
    metrics: Mapping[str, Metric]
    notable: Sequence[int]  # the classes worth a curve

    @property
    def truth(self) -> Tally:
        """Any model's tally holds the facts about the truth."""
        return next(iter(self.tallies.values()))


@dataclass(frozen=True)
class Task:
    primaries: tuple[str, ...]  # the default is the first that every model can give
    shown: tuple[str, ...]
    can_give: Callable[[Model], set[Need]]
    # The output's decisions, given its threshold if it has one.
    decide: Callable[[Output, Array | None], Array | None]
    rankings: Callable[[Rows], Rankings]
    tally: Callable[[Batch], list[Tally]]  # one for each output
    charts: Callable[[Overview], ChartData]
    trivial: Callable[[Overview], Trivial]
    # Which rows an output gets wrong, given the error that a number may have.
    mistakes: Callable[[Rows, Output, float], Array]
    # How bad those mistakes are, given the baseline's output; None if the output cannot tell.
    severity: Callable[[Rows, Output, Output], Array | None]


def series(values: Array) -> Series:
    return [None if value != value else value for value in np.asarray(values, np.float64).tolist()]


def number(value: float | Array) -> float | None:
    return float(value) if np.isfinite(value) else None
