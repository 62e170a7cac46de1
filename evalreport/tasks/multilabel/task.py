"""A multilabel task's tallies and blind guess."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.align.decoding import by_row
from evalreport.label_sets import as_flags, as_sets, in_either, is_sets, members
from evalreport.metrics.decisions import TN
from evalreport.metrics.metric import Array
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.result import ChartData
from evalreport.rows import Output, Rows
from evalreport.tasks.batch import Batch, Rankings
from evalreport.tasks.classification import scoring
from evalreport.tasks.classification.curves import CLASS_CURVES, class_curves, curve_of, curve_tally
from evalreport.tasks.classification.small_curves import SmallCurves, is_small, small_class_curves
from evalreport.tasks.classification.task import ThresholdClassifier
from evalreport.tasks.task import BlindGuess, Overview, with_constant

POOLED = "pooled"


def _any_wrong(rows: Rows, output: Output) -> Array:
    wrong = rows.truth != output.predicted
    return by_row(wrong if rows.known is None else wrong & rows.known)


def _known(rows: Rows) -> list[Array | None]:
    """For each class, the rows whose label for it is known, or None for all."""
    return [None] * rows.truth.shape[1] if rows.known is None else list(rows.known.T)


def _of_cells(batch: Batch, rows: Array) -> Batch:
    """With an entry for each of some cells, given their rows."""
    bare = Rows(batch.rows.truth, (), weights=batch.rows.weights, costs=batch.rows.costs)
    return replace(batch, rows=bare.take(rows), blocks=None if batch.blocks is None else batch.blocks[rows])


def _columns(batch: Batch, classes: Array) -> tuple[Array, int]:
    """These classes' columns in a tally, and its width. The classes that no row holds may share the last."""
    if batch.held is None:
        return classes, batch.job.classes
    return np.searchsorted(batch.held, classes), min(len(batch.held) + 1, batch.job.classes)


def _support(batch: Batch) -> Tally:
    if is_sets(batch.rows.truth):
        rows, classes = members(batch.rows.truth)
        support = _of_cells(batch, rows).add(None, *_columns(batch, classes))
    else:
        support = np.column_stack([batch.add(column) for column in batch.rows.truth.T])
    if batch.rows.known is None:
        return Tally({"support": support, "known": np.broadcast_to(batch.add()[:, None], support.shape)})
    return Tally({"support": support, "known": np.column_stack([batch.add(column) for column in batch.rows.known.T])})


def _tally_of_sets(batch: Batch, predicted: Array) -> Tally:
    """Looks only at the cells that the truth or the prediction holds. All others are true negatives."""
    rows, classes, in_truth, in_predicted = in_either(batch.rows.truth, predicted)
    held, (columns, width) = _of_cells(batch, rows), _columns(batch, classes)
    cells = held.add(None, columns * 4 + scoring.cell_of(in_truth, in_predicted), 4 * width).reshape(-1, width, 4)
    cells[..., TN] = np.maximum(batch.add()[:, None] - cells.sum(axis=-1), 0)
    cells[:, np.bincount(columns, minlength=width) == len(batch.rows), TN] = 0  # whatever the weights' rounding
    cells[:, -1, TN] *= 1 + batch.job.classes - width
    if batch.rows.weights is None and batch.held is None:
        cells = cells.astype(np.int32)  # half the memory
    others = (batch.job.classes - np.bincount(rows, minlength=len(batch.rows))).astype(np.float64)
    weights, no = others * (1 if batch.rows.weights is None else batch.rows.weights), np.zeros(len(others), bool)
    return (
        Tally({"cells": cells, "right": batch.add(batch.rows.truth == predicted)})
        + scoring.cost_tally(held, in_truth, in_predicted)
        + scoring.cost_tally(replace(batch, rows=replace(batch.rows, weights=weights)), no, no)
    )


def _decision_tally(batch: Batch, output: Output) -> Tally:
    if output.predicted is None:
        return Tally()
    if is_sets(output.predicted):
        return _tally_of_sets(batch, output.predicted)
    predicted = output.predicted if batch.rows.known is None else output.predicted & batch.rows.known
    columns = list(zip(batch.rows.truth.T, predicted.T, strict=True))
    cells = (
        batch.add(known, scoring.cell_of(*column), 4) for column, known in zip(columns, _known(batch.rows), strict=True)
    )
    sums = {
        "cells": np.stack(list(cells), axis=1),
        "right": batch.add(~_any_wrong(batch.rows, output)),
    }
    return sum((scoring.cost_tally(batch, *column) for column in columns), Tally(sums))


def _pooled_tally(batch: Batch, training: int) -> Tally:
    if (training, POOLED) not in batch.rankings:
        return Tally()
    ranked = batch.rank((training, POOLED), keep_rows=batch.job.intervals)
    blocks = None if batch.blocks is None else np.tile(batch.blocks, batch.job.classes)
    curve = curve_of(ranked, CLASS_CURVES)
    tally, _ = curve_tally(ranked, curve, CLASS_CURVES, blocks, batch.block_count, paired=False)
    return Tally(
        fixed={f"{name}_micro": tally.fixed[name] for name in CLASS_CURVES},
        influences={f"{name}_micro": influences for name, influences in tally.influences.items()},
    )


def _small_curves(batch: Batch, output: Output) -> SmallCurves:
    assert output.scores is not None
    truth, known = batch.rows.truth, batch.rows.known
    negative = ~truth if known is None else known & ~truth
    return SmallCurves(batch, *(np.ascontiguousarray(cells.T) for cells in (output.scores, truth, negative)))


def _always(flags: Array, rows: Rows) -> Rows:
    return with_constant(rows, as_sets(*members(flags[None]), 1).reshape(()) if is_sets(rows.truth) else flags)


class Multilabel(ThresholdClassifier):
    primaries = ("f1_macro", "roc_auc_macro")
    shown = (
        "f1_macro",
        "recall_macro",
        "precision_macro",
        "subset_accuracy",
        "f1_micro",
        "hamming_loss",
        "roc_auc_macro",
        "average_precision_macro",
    )

    def columns(self, rows: Rows, output: Output, classes: Sequence[str]) -> dict[str, Array]:
        predicted = None if output.predicted is None else as_flags(output.predicted, len(classes))
        rows = replace(rows, truth=as_flags(rows.truth, len(classes)))
        return super().columns(rows, replace(output, predicted=predicted), classes)

    def rankings(self, rows: Rows) -> Rankings:
        def pooled(scores: Array) -> Ranking:
            weights = None if rows.weights is None else np.tile(rows.weights, scores.shape[1])
            return Ranking(
                scores.ravel("F"), rows.truth.ravel("F"), weights, None if rows.known is None else rows.known.ravel("F")
            )

        found: Rankings = {}
        for training, output in enumerate(rows.outputs):
            if (scores := output.scores) is not None:
                found |= {
                    (training, cls): partial(Ranking, scores[:, cls], rows.truth[:, cls], rows.weights, known)
                    for cls, known in enumerate(_known(rows))
                }
                found[training, POOLED] = partial(pooled, scores)
        return found

    def tally(self, batch: Batch) -> list[Tally]:
        outputs, support = batch.rows.outputs, _support(batch)

        def of_output(training: int) -> Tally:
            return _decision_tally(batch, outputs[training]) + _pooled_tally(batch, training)

        # With many classes, a second thread would keep much memory and save little time.
        sums = (map if is_sets(batch.rows.truth) else batch.each)(of_output, range(len(outputs)))
        if is_small(batch):
            curves = small_class_curves(batch, partial(_small_curves, batch))
        else:
            curves = class_curves(batch, batch.job.classes, CLASS_CURVES, None, keep_rows=False)
        return [support + first + second for first, second in zip(sums, curves, strict=True)]

    def charts(self, overview: Overview) -> ChartData:
        return ChartData(curves=scoring.curve_charts(overview))

    def blind_guess(self, overview: Overview) -> BlindGuess:
        always = overview.truth.total("support") > overview.truth.total("known") / 2
        return BlindGuess(
            "always giving each class its commoner answer" if always.any() else "never predicting any class",
            partial(_always, always),
            lambda batch, output: _support(batch) + _decision_tally(batch, output),
        )

    def mistakes(self, rows: Rows, output: Output, tolerance: float) -> Array:
        return _any_wrong(rows, output)

    def severity(self, rows: Rows, output: Output, baseline: Output) -> Array | None:
        gaps = scoring.wrong_way(output, rows.truth)
        return None if gaps is None else (gaps * (rows.truth != output.predicted)).max(axis=1)
