"""Results where the ranking is cut at a share of the rows, or of the negatives: `lift@10%`, `recall@fpr=0.05`.

Leaving a block out moves the cut. The tally holds each block's rows above the cut, and the slope of the curve there, so
a formula can follow the curve back to the share without ranking the rest again.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.metrics.decisions import NO_POSITIVES, ONE_CLASS
from evalreport.metrics.lazy import lazy
from evalreport.metrics.metric import Array, Metric, Totals, constant, ratio
from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.metrics.scores import rarer_side

_TOP = re.compile(r"(precision|recall|lift)@(\d+(?:\.\d+)?)%")
_FPR = re.compile(r"recall@fpr=(\d*\.?\d+(?:e-\d+)?)")
_ROUNDING = 1e-12
SURE_ROWS = 20


@dataclass(frozen=True)
class Cut:
    share: float
    of_negatives: bool  # a real threshold, which splits no tie; else a share of all rows, which may

    @property
    def tally(self) -> str:
        return f"above {self.share} of the {'negatives' if self.of_negatives else 'rows'}"

    def whole(self, t: Totals) -> Array:
        """What it is a share of."""
        return t["weight"] - t["support"] if self.of_negatives else t["weight"]

    def hits(self, t: Totals) -> Array:
        """The weight of the positives above the cut."""
        negatives, positives = np.moveaxis(t[self.tally], -1, 0)
        excess = (negatives if self.of_negatives else negatives + positives) - self.share * self.whole(t)
        excess = np.where(np.abs(excess) > 1e-10 * t["weight"], excess, 0)
        hits: Array = np.clip(positives - t[f"{self.tally} slope"] * excess, 0, t["support"])
        return hits


def named_cuts(names: Iterable[str]) -> dict[str, Cut]:
    found = {}
    for name in names:
        if (top := _TOP.fullmatch(name)) and 0 < float(top[2]) <= 100:
            found[name] = Cut(float(top[2]) / 100, of_negatives=False)
        elif (fpr := _FPR.fullmatch(name)) and float(fpr[1]) <= 1:
            found[name] = Cut(float(fpr[1]), of_negatives=True)
    return found


def cut_metrics(names: Iterable[str]) -> Iterator[Metric]:
    for name, cut in named_cuts(names).items():
        yield _at_fpr(name, cut) if cut.of_negatives else _in_top(name, cut)


def _at_fpr(name: str, cut: Cut) -> Metric:
    share = f"{cut.share * 100:g}%"
    return Metric(
        name,
        f"Recall at {share} false positives",
        f"The highest recall of any threshold whose false positive rate is at most {share}.",
        lambda t: ratio(cut.hits(t), t["support"]) * constant(1, rarer_side)(t),
        "bounded",
        "scores",
        undefined=ONE_CLASS,
        # The few negatives above the threshold settle where it lies.
        evidence=lambda t: np.minimum(t["support"], 4 * cut.share * cut.whole(t)),
        sure_from=SURE_ROWS,
        basis="ranks",
        chance=constant(cut.share, rarer_side),
    )


def _in_top(name: str, cut: Cut) -> Metric:
    family, share = name.partition("@")[0], f"{cut.share * 100:g}%"
    top = f"the {share} of rows with the highest scores"
    metric = partial(Metric, name, f"{family.capitalize()} in the top {share}", needs="scores", basis="ranks")
    if family == "precision":
        return metric(
            f"The share of positives among {top}.",
            lambda t: np.minimum(ratio(cut.hits(t), cut.share * t["weight"]), 1),
            "bounded",
            evidence=lambda t: cut.share * t["weight"],
            sure_from=SURE_ROWS,
            chance=lambda t: ratio(t["support"], t["weight"]),
        )
    of_positives = partial(metric, interval="bounded", undefined=NO_POSITIVES, evidence=_support, sure_from=SURE_ROWS)
    recall = of_positives(
        f"The share of all positives that are among {top}.",
        lambda t: ratio(cut.hits(t), t["support"]),
        chance=constant(cut.share, _support),
    )
    if family == "recall":
        return recall
    return of_positives(
        f"How many times as common positives are among {top} as among all. Guessing scores 1.",
        lambda t: recall.formula(t) / cut.share,
        kind="amount",
        chance=constant(1, _support),
        rescales=(recall, 1 / cut.share, 0),
    )


def _support(t: Totals) -> Array:
    return t["support"]


@dataclass(frozen=True)
class Descent:
    """A histogram from the top down, in steps: the negatives above a cut, that cut's rows, and so on."""

    histogram: RankHistogram
    of_negatives: bool

    @lazy
    def hits(self) -> Array:
        """The weight of the positives before each step, and after the last."""
        return np.append(0, self.histogram.found[::-1]).repeat(2)

    @lazy
    def passed(self) -> Array:
        """The same of the negatives, or of all rows."""
        histogram = self.histogram
        beneath = np.column_stack([histogram.up_to[::-1], histogram.below[::-1]]).ravel()
        negatives: Array = histogram.sides[0] - np.concatenate([histogram.sides[:1], beneath, [0]])
        return negatives if self.of_negatives else negatives + self.hits

    def place(self, share: float) -> tuple[int, float]:
        """The step that the cut falls in, and how much of it lies above."""
        passed, target = self.passed, share * self.passed[-1]
        step = min(int(np.searchsorted(passed, target * (1 + _ROUNDING), "right")), len(passed) - 1) - 1
        size = passed[step + 1] - passed[step]
        return step, float(np.clip((target - passed[step]) / size, 0, 1)) if size > 0 else 1

    def hits_at(self, share: float) -> float:
        step, part = self.place(share)
        return float(self.hits[step] + (0 if self.of_negatives else part) * (self.hits[step + 1] - self.hits[step]))

    def slope(self, share: float) -> float:
        """The positives gained for each row passed, as far either side of the cut as other rows might put it."""
        rows = self.histogram.counts[0] if self.of_negatives else self.histogram.counts.sum()
        if not rows:
            return 0
        noise = np.sqrt((share * (1 - share) + 1 / rows) / rows)
        low, high = np.clip([share - 2 * noise, share + 2 * noise], 0, 1)
        slope = (self.hits_at(high) - self.hits_at(low)) / ((high - low) * self.passed[-1])
        # At a heavy tie a real threshold stays put or jumps a whole step, which is twice what a slope would suggest.
        ties = np.diff(self.passed[self.place(low)[0] : self.place(high)[0] + 2])[(self.place(low)[0] + 1) % 2 :: 2]
        jumps = self.of_negatives and ties.max(initial=0) > 2 * noise * self.passed[-1]
        return float(2 * slope if jumps else slope)
