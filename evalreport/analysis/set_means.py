"""The rows of the result's two tables for the mean over test sets. Counts add."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, cast

import numpy as np

from evalreport.analysis.estimates import Tables, bare_estimate
from evalreport.engine.plan import Plan
from evalreport.metrics.metric import Array, Metric
from evalreport.result import Comparison, Estimate, RepeatValues
from evalreport.stats import paired
from evalreport.stats.jackknife import Spread, between_trainings
from evalreport.stats.means import Limits, Trainings, centres_of, mean_of_limits, p_of
from evalreport.tasks.task import number

METHOD = "mean over the sets"
_LIMITS = ("value", "low", "high", "se", "df")
Cells = Sequence[Sequence[Mapping[str, Any]]]  # for each row of the mean, the sets' rows


@np.errstate(all="ignore")
def mean_over_sets(plan: Plan, sets: Mapping[str, Tables], linked: bool) -> Tables:
    """`linked`: the sets are no independent samples."""
    estimates = _by_metric([tables.estimates for tables in sets.values()])
    comparisons = _by_metric([tables.comparisons for tables in sets.values()])
    repeats: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for tables in sets.values() for row in tables.repeats):
        repeats[row["metric"]][row["model"]].append(row["values"])
    mean = Tables()
    for name, cells in estimates.items():
        trainings = {model: np.array(values, np.float64) for model, values in repeats[name].items()}
        rows = _MeanRows(plan, plan.metrics[name], list(sets), trainings, linked)
        mean.estimates += (own := list(rows.estimates(cells)))
        mean.comparisons += rows.comparisons(comparisons[name], own) if name in comparisons else ()
        mean.repeats += (
            RepeatValues(model=model, metric=name, values=list(map(number, rows.combined(values))))
            for model, values in trainings.items()
        )
    mean.tail_p = [row["p"] for row in mean.comparisons]
    return mean


def _by_metric(sets: Sequence[Sequence[Mapping[str, Any]]]) -> dict[str, Cells]:
    alike = defaultdict(list)
    for row in (row for rows in sets for row in rows if row["slice"] is None):
        alike[row["metric"], row["model"], row.get("against"), row["class"]].append(row)
    by_metric = defaultdict(list)
    for (metric, *_), rows in alike.items():
        if len(rows) == len(sets):
            by_metric[metric].append(rows)
    return dict(by_metric)


def _column(cells: Cells, key: str) -> Array:
    return np.array([[row[key] for row in rows] for rows in cells], np.float64).T


@dataclass(frozen=True)
class _MeanRows:
    """Of one metric."""

    plan: Plan
    metric: Metric
    names: Sequence[str]
    trainings: Mapping[str, Array]  # by model: (set, training)
    linked: bool

    def combined(self, values: Array) -> Array:
        combined: Array = values.sum(axis=0) if self.metric.kind == "count" else values.mean(axis=0)
        return combined

    def estimates(self, cells: Cells) -> Iterator[Estimate]:
        each = Limits(*(_column(cells, key) for key in _LIMITS))
        mean = self._mean(each, [[rows[0]["model"] for rows in cells]], least=-1 if self.metric.kind == "index" else 0)
        for at, rows in enumerate(cells):
            lacking = ((name, row) for name, row in zip(self.names, rows, strict=True) if row["value"] is None)
            spans, size = bool(mean.high[at] > mean.low[at]), sum(row["n"] for row in rows)
            yield bare_estimate(rows[0]["model"], self.metric.name, None, number(mean.value[at]), size) | {
                "class": rows[0]["class"],
                "low": number(mean.low[at]) if spans else None,
                "high": number(mean.high[at]) if spans else None,
                "se": number(mean.se[at]),
                "df": number(mean.df[at]) if spans else None,
                "method": METHOD if spans else None,
                "approximate": spans and any(row["approximate"] for row in rows),
                "undefined": next((f"in the set “{name}”, {row['undefined']}" for name, row in lacking), None),
            }

    def comparisons(self, cells: Cells, estimates: Sequence[Estimate]) -> Iterator[Comparison]:
        by_place = {(row["model"], row["class"]): row for row in estimates}

        def means_of(side: str) -> Limits:
            means = [by_place[rows[0][side], rows[0]["class"]] for rows in cells]
            return Limits(*(_column([means], key)[:, 0] for key in _LIMITS))

        own, other = means_of("model"), means_of("against")
        change, low, high, df = (_column(cells, key) for key in ("difference", "low", "high", "df"))
        each = Limits(change, low, high, np.where(change == 0, 0, np.nan), df)
        sides = [[rows[0][side] for rows in cells] for side in ("model", "against")]
        mean = replace(self._mean(each, sides, least=-1), value=paired.difference(own.value, other.value))
        gain = paired.gain(self.metric.direction, own.value, other.value)
        gain_low, gain_high, p = self._gain(mean, own, other, _column(cells, "gain").mean(axis=0) - gain)
        for at, rows in enumerate(cells):
            tested = isfinite(p[at] + mean.value[at])
            yield cast(Comparison, rows[0]) | {
                "difference": number(mean.value[at]),
                "low": number(mean.low[at]),
                "high": number(mean.high[at]),
                "gain": number(gain[at]),
                "gain_low": number(gain_low[at]),
                "gain_high": number(gain_high[at]),
                "df": number(mean.df[at]) if tested else None,
                "p": float(p[at]) if tested else None,
                "p_adjusted": None,
                "method": METHOD if tested else None,
                "approximate": tested and any(row["approximate"] for row in rows),
                "outcome": rows[0]["outcome"] and "inconclusive",
            }

    def _mean(self, each: Limits, models: Sequence[Sequence[str]], least: float) -> Limits:
        """`models` has each row's model and, for a difference, its other one."""
        value = self.combined(each.value)
        if self.plan.level is None or not self.metric.interval or self.metric.kind == "count":
            return Limits(value, *[np.full_like(value, np.nan)] * 4)
        repeated = any(len(trainings) > 1 for trainings in self.plan.trainings)
        # A class's values in each training are not kept. The mean of the limits holds however the sets are linked.
        recipe = "gap" if self.linked or (repeated and not self.trainings) else self.metric.interval
        centres = centres_of(each, recipe, least if len(models) == 1 else None)
        mean = mean_of_limits(each, centres, self.plan.level, recipe, self._luck(models) if self.trainings else None)
        if self.metric.kind == "share" or (self.metric.kind == "index" and len(models) == 1):
            low = np.where(value < least, mean.low, np.maximum(mean.low, least))
            return replace(mean, low=low, high=np.minimum(mean.high, 1))
        return mean

    def _luck(self, models: Sequence[Sequence[str]]) -> Trainings:
        seeded = [bool(model.repeats) for model in self.plan.predictions.models if model.name in self.trainings]
        by_set = between_trainings([values.T for values in self.trainings.values()], seeded)
        of_mean = between_trainings([values.mean(axis=0)[:, None] for values in self.trainings.values()], seeded)
        first, *others = (np.array([list(self.trainings).index(model) for model in side]) for side in models)
        each, whole = (sum((spread[at] for at in others), spread[first]) for spread in (by_set, of_mean))
        return Trainings(Spread(each.variance.T, each.df.T), Spread(whole.variance[:, 0], whole.df[:, 0]))

    def _gain(self, change: Limits, own: Limits, other: Limits, cancelled: Array) -> tuple[Array, Array, Array]:
        """Its limits, and p. `cancelled` is how far the mean of the sets' gains lies from the gain of their means."""
        level = self.plan.level or np.nan
        p = p_of(change, level)
        if self.metric.direction != "zero":
            return *paired.gain_limits(self.metric.direction, (change.low, change.high), None), p
        total = Limits(own.value + other.value, own.low + other.low, own.high + other.high, own.se, change.df)
        low, high = paired.gain_limits("zero", (change.low, change.high), (total.low, total.high))
        # Opposite biases cancel in the mean, so a model could be worse in every set and seem better. Both must agree.
        wide_low, wide_high = low + np.minimum(cancelled, 0), high + np.maximum(cancelled, 0)
        disagree = (low * high > 0) & (wide_low * wide_high <= 0)
        return wide_low, wide_high, np.where(disagree, 1, np.maximum(p, p_of(total, level)))
