"""From one scope's tallies to the rows of the result's two tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from math import comb

import numpy as np

from evalreport.analysis.thresholds import Policy
from evalreport.engine.plan import Plan, is_independent
from evalreport.engine.scopes import ScopeTally
from evalreport.metrics.metric import Array, Metric
from evalreport.metrics.scores import EPSILON, LOG_LOSS
from evalreport.result import Between, Comparison, Estimate, RepeatValues, Series, Slice
from evalreport.stats import paired
from evalreport.stats.intervals import interval
from evalreport.stats.sample import UNSEEN_OUTLIERS, Design, LeftOut, MetricSample

# Holm's method asks for p below 0.05 / tests. Past this many, that is further into the tail than DeLong's p is right.
TESTS_FOR_NORMAL_TAILS = 10
MODELS_FOR_ALL_PAIRS = 20


@dataclass
class Tables:
    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    tail_p: list[float | None] = field(default_factory=list)  # beside `comparisons`
    repeats: list[RepeatValues] = field(default_factory=list)


def tabulate(plan: Plan, policies: Sequence[Policy], scopes: Iterable[tuple[Slice | None, ScopeTally]]) -> Tables:
    tables = Tables()
    for name, scope in scopes:
        # Undefined values travel as NaN, and are given their reasons at the end.
        with np.errstate(all="ignore"):
            for metric, sample in _samples(plan, name, scope):
                _MetricRows(plan, policies, name, scope, metric, sample).add_to(tables)
                del sample  # with many classes it is large, and the next is about to be made
    return adjusted(plan, tables)


def bare_estimate(model: str, metric: str, where: Slice | None, value: float | None = None, rows: int = 0) -> Estimate:
    """Without an interval."""
    return {
        "model": model,
        "slice": where,
        "class": None,
        "metric": metric,
        "value": value,
        "low": None,
        "high": None,
        "se": None,
        "df": None,
        "n": rows,
        "method": None,
        "approximate": False,
        "undefined": None,
    }


def _samples(plan: Plan, name: Slice | None, scope: ScopeTally) -> Iterator[tuple[Metric, MetricSample | None]]:
    independent, grouped = is_independent(plan.predictions), plan.predictions.groups is not None
    design = Design(independent, scope.own_blocks, grouped, plan.job.serial, scope.rows)
    totals: dict[tuple[int, ...], LeftOut] = {}
    for metric in plan.metrics.values():
        able_models = plan.able_models[metric.name]
        if name is not None and metric.name in plan.unsliced:
            continue
        if not scope.tallies:
            yield metric, None
            continue
        tallies = [scope.tallies[training] for model in able_models for training in plan.trainings[model]]
        if able_models not in totals:
            blocks = np.flatnonzero(tallies[0].sums["weight"] * plan.job.intervals)
            totals[able_models] = LeftOut(tallies, blocks)
        repeats = [len(plan.trainings[model]) for model in able_models]
        seeded = [bool(plan.predictions.models[model].repeats) for model in able_models]
        yield metric, MetricSample(metric, totals[able_models], tallies, repeats, seeded, design)


def _listed(columns: Sequence[Array], defined: Array) -> list[Series]:
    """One list for each cell of the arrays, with None for what is not defined there."""
    values = np.array(columns)
    kept = np.where(defined & np.isfinite(values), values, np.array(None))
    listed: list[Series] = kept.reshape(len(values), -1).T.tolist()
    return listed


def _extremes(rate: str, values: Array, groups: Sequence[Slice]) -> Between | None:
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2:
        return None
    (lowest, low), (highest, high) = ((groups[at], float(values[at])) for at in order[[0, -1]])
    return Between(rate=rate, lowest=lowest, lowest_value=low, highest=highest, highest_value=high)


class _MetricRows:
    """One metric in one scope."""

    def __init__(
        self,
        plan: Plan,
        policies: Sequence[Policy],
        name: Slice | None,
        scope: ScopeTally,
        metric: Metric,
        sample: MetricSample | None,
    ) -> None:
        self.plan, self.name, self.rows, self.metric, self.sample = plan, name, scope.rows, metric, sample
        self.binning = ", ranks in bins" if scope.binned and metric.basis == "ranks" else ""
        self.able_models = plan.able_models[metric.name]
        self.models = [plan.predictions.models[model].name for model in self.able_models]
        self.classes: Sequence[str | None] = plan.predictions.classes if metric.per_class else [None]
        decided = metric.needs in ("decisions", "outputs")
        self.policies = [policies[model] if decided else Policy(None) for model in self.able_models]
        self.value = sample.value.copy() if sample else np.full((len(self.models), len(self.classes)), np.nan)
        for values, policy in zip(self.value, self.policies, strict=True):
            values[[cls if metric.per_class else 0 for cls in policy.unmet]] = np.nan
        # Intervals take a threshold as given, and so leave out the luck in fitting it on these rows.
        self.tuned = np.array([[policy.saw(plan.predictions.test_set)] for policy in self.policies])
        self.level = plan.level if sample and metric.interval else None

    def add_to(self, tables: Tables) -> None:
        estimates = list(self._estimates())
        for estimate, pair in zip(estimates, self._extreme_groups(), strict=False):
            if pair and estimate["value"] is not None:
                estimate["between"] = pair
        tables.estimates += estimates
        if self.metric.interval:
            for comparison, tail_p in self._comparisons():
                tables.comparisons.append(comparison)
                tables.tail_p.append(tail_p)
        if self.sample and self.sample.repeated and self.name is None and not self.metric.per_class:
            for model, values, value in zip(self.models, self.sample.trainings, self.value, strict=True):
                (listed,) = _listed(list(values), np.isfinite(value))
                tables.repeats.append(RepeatValues(model=model, metric=self.metric.name, values=listed))

    def _extreme_groups(self) -> Iterator[Between | None]:
        """For each model, the two groups behind a fairness gap, on the rate where they lie furthest apart."""
        if not (self.sample and (columns := self.metric.groups)):
            return
        slicing = self.plan.predictions.slicings[self.plan.job.groupings[columns][0]]
        groups = [dict(zip(columns, values, strict=True)) for values in slicing.values]
        rates = {rate.name: replace(self.sample, metric=rate).value for rate in self.metric.rates}
        for model in range(len(self.models)):
            found = filter(None, (_extremes(rate, values[model], groups) for rate, values in rates.items()))
            yield max(found, key=lambda pair: pair["highest_value"] - pair["lowest_value"], default=None)

    def _reason(self, model: int, cls: int) -> str:
        unmet = self.policies[model].unmet
        if unmet and (cls in unmet or not self.metric.per_class):
            return unmet[cls if self.metric.per_class else min(unmet)]
        if np.isinf(self.value[model, cls]):
            return "it is too large for a floating-point number"
        if self.sample and (fault := self.sample.fault(model)):
            return f"its function {fault}"
        return self.metric.undefined if self.sample else Metric.undefined

    def _estimates(self) -> Iterator[Estimate]:
        defined = np.isfinite(self.value)
        bounds, method = [np.full_like(self.value, np.nan)] * 4, None
        approximate = np.zeros_like(defined)
        if self.sample and self.level:
            found = interval(self.sample, self.level)
            spans = defined & (found.high > found.low)
            bounds = [*np.where(spans, [found.low, found.high + self._unseen_loss(), found.df], np.nan), found.se]
            method, approximate = found.method + self.binning, spans & (self.sample.approximate | self.tuned)
        places = product(enumerate(self.models), enumerate(self.classes))
        cells = zip(places, _listed([self.value, *bounds], defined), approximate.ravel().tolist(), strict=True)
        for ((position, model), (cls, class_name)), (value, low, high, df, se), marked in cells:
            yield {
                "model": model,
                "slice": self.name,
                "class": class_name,
                "metric": self.metric.name,
                "value": value,
                "low": low,
                "high": high,
                "se": se,
                "df": df,
                "n": self.rows,
                "method": None if low is None else method,
                "approximate": marked,
                "undefined": self._reason(position, cls) if value is None else None,
            }

    def _unseen_loss(self) -> Array:
        """What a few more rows would add on which a model is certain and wrong. Most small samples hold none."""
        at_risk = [[self.metric.name == LOG_LOSS.name and model in self.plan.certain] for model in self.models]
        return np.where(at_risk, UNSEEN_OUTLIERS * -np.log(EPSILON) / self.rows, 0)

    def _pairs(self) -> list[tuple[int, int]]:
        if self.plan.baseline not in self.able_models:
            return []
        baseline = self.able_models.index(self.plan.baseline)
        others = [model for model in range(len(self.able_models)) if model != baseline]
        pairs = [(model, baseline) for model in others]
        if self.name is None and self.metric.name == self.plan.primary:
            pairs += [(later, earlier) for earlier, later in self._pairs_among(others)]
        return pairs

    def _pairs_among(self, others: list[int]) -> Iterable[tuple[int, int]]:
        """Of many models, only those with the best one: no other is likelier to beat a model."""
        if len(self.models) <= MODELS_FOR_ALL_PAIRS:
            return combinations(others, 2)
        if (best := self.plan.best) is None:
            best = paired.best_first(self.metric.direction, self.value[:, 0])[0]
        return [(min(model, best), max(model, best)) for model in others if model != best and best in others]

    def _comparisons(self) -> Iterator[tuple[Comparison, float | None]]:
        if not (pairs := self._pairs()):
            return
        models, against = np.array(pairs).T
        change = paired.difference(self.value[models], self.value[against])
        gain = paired.gain(self.metric.direction, self.value[models], self.value[against])
        tested, method = [np.full_like(change, np.nan)] * 7, None
        approximate = np.zeros_like(change, bool)
        if self.sample and self.level:
            found = paired.compare(self.sample, models, against, self.level)
            tested = [found.low, found.high, found.gain_low, found.gain_high, found.df, found.p, found.tail_p]
            method = found.method + self.binning
            approximate |= np.isfinite(found.low + change) & (
                found.approximate | self.tuned[models] | self.tuned[against]
            )
        listed = _listed([change, gain, *tested], np.isfinite(change))
        cells = zip(product(pairs, self.classes), listed, approximate.ravel().tolist(), strict=True)
        for ((model, other), class_name), cell, marked in cells:
            difference, gained, low, high, gain_low, gain_high, df, p, tail_p = cell
            comparison: Comparison = {
                "model": self.models[model],
                "against": self.models[other],
                "slice": self.name,
                "class": class_name,
                "metric": self.metric.name,
                "difference": difference,
                "low": low,
                "high": high,
                "gain": gained,
                "gain_low": gain_low,
                "gain_high": gain_high,
                "df": df,
                "p": p,
                "p_adjusted": None,
                "method": None if p is None else method,
                "approximate": marked,
                "outcome": None if self.plan.level is None or self.metric.direction == "neither" else "inconclusive",
            }
            yield comparison, tail_p


def adjusted(plan: Plan, tables: Tables) -> Tables:
    """Holm's method within one metric: over the models, or over all their slices or classes together.

    Pairs of challengers are extra questions: they allow for all pairs, and cost the baseline's pairs nothing.
    """
    if plan.level is None:
        return tables
    families, baseline = defaultdict(list), plan.names[plan.baseline]
    for row, tail_p in zip(tables.comparisons, tables.tail_p, strict=True):
        if row["p"] is not None:
            families[row["metric"], row["slice"] is None].append((row, tail_p))
    for (_, unsliced), family in families.items():
        rows = [row for row, _ in family]
        p = np.array([row["p"] for row in rows])
        if len(rows) > TESTS_FOR_NORMAL_TAILS and not (unsliced and rows[0]["class"] is None):
            p = np.fmax(p, np.array([tail_p for _, tail_p in family], np.float64))
        asked = np.array([row["against"] == baseline for row in rows])
        holm = np.empty_like(p)
        if not asked.all():
            models = len({name for row in rows for name in (row["model"], row["against"])})
            holm = paired.holm(p, untested=comb(models, 2) - len(rows))
        holm[asked] = paired.holm(p[asked])
        for row, p_adjusted in zip(rows, holm.tolist(), strict=True):
            row["p_adjusted"] = p_adjusted
            if row["gain"]:
                shown = p_adjusted < 1 - plan.level
                row["outcome"] = "inconclusive" if not shown else "better" if row["gain"] > 0 else "worse"
    return tables
