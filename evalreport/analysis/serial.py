"""Tells whether the errors of neighbouring rows follow one another, as a forecast's do.

Such rows are not independent, so the jackknife then leaves out stretches of consecutive rows.
"""

from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.findings import finding
from evalreport.metrics.metric import Array, ratio
from evalreport.result import Finding
from evalreport.rows import Rows
from evalreport.stats.blocks import STRETCHES
from evalreport.stats.jackknife import ROUNDING

FEWEST_ROWS = 3 * STRETCHES
SAMPLED_ROWS = 200_000  # from the middle of each part
# The correlation must be large enough to matter, and this many standard errors above 0.
LEAST_CORRELATION, STANDARD_ERRORS = 0.1, 4
SORTED = 0.99  # the share of a column's steps that go one way
FITTED_ROWS = 50  # the fewest that a line is fitted to


def allow_for_serial_errors(plan: Plan, rows: RowSet) -> tuple[Plan, list[Finding]]:
    """With `group`, the config has said which rows belong together."""
    wanted = plan.task.may_be_a_series and plan.level is not None and plan.predictions.groups is None
    if not wanted or plan.predictions.rows < FEWEST_ROWS:
        return plan, []
    if plan.predictions.shuffled:
        return plan, [finding("order_unknown")]
    trainings = [of_model[0] for of_model in plan.trainings]
    looked_at, products, squares = rows.reduce(partial(_lagged_sums, trainings, plan.baseline), add)
    correlation = float(np.nan_to_num(ratio(products, squares)).max())
    if correlation <= max(LEAST_CORRELATION, STANDARD_ERRORS / np.sqrt(looked_at[0])):
        return plan, []
    serial = replace(plan, job=replace(plan.job, serial=True))
    return serial, [finding("serial", correlation=correlation, stretches=STRETCHES)]


@np.errstate(all="ignore")
def _lagged_sums(trainings: list[int], baseline: int, rows: Rows) -> Array:
    """For the autocorrelation of each model's difference in loss from the baseline."""
    start = max(len(rows) - SAMPLED_ROWS, 0) // 2
    rows = rows.take(slice(start, start + SAMPLED_ROWS))
    predictions = [values for training in trainings if (values := rows.outputs[training].predicted) is not None]
    # A lone model has no difference, but its own interval is at stake.
    reference = np.abs(predictions[baseline] - rows.truth) if len(trainings) > 1 else 0
    losses = [_winsorized(np.abs(predicted - rows.truth) - reference) for predicted in predictions]
    order = next(filter(_is_sorted, (rows.truth, *predictions)), None)
    moments = [_lagged_moments(own if order is None else _detrended(own, order), rows.truth) for own in losses]
    return np.transpose([(len(rows), *of_model) for of_model in moments])


def _winsorized(losses: Array) -> Array:
    """One wild row would hide the rest."""
    return np.asarray(np.clip(losses, *np.quantile(losses, [0.01, 0.99])))


def _is_sorted(column: Array) -> bool:
    rises, falls = np.count_nonzero(column[1:] > column[:-1]), np.count_nonzero(column[1:] < column[:-1])
    return bool(max(rises, falls) > SORTED * (rises + falls))


def _detrended(losses: Array, order: Array) -> Array:
    """What is left after a line through each stretch of rows.

    Errors often grow with the value, so sorting independent rows by it makes neighbours alike too.
    That is all trend, whereas the errors of a series that rises steadily still follow one another around theirs.
    """
    count = min(max(len(losses) // FITTED_ROWS, 1), STRETCHES)
    left = []
    for own, values in zip(np.array_split(losses, count), np.array_split(order, count), strict=True):
        centred = values - values.mean()
        slope = np.nan_to_num(ratio(centred @ own, centred @ centred))
        left.append(own - own.mean() - slope * centred)
    return np.concatenate(left)


def _lagged_moments(losses: Array, truth: Array) -> tuple[float, float]:
    """The sums of neighbours' products and of squares."""
    if np.ptp(losses) <= ROUNDING * np.abs(truth).max():
        return 0, 0
    centred = losses - losses.mean()
    return float((centred[1:] * centred[:-1]).sum()), float(np.square(centred).sum())
