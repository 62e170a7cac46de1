"""The population stability index: how far each set's scores have shifted from the main set's."""

from collections.abc import Iterator, Sequence
from functools import partial
from operator import add

import numpy as np

from evalreport.analysis.estimates import bare_estimate
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.engine.scopes import with_weight
from evalreport.metrics.catalogue import PSI
from evalreport.metrics.rank_histogram import quantiles
from evalreport.metrics.sorting import Ranking, Side, sort_sides
from evalreport.result import Estimate, Slice
from evalreport.rows import Array, Rows

DECILES = np.arange(1, 10) / 10
EMPTY_BIN = 0.0001  # the share that it counts as
_MARKS = 1000  # of each part of the rows


def stability(plan: Plan, main: RowSet, others: Sequence[tuple[Slice, int, RowSet]]) -> Iterator[Estimate]:
    """`others` have their names and sizes. With repeats it is the mean over the trainings."""
    for model, trainings in zip(plan.predictions.models, plan.trainings, strict=True):
        if "scores" not in model.gives or not others:
            continue
        edges = {training: _deciles(main, training, plan.predictions.weighted) for training in trainings}
        expected = _shares(main, edges)
        for where, size, rows in others:
            found = _shares(rows, edges)
            psi = ((found - expected) * np.log(found / expected)).sum(axis=1).mean()
            yield bare_estimate(model.name, PSI.name, where, float(psi), size)


def _scores(training: int, rows: Rows) -> Array:
    """Of several classes, each row's highest."""
    scores = rows.outputs[training].scores
    assert scores is not None
    return scores if scores.ndim == 1 else scores.max(axis=1)


def _shares(rows: RowSet, edges: dict[int, Array]) -> Array:
    weights: Array = rows.reduce(partial(_weights_in_bins, edges), add)
    return np.where(weights > 0, weights / weights.sum(axis=1, keepdims=True), EMPTY_BIN)


def _weights_in_bins(edges: dict[int, Array], rows: Rows) -> Array:
    """A bin holds its left edge."""
    bins = (np.searchsorted(own, _scores(training, rows), side="right") for training, own in edges.items())
    return np.array([np.bincount(of_training, rows.weights, len(DECILES) + 1) for of_training in bins])


def _deciles(rows: RowSet, training: int, weighted: bool) -> Array:
    """Exact, though no one process need hold the scores: a coarse look shows the stretches to be seen in full."""
    marks = rows.reduce(partial(_marks, training), np.union1d)
    running = np.cumsum(rows.reduce(partial(_weights_up_to, training, marks), add))
    slack = 1e-9 * running[-1] if weighted else 2
    below, above = (np.searchsorted(running, DECILES * running[-1] + step) for step in (-slack, slack))
    stretches = np.append(-np.inf, marks)[below], marks[np.minimum(above, len(marks) - 1)]
    marks = np.union1d(marks, rows.reduce(partial(_scores_within, training, *stretches), np.union1d))
    edges = quantiles(marks, np.cumsum(rows.reduce(partial(_weights_up_to, training, marks), add)), DECILES, weighted)
    if edges[0] == edges[-1]:  # nearly all scores are one value. It gets a bin of its own, or no rise would show
        return np.append(edges[:-1], np.nextafter(np.float64(edges[-1]), np.inf))
    return edges


def _sorted(training: int, rows: Rows, weighed: bool = False) -> Side:
    rows = with_weight(Rows(rows.truth, (rows.outputs[training],), weights=rows.weights))
    return sort_sides(Ranking(_scores(0, rows), None, rows.weights if weighed else None), keep_rows=False)[1]


def _marks(training: int, rows: Rows) -> Array:
    scores = _sorted(training, rows).values
    return np.unique(scores[:: -max(len(scores) // _MARKS, 1)])


def _scores_within(training: int, lows: Array, highs: Array, rows: Rows) -> Array:
    scores = _sorted(training, rows).values
    starts, stops = (np.searchsorted(scores, ends, side="right") for ends in (lows, highs))
    return np.unique(np.concatenate([scores[start:stop] for start, stop in zip(starts, stops, strict=True)]))


def _weights_up_to(training: int, marks: Array, rows: Rows) -> Array:
    """Of the scores above the mark before, and up to each."""
    side = _sorted(training, rows, weighed=True)
    return np.diff(side.weight_before(np.searchsorted(side.values, marks, side="right")), prepend=0)
