"""ROC AUC, average precision and KS from a rank histogram, and each row's influence on them.

A row's influence is the derivative of the value by its weight. Summed over a block, it tells what leaving that block
out would do, without ranking the rest again.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evalreport.metrics.lazy import lazy
from evalreport.metrics.metric import Array
from evalreport.metrics.rank_histogram import Ranked, RankHistogram
from evalreport.metrics.sorting import Side

CURVE_POINTS = 48
STRETCH = 1 << 16  # rows whose temporary arrays fit the processor's cache


@dataclass(frozen=True)
class _Stretch:
    """The rates at some of a rank histogram's cuts."""

    histogram: RankHistogram
    cuts: slice

    @lazy
    def flagged(self) -> Array:
        flagged: Array = self.histogram.sides[0] - self.histogram.below[self.cuts]
        flagged += self.histogram.found[self.cuts]
        return flagged

    @property
    def precision(self) -> Array:
        precision: Array = self.histogram.found[self.cuts] / self.flagged
        return precision

    @property
    def beaten(self) -> Array:
        """The share of negatives that each cut beats, a tie counting half."""
        beaten: Array = self.histogram.below[self.cuts] + self.histogram.up_to[self.cuts]
        beaten /= 2 * self.histogram.sides[0]
        return beaten

    @property
    def beating(self) -> Array:
        """The share of positives on or above each cut, and above the last."""
        found, start, count = self.histogram.found, self.cuts.start, len(self.histogram.hits[self.cuts]) + 1
        return np.append(found[start : start + count] / found[0], 0)[:count]

    def widest_gaps(self) -> list[tuple[float, int, bool]]:
        """Recall − FPR at its highest and lowest: the gap, its cut, and whether the threshold lies just above."""
        histogram, cuts = self.histogram, self.cuts
        found, positives, negatives = histogram.found[cuts], histogram.found[0], histogram.sides[0]
        at = found / positives + histogram.below[cuts] / negatives
        above = (found - histogram.hits[cuts]) / positives + histogram.up_to[cuts] / negatives
        top, bottom = int(at.argmax()), int(above.argmin())
        return [(at[top] - 1, cuts.start + top, False), (above[bottom] - 1, cuts.start + bottom, True)]


@dataclass(frozen=True)
class Curve:
    """Of a rank histogram that holds both kinds of row."""

    histogram: RankHistogram
    with_ks: bool = True

    def _stretches(self) -> Iterator[_Stretch]:
        cuts = len(self.histogram.hits)
        step = max(STRETCH * cuts // int(self.histogram.counts.sum()), STRETCH // 16) + 1
        return (_Stretch(self.histogram, slice(at, at + step)) for at in range(0, cuts, step))

    @lazy
    def _widest_gap(self) -> tuple[float, int, bool]:
        return max((gap for stretch in self._stretches() for gap in stretch.widest_gaps()), key=lambda gap: abs(gap[0]))

    @lazy
    def values(self) -> dict[str, float]:
        sums = np.zeros(3)
        for stretch in self._stretches():
            hits = self.histogram.hits[stretch.cuts]
            sums += (hits * stretch.beaten).sum(), (hits * stretch.precision).sum(), hits.sum()
        auc, precision, _ = (sums / sums[2]).tolist()
        ks = {"ks": float(abs(self._widest_gap[0]))} if self.with_ks else {}
        return {"roc_auc": auc, "average_precision": precision} | ks

    def outranked(self, ranked: Ranked) -> Iterator[tuple[Ranked, Array]]:
        """Some negatives at a time, and for each the share of positives that beat it."""
        for stretch in self._stretches():
            part = ranked.between(stretch.cuts)
            yield part, part.of_negatives(stretch.beating, tie=0.5)

    def influences(self, ranked: Ranked) -> Iterator[tuple[Side, dict[str, Array]]]:
        """Some negatives or positives at a time, and their influences on each metric for each unit of weight."""
        histogram, auc, average = self.histogram, self.values["roc_auc"], self.values["average_precision"]
        # With n − 1 in place of n, the squares of AUC's influences sum to DeLong's variance.
        per_negative, per_positive = np.sqrt(histogram.counts / np.maximum(histogram.counts - 1, 1)) / histogram.sides
        dilution = -per_negative * histogram.sides[0] / histogram.sides[1]
        reached = diluted = np.zeros(1)
        for stretch in self._stretches():
            part, precision = ranked.between(stretch.cuts), stretch.precision
            # A row also changes the precision at every cut that it reaches.
            reach = histogram.hits[stretch.cuts] / stretch.flagged
            reached = np.cumsum(np.append(reached[-1], reach))
            diluted = np.cumsum(np.append(diluted[-1], reach * precision))
            of_negatives = {
                "roc_auc": part.of_negatives((stretch.beating - auc) * per_negative, tie=0.5),
                "average_precision": part.of_negatives(diluted * dilution, tie=1),
            }
            of_positives = {
                "roc_auc": part.of_positives((stretch.beaten - auc) * per_positive),
                "average_precision": part.of_positives((precision - average + (reached - diluted)[1:]) * per_positive),
            }
            if self.with_ks:
                gap, widest, above = self._widest_gap
                fpr = 1 - (histogram.up_to if above else histogram.below)[widest] / histogram.sides[0]
                sign, cuts = np.copysign(1, gap), stretch.cuts.start + np.arange(len(reached))
                of_negatives["ks"] = part.of_negatives(sign * per_negative * (fpr - (cuts > widest)), tie=not above)
                flagged = cuts[:-1] >= widest + above
                of_positives["ks"] = part.of_positives(sign * per_positive * (flagged - fpr - gap))
            yield part.negatives, of_negatives
            yield part.positives, of_positives

    def points(self) -> Array:
        """Enough points to draw it, from the highest threshold down: rows of FPR, recall and precision."""
        histogram, count = self.histogram, len(self.histogram.hits)
        negatives, positives = histogram.sides[0], histogram.found[0]
        if count <= 2 * CURVE_POINTS:
            cuts = np.arange(count)[::-1]
        else:
            steps = np.linspace(0, 1, CURVE_POINTS)
            by_recall = np.linspace(0, count - 1, CURVE_POINTS).astype(np.intp)
            by_fpr = np.minimum(np.searchsorted(histogram.below, steps * negatives), count - 1)
            cuts = np.unique(np.concatenate([by_recall, by_fpr]))[::-1]
        # Each cut gives two corners: just above it, and on it.
        tp = np.column_stack([histogram.found[cuts] - histogram.hits[cuts], histogram.found[cuts]]).ravel()
        fp = negatives - np.column_stack([histogram.up_to[cuts], histogram.below[cuts]]).ravel()
        tp, fp = np.concatenate([[0], tp, [positives]]), np.concatenate([[0], fp, [negatives]])
        moved = np.append(True, np.diff(tp) / positives + np.diff(fp) / negatives > 1e-3)
        moved[-1] = (tp[-1], fp[-1]) != (tp[-2], fp[-2]) or not moved[-2]
        tp, fp = tp[moved], fp[moved]
        with np.errstate(invalid="ignore"):
            return np.array([fp / negatives, tp / positives, tp / (tp + fp)])
