"""A binary task's tallies and blind guess."""

from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
from scipy.special import expit

from evalreport.metrics.curves import Curve
from evalreport.metrics.fairness import cells_by
from evalreport.metrics.metric import Array, Metric, Term
from evalreport.metrics.rank_histogram import Ranked, RankHistogram
from evalreport.metrics.scores import surprise
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.result import ChartData
from evalreport.rows import Output, Rows
from evalreport.tasks.batch import Batch, Job, Rankings
from evalreport.tasks.binary import cut_tallies, sweep
from evalreport.tasks.classification import scoring
from evalreport.tasks.classification.curves import class_curves
from evalreport.tasks.classification.task import ThresholdClassifier, one_row_a_class
from evalreport.tasks.task import BlindGuess, Overview, with_constant

CURVES = ("roc_auc", "average_precision", "ks")


def _log_losses(rows: Rows, output: Output) -> Array:
    assert output.scores is not None
    if output.scale == "logit":  # directly, since 1 − p has lost its digits where p is near 1
        return surprise(expit(output.scores * (2.0 * rows.truth - 1)))
    return surprise(np.abs(output.scores.astype(np.float64, copy=False).clip(0, 1) - ~rows.truth))


def _sums(batch: Batch, output: Output) -> Tally:
    truth = batch.rows.truth
    sums = {"support": batch.add(truth)}
    if output.predicted is not None:
        sums["cells"] = batch.add(None, scoring.cell_of(truth, output.predicted), 4)
        sums |= scoring.cost_tally(batch, truth, output.predicted).sums
    if output.scores is not None and output.scale != "raw":
        probabilities = scoring.in_threshold_units(output.scores, output.scale).clip(0, 1)
        wide = probabilities.astype(np.float64, copy=False)
        sums["log_loss"] = batch.add(_log_losses(batch.rows, output))
        sums["brier"] = batch.add(np.square(wide - truth))
        sums["reliability"] = scoring.reliability(batch, probabilities, truth)
    return Tally(sums)


def _cells_by_group(batch: Batch, output: Output) -> Tally:
    """Only all rows come with their slices."""
    if output.predicted is None or not (batch.job.groupings and batch.rows.slices):
        return Tally()
    cell, sums = scoring.cell_of(batch.rows.truth, output.predicted), {}
    for columns, (entry, groups) in batch.job.groupings.items():
        in_group = np.multiply(batch.rows.slices[entry], 4, dtype=np.intp) + cell
        sums[cells_by(columns)] = batch.add(None, in_group, 4 * groups).reshape(-1, groups, 4)
    return Tally(sums)


def _without_class_axis(tally: Tally) -> Tally:
    fixed = {name: value[0] if name in CURVES else value for name, value in tally.fixed.items()}
    return replace(
        tally, fixed=fixed, influences={name: influences[:, 0] for name, influences in tally.influences.items()}
    )


class Binary(ThresholdClassifier):
    primaries = ("roc_auc", "f1")
    shown = ("roc_auc", "recall", "precision", "f1", "average_precision", "specificity", "accuracy", "log_loss", "ece")

    def row_loss(self, metric: Metric) -> Term:
        return _log_losses if metric.loss == "log_loss" else super().row_loss(metric)

    def binning_error(self, job: Job, histogram: RankHistogram) -> float:
        return cut_tallies.binning_error(job, histogram)

    def rankings(self, rows: Rows) -> Rankings:
        # Logits are ranked as they are, since the sigmoid would make ties.
        scored = (
            (training, output.scores) for training, output in enumerate(rows.outputs) if output.scores is not None
        )
        return {(training, 0): partial(Ranking, scores, rows.truth, rows.weights) for training, scores in scored}

    def tally(self, batch: Batch) -> list[Tally]:
        def along(training: int, cls: int, ranked: Ranked, curve: Curve | None) -> Tally:
            return sweep.sweep_tally(batch, training, cls, ranked, curve) + cut_tallies.cut_tally(
                batch, training, ranked
            )

        def curves() -> list[Tally]:
            return class_curves(batch, 1, CURVES, along, keep_rows=bool(batch.rows.costs))

        def row_sums() -> list[Tally]:
            return [batch.by_chunks(_sums, output) + _cells_by_group(batch, output) for output in batch.rows.outputs]

        ranks, sums = batch.each(call, [curves, row_sums])
        return [of_rows + _without_class_axis(of_ranks) for of_rows, of_ranks in zip(sums, ranks, strict=True)]

    def class_weights(self, tally: Tally) -> list[float]:
        return [float(tally.total("weight") - tally.total("support")), float(tally.total("support"))]

    def charts(self, overview: Overview) -> ChartData:
        return sweep.charts(overview) | cut_tallies.charts(overview)

    def blind_guess(self, overview: Overview) -> BlindGuess:
        """Decides for the commoner class, and scores every row with the share of positives."""
        weights = np.array(self.class_weights(overview.truth))
        commonest, share = int(weights.argmax()), np.array(weights[1] / weights.sum())
        costed = next((tally for tally in overview.tallies.values() if "error_costs" in tally.sums), None)
        return BlindGuess(
            f"always predicting “{overview.classes[commonest]}”",
            lambda rows: with_constant(one_row_a_class(rows), np.array(commonest == 1), share),
            _sums,
            (costed.total("error_costs")[2, ::-1] / weights.sum()).tolist() if costed else None,
        )

    def severity(self, rows: Rows, output: Output, baseline: Output) -> Array | None:
        return scoring.wrong_way(output, rows.truth)
