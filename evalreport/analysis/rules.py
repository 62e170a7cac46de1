"""Solves a threshold rule for one column of scores.

The candidates are the positive rows' scores, and one above them all. Any other threshold adds false alarms to one of
these and finds nothing more.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from evalreport.config.schema import Rule
from evalreport.metrics.decisions import swept_totals, youden
from evalreport.metrics.metric import Array, Metric
from evalreport.metrics.sorting import Ranking, argsort

SLACK = 1e-12


@dataclass(frozen=True)
class Steps:
    """Rows counted by fold, and by how many candidates their score reaches."""

    sums: list[Array]  # (fold, step, truth): their weights and, with costs, what deciding them wrongly would cost
    highest: Array  # (fold, step): the highest score

    def __add__(self, other: "Steps") -> "Steps":
        return Steps(list(map(np.add, self.sums, other.sums)), np.maximum(self.highest, other.highest))

    @cached_property
    def _all_folds(self) -> list[Array]:
        return [sums.sum(axis=0, dtype=np.float64) for sums in self.sums]

    def without(self, fold: int | None) -> list[Array]:
        """The sums of the other folds together."""
        parts = zip(self._all_folds, self.sums, strict=True)
        return [whole if fold is None else whole - sums[fold] for whole, sums in parts]


@dataclass(frozen=True)
class Fit:
    lowest: float  # the lowest score that it counts as positive
    midway: float  # the same cut, for other rows
    shortfall: str | None  # how near it came, if the rule cannot be met


def count_steps(
    ranking: Ranking, costs: Mapping[str, Array], fold: Array | None, folds: int, candidates: Array
) -> Steps:
    """One fold at a time, which keeps the sorted copies small."""
    assert ranking.positive is not None
    shape = folds, len(candidates) + 1, 2
    weights = np.zeros(shape, np.int32 if ranking.weights is None else np.float64)
    steps = Steps([weights, np.zeros(shape)] if costs else [weights], np.full(shape[:2], -np.inf))
    for each in range(folds):
        rows = np.arange(len(ranking.values)) if fold is None else np.flatnonzero(fold == each)
        order, scores = argsort(ranking.values[rows].astype(np.float64, copy=False))
        step = np.repeat(np.arange(shape[1]), np.diff(np.searchsorted(scores, candidates), prepend=0, append=len(rows)))
        np.maximum.at(steps.highest[each], step, scores)
        rows = rows[order]
        truth, own = ranking.positive[rows], None if ranking.weights is None else ranking.weights[rows]
        add = partial(np.bincount, step * 2 + truth, minlength=2 * shape[1])
        weights[each] = add(own).reshape(-1, 2)
        if costs:
            charges = np.where(truth, costs["fn"][rows], costs["fp"][rows])
            steps.sums[1][each] = add(charges if own is None else charges * own).reshape(-1, 2)
    return steps


def fit(rule: Rule, metrics: Mapping[str, Metric], candidates: Array, steps: Steps, without: int | None = None) -> Fit:
    """On all folds, or on all but one. Where the rule cannot be met, it comes as near as it can."""
    running = (np.cumsum(sums.T, axis=1) for sums in steps.without(without))
    totals = swept_totals(*(np.column_stack([sums, sums[:, -1]]) for sums in running))  # the last is above all
    goal = metrics[rule.maximize or rule.minimize or ""]
    merit = goal.formula(totals) * (1 if rule.maximize else -1)
    reached = {name: metrics[name].formula(totals) for name in rule.subject_to}
    miss = np.where(np.isnan(merit), np.nan, 0)
    for name, bound in rule.subject_to.items():
        miss += np.maximum((bound - reached[name]) * (1 if metrics[name].direction == "higher" else -1), 0)

    # Among equals, the one with the fewest other mistakes, then the highest.
    best = _best(np.arange(len(merit)), -miss)
    best = _best(best, merit[best])
    chosen = int(_best(best, youden({"cells": totals["cells"][best]}))[-1])

    shortfall = None
    if np.isnan(miss[chosen]):
        needed = [goal, *(metrics[name] for name in reached)]
        shortfall = "it needs " + " and ".join(in_words(metric) for metric in needed) + ", undefined on these rows"
    elif miss[chosen] > SLACK:
        nearest = (f"{in_words(metrics[name])} {values[chosen]:.4g}" for name, values in reached.items())
        shortfall = "the nearest threshold gives " + " and ".join(nearest)
    highest = steps.highest[:, : chosen + 1].max(axis=1).tolist()
    next_lower = max((score for fold, score in enumerate(highest) if fold != without), default=-np.inf)
    if chosen == len(candidates):
        # A step that float32 scores can show too.
        return Fit(next_lower + max(abs(next_lower), 1e-30) * 2e-7, np.inf, shortfall)
    lowest = float(candidates[chosen])
    return Fit(lowest, max(lowest / 2 + next_lower / 2, float(np.nextafter(next_lower, np.inf))), shortfall)


def _best(among: Array, values: Array) -> Array:
    values = np.where(np.isnan(values), -np.inf, values)
    top = values.max()
    best: Array = among[values >= top - SLACK * abs(top)] if np.isfinite(top) else among
    return best


def in_words(metric: Metric) -> str:
    """The label inside a sentence. Those that open with a name keep its capital."""
    named = metric.name in ("f1", "fbeta", "youden", "mcc", "kappa")
    return metric.label if named else metric.label.lower()


def describe(rule: Rule, metrics: Mapping[str, Metric]) -> str:
    goal = f"the {'highest' if rule.maximize else 'lowest'} {in_words(metrics[rule.maximize or rule.minimize or ''])}"
    bounds = [
        f"{in_words(metrics[name])} at {'least' if metrics[name].direction == 'higher' else 'most'} {bound:g}"
        for name, bound in rule.subject_to.items()
    ]
    return f"{goal} with {' and '.join(bounds)}" if bounds else goal
