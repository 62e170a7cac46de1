"""The class curves of a small slice, all at once. Class by class, the time would go on calls and not on rows.

The values and pulls are those of `metrics.curves`, with every row as a cut. Arrays have the axes (class, row).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.metrics.metric import ratio
from evalreport.metrics.tally import Tally
from evalreport.rows import Array, Output
from evalreport.tasks.batch import Batch

MOST_ROWS, MOST_CELLS = 1000, 1 << 20


def is_small(batch: Batch) -> bool:
    """A whole slice, of which no curve is drawn."""
    rows = len(batch.rows)
    return batch.histograms is None and batch.job.is_slice and rows <= min(MOST_ROWS, MOST_CELLS // batch.job.classes)


def small_class_curves(
    batch: Batch, curves: Callable[[Output], "SmallCurves"], also: Callable[["SmallCurves"], Tally] | None = None
) -> list[Tally]:
    """As `class_curves` gives them."""
    tallies, on_auc = [Tally() for _ in batch.rows.outputs], {}
    for training, output in enumerate(batch.rows.outputs):
        if output.scores is not None:
            tally, influences = (own := curves(output)).tally()
            tallies[training] = tally + also(own) if also else tally
            if "delong" in batch.job.exact_tests:
                on_auc[training] = influences
    if on_auc:
        stacked = np.stack(list(on_auc.values()), axis=1)
        for training, products in zip(on_auc, (stacked @ stacked.transpose(0, 2, 1)).transpose(1, 0, 2), strict=True):
            tallies[training].extras["delong"] = products
    return tallies


@dataclass(frozen=True)
class SmallCurves:
    batch: Batch
    scores: Array
    positive: Array
    negative: Array  # a row may be neither

    @cached_property
    def _order(self) -> tuple[Array, Array, Array]:
        """As flat indices: the cells by rising score; and in a running sum, where each cell's ties start and end."""
        classes, rows = self.scores.shape
        lines = np.arange(classes)[:, None]
        order = np.argsort(self.scores, axis=1) + lines * rows
        ordered, places = self.scores.take(order), np.arange(rows + 1) + lines * (rows + 1)
        rises = np.ones(places.shape, bool)
        rises[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
        start, end = np.empty_like(order), np.empty_like(order)
        start.put(order, np.maximum.accumulate(places * rises, axis=1)[:, :-1])
        end.put(order, np.minimum.accumulate(np.where(rises, places, places.size)[:, ::-1], axis=1)[:, -2::-1])
        return order, start, end

    def running(self, values: Array, downward: bool = False) -> tuple[Array, Array, Array]:
        """For each cell, the sum below its score (or above it) without its ties and with them; and each class's sum."""
        (order, start, end), turn = self._order, slice(None, None, -1 if downward else 1)
        sums = np.zeros((len(order), order.shape[1] + 1))
        np.cumsum(values.take(order)[:, turn], axis=1, out=sums[:, turn][:, 1:])
        without, with_ties = (start, end)[turn]
        return sums.take(without), sums.take(with_ties), sums[:, turn][:, -1:]

    def weighed(self, values: Array) -> Array:
        weighed: Array = values * (1.0 if self.batch.rows.weights is None else self.batch.rows.weights)
        return weighed

    def mean(self, values: Array) -> Array:
        """Over each class's positives."""
        hits = self.weighed(self.positive)
        return ratio((hits * values).sum(axis=1, keepdims=True), hits.sum(axis=1, keepdims=True))

    @cached_property
    def defined(self) -> Array:
        return np.asarray(self.positive.any(axis=1) & self.negative.any(axis=1))[:, None]

    @cached_property
    def _found(self) -> tuple[Array, Array, Array]:
        return self.running(self.weighed(self.positive), downward=True)

    @cached_property
    def outranked(self) -> Array:
        """The share of positives that beat each cell, a tie counting half."""
        above, found, positives = self._found
        return ratio(above + found, 2 * positives)

    def tally(self) -> tuple[Tally, Array]:
        """Also each cell's influence on the AUC."""
        below, up_to, negatives = self.running(self.weighed(self.negative))
        _, found, positives = self._found
        flagged = np.maximum(negatives - below + found, np.finfo(float).tiny)
        beaten, precision = ratio(below + up_to, 2 * negatives), found / flagged
        auc, average = (np.where(self.defined, self.mean(values), np.nan) for values in (beaten, precision))
        fixed = {"roc_auc": auc[:, 0], "average_precision": average[:, 0]}
        if self.batch.blocks is None:
            return Tally(fixed=fixed), np.zeros(0)

        def per_weight(side: Array, weight: Array) -> Array:
            count = side.sum(axis=1, keepdims=True)
            return ratio(np.sqrt(count / np.maximum(count - 1, 1)), weight) * side

        per_negative, per_positive = per_weight(self.negative, negatives), per_weight(self.positive, positives)
        reach = self.weighed(self.positive) / flagged
        reached, diluted = self.running(reach)[1], self.running(reach * precision)[1]
        on_auc = (self.outranked - auc) * per_negative + (beaten - auc) * per_positive
        on_average = (precision - average + (reached - diluted)) * per_positive
        on_average -= diluted * per_negative * ratio(negatives, positives)
        of_cells = [np.where(self.defined, influences, 0) for influences in (on_auc, on_average)]
        return Tally(fixed=fixed, influences=dict(zip(fixed, map(self._by_block, of_cells), strict=True))), of_cells[0]

    def _by_block(self, values: Array) -> Array:
        assert self.batch.blocks is not None
        cells = self.batch.blocks.astype(np.intp) * len(values) + np.arange(len(values))[:, None]
        sums = np.bincount(cells.ravel(), self.weighed(values).ravel(), self.batch.block_count * len(values))
        return sums.reshape(-1, len(values))
