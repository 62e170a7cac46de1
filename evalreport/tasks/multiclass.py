"""Each row belongs to one of several classes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from evalreport.metrics.curves import Curve
from evalreport.metrics.ladder import Ranked
from evalreport.metrics.metric import Array, Need, ratio
from evalreport.metrics.scores import surprise
from evalreport.metrics.sorting import Ranking, Side
from evalreport.metrics.tally import Tally
from evalreport.predictions import Model, Output, Rows
from evalreport.result import ChartData, Confusion, Trivial
from evalreport.tasks import scoring
from evalreport.tasks.batch import CHUNK_CELLS, Batch, Key, Rankings
from evalreport.tasks.ranks import CLASS_CURVES, class_curves
from evalreport.tasks.task import Overview, Task, number


def can_give(model: Model) -> set[Need]:
    needs: set[Need] = {"decisions"}
    if "confidence" in model.gives:
        needs.add("confidence")
    if "scores" in model.gives:
        needs |= {"scores"} if model.scale == "raw" else {"scores", "probabilities", "confidence"}
    return needs


def _by_rows(work: Callable[[Array], Array], scores: Array) -> Array:
    """Keeps the temporary arrays small."""
    step = max(CHUNK_CELLS // scores.shape[1], 1)
    return np.concatenate([work(scores[start : start + step]) for start in range(0, max(len(scores), 1), step)])


def decide(output: Output, _: Array | None) -> Array | None:
    if output.predicted is not None or output.scores is None:
        return output.predicted
    return _by_rows(lambda part: part.argmax(axis=1).astype(np.int32), output.scores)


def _softmax_shifts(logits: Array) -> Array:
    """Taking a row's first and then its second from its logits gives log probabilities.

    Kept apart, they leave the top class's log probability exact where the probability itself would round to 1.
    """
    top = logits.max(axis=1).astype(np.float64)
    relative = np.exp(logits - top[:, None])
    relative[np.arange(len(top)), logits.argmax(axis=1)] = 0
    return np.column_stack([top, np.log1p(relative.sum(axis=1))])


def _probabilities(scores: Array, scale: str) -> Array:
    if scale != "logit":
        return scores
    relative = np.exp(scores - scores.max(axis=1, keepdims=True).astype(np.float64))
    probabilities: Array = relative / relative.sum(axis=1, keepdims=True)
    return probabilities


def rankings(rows: Rows) -> Rankings:
    def of_output(run: int, scores: Array, scale: str) -> Rankings:
        shifts = cache(lambda: np.ascontiguousarray(_by_rows(_softmax_shifts, scores).T))

        def of_class(cls: int) -> Ranking:
            values = scores[:, cls] - shifts()[0] - shifts()[1] if scale == "logit" else scores[:, cls]
            return Ranking(values, rows.truth == cls, rows.weights)

        return {(run, cls): partial(of_class, cls) for cls in range(scores.shape[1])}

    each = (of_output(run, out.scores, out.scale) for run, out in enumerate(rows.outputs) if out.scores is not None)
    return {key: ranking for of_one in each for key, ranking in of_one.items()}


def _decision_tally(batch: Batch, run: int) -> Tally:
    truth, predicted, classes = batch.rows.truth, batch.rows.outputs[run].predicted, batch.job.classes
    assert predicted is not None
    right = truth == predicted
    fn, tp = np.moveaxis(batch.add(None, truth * 2 + right, 2 * classes).reshape(-1, classes, 2), -1, 0)
    wrong = batch.add(~right, predicted, classes + 1)
    fp, support = wrong[:, :-1], fn + tp
    tn = np.maximum(support.sum(axis=1, keepdims=True) - support - fp, 0)
    sums = {
        "cells": np.stack([tn, fp, fn, tp], axis=-1),
        "support": support,
        "invalid": wrong[:, -1],
        "class_distance": batch.add(np.square(truth - predicted, dtype=np.float64)),
    }
    if run not in batch.job.charted:
        return Tally(sums)
    # Sparse, since a full matrix of 25,000 classes would take 5 GB. Imported here, as only this task pays for it.
    from scipy.sparse import csr_array

    weights = np.ones(len(truth)) if batch.rows.weights is None else batch.rows.weights
    return Tally(sums, extras={"confusion": csr_array((weights, (truth, predicted)), shape=(classes, classes + 1))})


def _score_sums(batch: Batch, output: Output) -> Tally:
    truth, scores, sums = batch.rows.truth, output.scores, {}
    if scores is not None:
        true_cells = np.arange(len(truth)), truth
        of_truth = scores[true_cells][:, None]
        # A tie goes to the class that comes first.
        ahead = (scores > of_truth) | ((scores == of_truth) & (np.arange(scores.shape[1]) < truth[:, None]))
        places = np.count_nonzero(ahead, axis=1)
        sums["top_k"] = batch.add(places < batch.job.options.top_k)
        if output.scale != "raw":
            probabilities = _probabilities(scores, output.scale)
            gaps = probabilities.astype(np.float64)
            sums["log_loss"] = batch.add(surprise(gaps[true_cells]))
            gaps[true_cells] -= 1
            sums["brier"] = batch.add(np.einsum("ij,ij->i", gaps, gaps))
            sums["reliability"] = scoring.reliability(batch, probabilities.max(axis=1), places == 0)
    if output.confidence is not None:
        sums["reliability"] = scoring.reliability(batch, output.confidence, truth == output.predicted)
    return Tally(sums)


def balanced_negatives(negatives: Side, truth: Array, support: Array) -> Side:
    """Weighted so that every other class counts the same, whatever its size."""
    weights = ratio(1.0, support)[truth.take(negatives.rows)]
    return replace(negatives, weights=weights if negatives.weights is None else weights * negatives.weights)


def balanced_key(key: Key) -> Key:
    """Where `Batch.ladders` has the ladder of those negatives."""
    return key[0], f"balanced {key[1]}"


def _pairs_tally(batch: Batch, by_block: Array, run: int, cls: int, ranked: Ranked, curve: Curve | None) -> Tally:
    """One class's share of the AUC over pairs of classes. Its rows are outranked in other classes' turns."""
    classes, negatives, positives = batch.job.classes, ranked.negatives, ranked.positives
    outranked, pulls = np.zeros((batch.block_count, classes)), np.zeros(batch.block_count)
    if curve:
        cell = others = batch.rows.truth.take(negatives.rows)
        if batch.blocks is not None:
            cell = batch.blocks.take(negatives.rows).astype(np.intp) * classes + others
        shares = curve.outranked(ranked) * (1 if negatives.weights is None else negatives.weights)
        outranked += np.bincount(cell, shares, outranked.size).reshape(outranked.shape)
    if curve and batch.blocks is not None:
        if batch.ladders is None:
            balanced = balanced_negatives(negatives, batch.rows.truth, by_block.sum(axis=0))
            passed, rivals = (
                balanced.weight_before(ranked.not_below) + balanced.weight_before(ranked.above),
                balanced.weight,
            )
        else:
            whole = batch.ladders[balanced_key((run, cls))]
            passed, rivals = whole.below + whole.up_to, whole.sides[0]
        beaten = passed / (2 * rivals)
        pull = ranked.of_positives(beaten - np.average(beaten, weights=ranked.ladder.hits)) / ranked.ladder.sides[1]
        pull *= (1 if positives.weights is None else positives.weights) / (round(rivals) + 1)
        pulls += np.bincount(batch.blocks.take(positives.rows), pull, len(pulls))
    rivalled = by_block * (np.arange(classes) != cls) * (curve is not None)
    return Tally({"outranked": outranked, "rivals": rivalled}, {"outranking": 0.0}, {"outranking": pulls})


def tally(batch: Batch) -> list[Tally]:
    classes, pairs = batch.job.classes, batch.job.pairs_of_classes

    def of_rows(run: int) -> Tally:
        return _decision_tally(batch, run) + batch.by_chunks(_score_sums, batch.rows.outputs[run], classes)

    sums = list(batch.each(of_rows, range(len(batch.rows.outputs))))
    also = partial(_pairs_tally, batch, sums[0].sums["support"]) if pairs else None
    curves = class_curves(batch, classes, CLASS_CURVES, also, keep_rows=pairs)
    return [first + second for first, second in zip(sums, curves, strict=True)]


def charts(overview: Overview) -> ChartData:
    confusion = []
    for model, tally in overview.tallies.items():
        cells = tally.extras["confusion"].tocoo()
        truth, predicted, counts = (values.tolist() for values in (cells.row, cells.col, cells.data))
        confusion.append(Confusion(model=model, truth=truth, predicted=predicted, counts=counts))
    curves, calibration = scoring.curve_charts(overview), scoring.calibration_charts(overview)
    return ChartData(confusion=confusion, curves=curves, calibration=calibration)


def trivial(overview: Overview) -> Trivial:
    """Decides for the commonest class, and scores every row with the classes' shares."""
    support = overview.truth.total("support")
    commonest, weight, shares = int(support.argmax()), support.sum(), support / support.sum()
    places = np.arange(len(support))
    chosen = places == commonest
    totals = {
        "cells": np.column_stack(
            [~chosen * (weight - support), chosen * (weight - support), ~chosen * support, chosen * support]
        ),
        "support": support,
        "weight": weight,
        "invalid": np.zeros(()),
        "class_distance": support @ (places - commonest) ** 2,
    }
    decided = (m for m in overview.metrics.values() if m.needs == "decisions" and not m.per_class)
    values = {metric.name: number(metric.formula(totals)) for metric in decided}
    values |= {"log_loss": float(shares @ surprise(shares)), "brier": float(1 - shares @ shares)}
    if np.count_nonzero(support) > 1:
        values |= dict.fromkeys(("roc_auc_macro", "roc_auc_weighted", "roc_auc_ovo"), 0.5)
    return Trivial(description=f"always predicting “{overview.classes[commonest]}”", values=values)


def severity(rows: Rows, output: Output, _: Output) -> Array | None:
    if output.confidence is not None or output.scores is None or output.scale == "raw":
        return output.confidence
    return _by_rows(lambda part: _probabilities(part, output.scale).max(axis=1), output.scores)


TASK = Task(
    primaries=("f1_macro",),
    shown=("f1_macro", "accuracy", "recall_macro", "precision_macro", "mcc", "roc_auc_macro", "log_loss", "ece"),
    can_give=can_give,
    decide=decide,
    rankings=rankings,
    tally=tally,
    charts=charts,
    trivial=trivial,
    mistakes=scoring.wrong_decisions,
    severity=severity,
)
