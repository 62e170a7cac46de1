"""Tallies of each class's ROC and precision-recall curve."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from evalreport.metrics.curves import Curve
from evalreport.metrics.rank_histogram import Ranked
from evalreport.metrics.tally import Tally
from evalreport.rows import Array
from evalreport.tasks.batch import Batch

CLASS_CURVES = ("roc_auc", "average_precision")


# More that a task wants from the same sort, given the output's position and the class's.
Also = Callable[[int, int, Ranked, Curve | None], Tally]


def curve_tally(
    ranked: Ranked, curve: Curve | None, names: Sequence[str], blocks: Array | None, block_count: int, paired: bool
) -> tuple[Tally, Array | None]:
    """Also, if `paired`, each row's influence on the AUC, from which DeLong's covariances come."""
    fixed: dict[str, Any] = {name: curve.values[name] if curve else np.nan for name in names}
    if blocks is None:
        return Tally(fixed=fixed), None
    influences = {name: np.zeros(block_count) for name in names}
    by_row = np.zeros(len(blocks)) if paired else None
    for side, of_rows in curve.influences(ranked) if curve else ():
        side_blocks = blocks.take(side.rows, mode="clip").astype(np.intp)
        for name, influence in of_rows.items():
            influences[name] += np.bincount(
                side_blocks, influence if side.weights is None else influence * side.weights, block_count
            )
        if by_row is not None:
            by_row[side.rows] = of_rows["roc_auc"]
    return Tally(fixed=fixed, influences=influences), by_row


def curve_of(ranked: Ranked, names: Sequence[str]) -> Curve | None:
    return Curve(ranked.histogram, with_ks="ks" in names) if ranked.histogram.counts.all() else None


def class_curves(batch: Batch, classes: int, names: Sequence[str], also: Also | None, keep_rows: bool) -> list[Tally]:
    """For each output, the curves of each class against the rest, with the classes on the last axis."""
    job, outputs = batch.job, batch.rows.outputs
    scored = [training for training, output in enumerate(outputs) if output.scores is not None]
    tallies = [Tally() for _ in outputs]
    if not scored:
        return tallies

    def one(key: tuple[int, int]) -> tuple[Tally, Array | None, Tally]:
        cls, training = key
        ranked = batch.rank((training, cls), keep_rows or job.intervals)
        curve = curve_of(ranked, names)
        other = also(training, cls, ranked, curve) if also else Tally()  # first, while less memory is held
        tally, by_row = curve_tally(ranked, curve, names, batch.blocks, batch.block_count, "delong" in job.exact_tests)
        if training in job.charted:
            tally.fixed["points"] = curve.points() if curve else None
        return tally, by_row, other

    results = batch.each(one, product(range(classes), scored))
    by_training: dict[int, list[Tally]] = {training: [] for training in scored}
    for _ in range(classes):
        of_class, by_rows, others = zip(*(next(results) for _ in scored), strict=True)
        for training, tally, other in zip(scored, of_class, others, strict=True):
            by_training[training].append(tally)
            tallies[training] += other
        if "delong" in job.exact_tests:
            for tally, products in zip(of_class, gram(by_rows), strict=True):
                tally.extras["delong"] = products
    return [
        tally + _stacked(by_training[training]) if training in by_training else tally
        for training, tally in enumerate(tallies)
    ]


def gram(vectors: Sequence[Array], step: int = 1 << 14) -> Array:
    """The products of every pair, without a copy of them all."""
    products = np.zeros((len(vectors), len(vectors)))
    for start in range(0, len(vectors[0]), step):
        part = np.stack([vector[start : start + step] for vector in vectors])
        # For a few vectors, waking the linear algebra library's threads costs more than they save.
        products += np.einsum("ik,jk->ij", part, part) if len(part) <= 4 else part @ part.T
    return products


def _stacked(by_class: list[Tally]) -> Tally:
    first = by_class[0]
    fixed = {name: [tally.fixed[name] for tally in by_class] for name in first.fixed}
    return Tally(
        fixed={name: values if name == "points" else np.array(values) for name, values in fixed.items()},
        influences={name: np.column_stack([tally.influences[name] for tally in by_class]) for name in first.influences},
        extras={name: np.array([tally.extras[name] for tally in by_class]) for name in first.extras},
    )
