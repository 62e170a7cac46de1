"""Costs, calibration and curves for charts."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from evalreport.metrics.metric import Array
from evalreport.metrics.scores import calibration_bin
from evalreport.metrics.tally import Tally
from evalreport.result import Calibration, CurvePoints
from evalreport.rows import Output
from evalreport.tasks.batch import Batch
from evalreport.tasks.task import Overview, series


def in_threshold_units(scores: Array, scale: str) -> Array:
    """A threshold on logits is a probability."""
    return expit(scores.astype(np.float64, copy=False)) if scale == "logit" else scores


def cost_tally(batch: Batch, truth: Array, predicted: Array) -> Tally:
    if not batch.rows.costs:
        return Tally()
    at_stake = np.where(truth, batch.rows.costs["fn"], batch.rows.costs["fp"])
    error_costs = [batch.add(values, truth.view(np.uint8), 2) for values in (None, np.square(at_stake), at_stake)]
    return Tally({"cost": batch.add(at_stake * (truth != predicted)), "error_costs": np.stack(error_costs, axis=1)})


def cell_of(truth: Array, predicted: Array) -> Array:
    """Each row's cell: TN, FP, FN or TP."""
    cell: Array = truth.view(np.uint8) * np.uint8(2) + predicted.view(np.uint8)
    return cell


def wrong_way(output: Output, truth: Array) -> Array | None:
    """The probability that the model gives to the opposite of the truth."""
    if output.scores is None or output.scale == "raw":
        return None
    gap: Array = np.abs(truth - in_threshold_units(output.scores, output.scale))
    return gap


def reliability(batch: Batch, probabilities: Array, happened: Array) -> Array:
    """For each block, bin and outcome: the weight, and the summed probability."""
    bins = batch.job.options.calibration_bins
    cell = calibration_bin(probabilities, bins) * 2 + happened
    sums = [batch.add(values, cell, 2 * bins) for values in (None, probabilities)]
    return np.stack(sums, axis=-1).reshape(-1, bins, 2, 2)


def calibration_charts(overview: Overview) -> list[Calibration]:
    charts = []
    for model, tally in overview.tallies.items():
        if "reliability" in tally.sums:
            bins = tally.total("reliability")
            bins = bins[bins[..., 0].sum(axis=-1) > 0]
            weight, stated = bins.sum(axis=1).T
            charts.append(
                Calibration(
                    model=model,
                    predicted=(stated / weight).tolist(),
                    observed=(bins[:, 1, 0] / weight).tolist(),
                    shares=(weight / weight.sum()).tolist(),
                )
            )
    return charts


def curve_charts(overview: Overview, classes: Mapping[int, str | None] | None = None) -> list[CurvePoints]:
    """Of these classes, by their positions in the tallies. By default, of the notable ones."""
    charts: list[CurvePoints] = []
    for model, tally in overview.tallies.items():
        for cls, name in (classes or {cls: overview.classes[cls] for cls in overview.notable}).items():
            if "points" in tally.fixed and tally.fixed["points"][cls] is not None:
                fpr, recall, precision = (series(values.round(5)) for values in tally.fixed["points"][cls])
                charts.append({"model": model, "class": name, "fpr": fpr, "recall": recall, "precision": precision})
    return charts
