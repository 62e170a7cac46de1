"""Each row may belong to any number of classes: one binary decision for each."""

from functools import partial

import numpy as np

from evalreport.metrics.metric import Array
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.predictions import Output, Rows
from evalreport.result import ChartData, Trivial
from evalreport.tasks import scoring
from evalreport.tasks.batch import Batch, Rankings
from evalreport.tasks.ranks import CLASS_CURVES, class_curves, curve_of, curve_tally
from evalreport.tasks.task import Overview, Task, number

POOLED = "pooled"


def rankings(rows: Rows) -> Rankings:
    classes = rows.truth.shape[1]

    def pooled(scores: Array) -> Ranking:
        weights = None if rows.weights is None else np.tile(rows.weights, classes)
        return Ranking(scores.ravel("F"), rows.truth.ravel("F"), weights)

    found: Rankings = {}
    for run, output in enumerate(rows.outputs):
        if (scores := output.scores) is not None:
            found |= {
                (run, cls): partial(Ranking, scores[:, cls], rows.truth[:, cls], rows.weights) for cls in range(classes)
            }
            found[run, POOLED] = partial(pooled, scores)
    return found


def mistakes(rows: Rows, output: Output, _: float = 0) -> Array:
    return np.asarray(scoring.wrong_decisions(rows, output).any(axis=1))


def _decision_tally(batch: Batch, output: Output) -> Tally:
    if output.predicted is None:
        return Tally()
    columns = list(zip(batch.rows.truth.T, output.predicted.T, strict=True))
    sums = {
        "cells": np.stack([batch.add(None, scoring.cell_of(*column), 4) for column in columns], axis=1),
        "right": batch.add(~mistakes(batch.rows, output)),
    }
    return sum((scoring.cost_tally(batch, *column) for column in columns), Tally(sums))


def _pooled_tally(batch: Batch, run: int) -> Tally:
    if (run, POOLED) not in batch.rankings:
        return Tally()
    ranked = batch.rank((run, POOLED), keep_rows=batch.job.intervals)
    blocks = None if batch.blocks is None else np.tile(batch.blocks, batch.job.classes)
    tally, _ = curve_tally(ranked, curve_of(ranked), CLASS_CURVES, blocks, batch.block_count, paired=False)
    return Tally(
        fixed={f"{name}_micro": tally.fixed[name] for name in CLASS_CURVES},
        pulls={f"{name}_micro": pulls for name, pulls in tally.pulls.items()},
    )


def tally(batch: Batch) -> list[Tally]:
    outputs = batch.rows.outputs
    support = Tally({"support": np.column_stack([batch.add(column) for column in batch.rows.truth.T])})
    sums = batch.each(lambda run: _decision_tally(batch, outputs[run]) + _pooled_tally(batch, run), range(len(outputs)))
    curves = class_curves(batch, batch.job.classes, CLASS_CURVES, None, keep_rows=False)
    return [support + first + second for first, second in zip(sums, curves, strict=True)]


def trivial(overview: Overview) -> Trivial:
    """Gives each class its commoner answer."""
    support, weight = overview.truth.total("support"), overview.truth.total("weight")
    always, others = support > weight / 2, weight - support
    totals = {
        "cells": np.column_stack([~always * others, always * others, ~always * support, always * support]),
        "support": support,
    }
    by_rows = ("subset_accuracy", "cost")
    decided = (
        m for m in overview.metrics.values() if m.needs == "decisions" and not m.per_class and m.name not in by_rows
    )
    description = "always giving each class its commoner answer" if always.any() else "never predicting any class"
    return Trivial(description=description, values={metric.name: number(metric.formula(totals)) for metric in decided})


def severity(rows: Rows, output: Output, _: Output) -> Array | None:
    gaps = scoring.wrong_way(output, rows.truth)
    return None if gaps is None else (gaps * scoring.wrong_decisions(rows, output)).max(axis=1)


TASK = Task(
    primaries=("f1_macro", "roc_auc_macro"),
    shown=(
        "f1_macro",
        "recall_macro",
        "precision_macro",
        "subset_accuracy",
        "f1_micro",
        "hamming_loss",
        "roc_auc_macro",
        "average_precision_macro",
    ),
    can_give=scoring.thresholded_can_give,
    decide=scoring.decide_by_threshold,
    rankings=rankings,
    tally=tally,
    charts=lambda overview: ChartData(curves=scoring.curve_charts(overview)),
    trivial=trivial,
    mistakes=mistakes,
    severity=severity,
)
