"""Two classes, one of them positive."""

from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
from scipy.special import expit

from evalreport.metrics.curves import Curve
from evalreport.metrics.decisions import decision_metrics
from evalreport.metrics.ladder import Ranked
from evalreport.metrics.metric import Array, Options
from evalreport.metrics.scores import surprise
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.predictions import Output, Rows
from evalreport.result import ChartData, Histogram, Sweep, Trivial
from evalreport.tasks import scoring
from evalreport.tasks.batch import Batch, Rankings
from evalreport.tasks.ranks import class_curves
from evalreport.tasks.task import Overview, Task, number, series

CURVES = ("roc_auc", "average_precision", "ks")
SWEPT = ("tn", "fp", "fn", "tp", "precision", "recall", "f1", "fpr", "cost")
# Finer at the ends, where the thresholds for rare classes lie.
_SMALL = np.array([0.00001, 0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005])
PROBABILITY_STEPS = np.union1d(np.arange(101) / 100, [*_SMALL, *(1 - _SMALL).round(5)])
HISTOGRAM_BINS = 25


def rankings(rows: Rows) -> Rankings:
    # Logits are ranked as they are, since the sigmoid would make ties.
    scored = ((run, output.scores) for run, output in enumerate(rows.outputs) if output.scores is not None)
    return {(run, 0): partial(Ranking, scores, rows.truth, rows.weights) for run, scores in scored}


def _sums(batch: Batch, output: Output) -> Tally:
    truth = batch.rows.truth
    sums = {"support": batch.add(truth)}
    if output.predicted is not None:
        sums["cells"] = batch.add(None, scoring.cell_of(truth, output.predicted), 4)
        sums |= scoring.cost_tally(batch, truth, output.predicted).sums
    if output.scores is not None and output.scale != "raw":
        probabilities = scoring.in_threshold_units(output.scores, output.scale)
        wide = probabilities.astype(np.float64, copy=False)
        # From a logit directly, since 1 − p has lost its digits where p is near 1.
        of_truth = expit(output.scores * (2.0 * truth - 1)) if output.scale == "logit" else np.abs(wide - ~truth)
        sums["log_loss"] = batch.add(surprise(of_truth))
        sums["brier"] = batch.add(np.square(wide - truth))
        sums["reliability"] = scoring.reliability(batch, probabilities, truth)
    return Tally(sums)


def _steps(scale: str, span: tuple[float, float]) -> Array:
    """Round thresholds that cover the scores."""
    if scale != "raw":
        return PROBABILITY_STEPS
    low, high = np.clip(span, -1e300, 1e300)
    width = (high - low) or 1.0
    digits = int(np.ceil(-np.log10(width / 100)))
    step = np.round(np.ceil(width / 100 * 10.0**digits) / 10.0**digits, digits)
    return np.unique(np.round(np.arange(np.floor(low / step), np.floor(high / step) + 2) * step, digits))


def _sweep(batch: Batch, run: int, _: int, ranked: Ranked, __: Curve | None) -> Tally:
    """What each class has below each step: its weight and what its mistakes would cost."""
    if run not in batch.job.charted:
        return Tally()
    output, costs = batch.rows.outputs[run], batch.rows.costs
    assert output.scores is not None
    steps = _steps(output.scale, ranked.ladder.span)
    cuts = np.append(steps, np.inf).astype(np.float64 if output.scale == "logit" else output.scores.dtype)
    extras = {}
    for name, side in (("fp", ranked.negatives), ("fn", ranked.positives)):
        places = np.searchsorted(scoring.in_threshold_units(side.values, output.scale), cuts)
        places[-1] = len(side)
        extras[f"weight below, {name}"] = side.weight_before(places)
        if costs:
            charges = costs[name][side.rows] * (1 if side.weights is None else side.weights)
            extras[f"cost below, {name}"] = np.append(0, np.cumsum(charges))[places]
    return Tally(fixed={"steps": steps}, extras=extras)


def tally(batch: Batch) -> list[Tally]:
    def curves() -> list[Tally]:
        return class_curves(batch, 1, CURVES, partial(_sweep, batch), keep_rows=bool(batch.rows.costs))

    def row_sums() -> list[Tally]:
        return [batch.by_chunks(_sums, output) for output in batch.rows.outputs]

    ranks, sums = batch.each(call, [curves, row_sums])
    return [of_rows + _without_class_axis(of_ranks) for of_rows, of_ranks in zip(sums, ranks, strict=True)]


def _without_class_axis(tally: Tally) -> Tally:
    fixed = {name: value[0] if name in CURVES else value for name, value in tally.fixed.items()}
    return replace(tally, fixed=fixed, pulls={name: pulls[:, 0] for name, pulls in tally.pulls.items()})


def _swept_totals(tally: Tally) -> dict[str, Array]:
    negatives, positives = (tally.extras[f"weight below, {name}"] for name in ("fp", "fn"))
    cells = np.column_stack([negatives, negatives[-1] - negatives, positives, positives[-1] - positives])[:-1]
    totals = {"cells": cells, "weight": cells.sum(axis=1)}
    if "cost below, fp" in tally.extras:
        alarms, misses = (tally.extras[f"cost below, {name}"] for name in ("fp", "fn"))
        totals["cost"] = (alarms[-1] - alarms + misses)[:-1]
    return totals


def _histograms(model: str, tally: Tally, classes: list[str]) -> list[Histogram]:
    steps = tally.fixed["steps"]
    if np.array_equal(steps, PROBABILITY_STEPS):
        kept = np.searchsorted(steps, np.arange(HISTOGRAM_BINS + 1) / HISTOGRAM_BINS)
    else:
        kept = np.arange(0, len(steps) + 3, 4)
        steps = steps[0] + (steps[-1] - steps[0]) / max(len(steps) - 1, 1) * np.arange(kept[-1] + 1)
    # The last bin takes the scores on its right edge too.
    belows = [tally.extras[f"weight below, {name}"][[*kept[:-1], -1]] for name in ("fp", "fn")]
    return [
        Histogram(model=model, of=name, edges=steps[kept].tolist(), shares=(np.diff(below) / below[-1]).tolist())
        for name, below in zip(classes, belows, strict=True)
        if below[-1] > 0
    ]


def charts(overview: Overview) -> ChartData:
    sweeps, histograms = [], []
    for model, tally in overview.tallies.items():
        if "steps" in tally.fixed:
            totals = _swept_totals(tally)
            metrics = decision_metrics(Options(costs="cost" in totals))
            values = {metric.name: series(metric.formula(totals)) for metric in metrics if metric.name in SWEPT}
            sweeps.append(Sweep(model=model, thresholds=tally.fixed["steps"].tolist(), values=values))
            histograms += _histograms(model, tally, list(overview.classes))
    return ChartData(
        curves=scoring.curve_charts(overview, binary=True),
        sweeps=sweeps,
        histograms=histograms,
        calibration=scoring.calibration_charts(overview),
    )


def trivial(overview: Overview) -> Trivial:
    """Decides for the commoner class, and scores every row with the share of positives."""
    positives = overview.truth.total("support")
    support = np.array([overview.truth.total("weight") - positives, positives])
    commonest, shares = int(support.argmax()), support / support.sum()
    totals = {"cells": np.outer(support, np.arange(2) == commonest).ravel()}
    decided = (m for m in overview.metrics.values() if m.needs == "decisions" and m.name != "cost")
    values = {metric.name: number(metric.formula(totals)) for metric in decided}
    found = Trivial(description=f"always predicting “{overview.classes[commonest]}”", values=values)
    if costed := [tally for tally in overview.tallies.values() if "stakes" in tally.sums]:
        found["costs"] = (costed[0].total("stakes")[2, ::-1] / support.sum()).tolist()
        values["cost"] = found["costs"][commonest]
    if support.all():
        values |= {"roc_auc": 0.5, "average_precision": float(shares[1]), "ks": 0.0}
    values |= {"log_loss": float(shares @ surprise(shares)), "brier": float(shares.prod())}
    return found


TASK = Task(
    primaries=("roc_auc", "f1"),
    shown=("roc_auc", "recall", "precision", "f1", "average_precision", "specificity", "accuracy", "log_loss", "ece"),
    can_give=scoring.thresholded_can_give,
    decide=scoring.decide_by_threshold,
    rankings=rankings,
    tally=tally,
    charts=charts,
    trivial=trivial,
    mistakes=scoring.wrong_decisions,
    severity=lambda rows, output, _: scoring.wrong_way(output, rows.truth),
)
