"""Finds where a model got worse: searches one half of the rows, confirms on the other, and swaps the halves.

The confirming half had no say in what is tested, so its test holds however many conditions were tried.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.align.features import meets
from evalreport.analysis.changes import changed_rows
from evalreport.analysis.discovery.columns import Levels, searchable
from evalreport.analysis.discovery.confirmation import Confirmed, confirm
from evalreport.analysis.discovery.halves import Sample, draw_sample, only_where
from evalreport.analysis.discovery.harm import harm
from evalreport.analysis.discovery.narrowing import narrowed, outputs_of
from evalreport.analysis.discovery.search import Candidate, best_candidates, is_explained
from evalreport.analysis.discovery.watching import with_lines_to_watch
from evalreport.analysis.one_set import Measured
from evalreport.conditions import Condition, in_words
from evalreport.config import Config
from evalreport.engine.rowset import RowSet
from evalreport.findings import finding, with_findings
from evalreport.metrics.custom import whole_name
from evalreport.metrics.metric import Array
from evalreport.result import Changes, Discovered, Finding, Result, Search
from evalreport.rows import Rows
from evalreport.stats.paired import best_first

SHARES = (0.6, 0.25, 0.15)  # of a half's chance of a false finding, for its first, second and third candidate
MOST_MODELS = 5  # each costs a search, and takes from the others' power


def with_discovered(config: Config, result: Result, measured: Sequence[Measured]) -> Result:
    """It searches the main set or, if there is none, each set."""
    sets = measured[:1] if config.main_set else measured
    metric = _metric(measured[0])
    models = _models(result, metric)
    discovered: list[Discovered] = []
    search = Search(metric=metric, models=models, columns=[], skipped={}, sampled=False)
    for one in sets:
        sample = draw_sample(one.plan, one.rows, [result.baseline, *models])
        usable, skipped = searchable(sample, skips_ids=config.discover == "all")
        in_set = [Condition(column=config.sets.column, op="=", value=one.name)] if config.sets else []
        for model in models if usable else ():
            own = _ModelSearch(one, sample, list(usable.values()), model, metric, searches=len(sets) * len(models))
            discovered += (own.described(config, in_set, *found) for found in own.confirmed())
        search["columns"] += (name for name in usable if name not in search["columns"])
        search["skipped"] = {k: why for k, why in (skipped | search["skipped"]).items() if k not in search["columns"]}
        search["sampled"] |= sample.is_partial
    discovered = list(with_lines_to_watch(config, result, sorted(discovered, key=lambda found: found["p"])))
    result = replace(result, discovered=discovered, search=search)
    return with_findings(result, [*_strongest(result, discovered), *result.findings])


def _metric(one: Measured) -> str:
    """The primary, unless a slice cannot be tested on it. Then the task's own."""
    unfit = set(one.plan.unsliced)
    if len(one.plan.names) == 1:
        # A function of all rows may be a total, which is smaller in a slice than elsewhere just for its size.
        unfit.update(name for name in one.plan.metrics if one.overall.tallies[0].fixed.get(whole_name(name)))
    return next(name for name in _metrics_of_all_models(one) if name not in unfit)


def _metrics_of_all_models(one: Measured) -> list[str]:
    plan = one.plan
    testable = [name for name in (plan.primary, *plan.task.primaries, *plan.metrics) if name in plan.metrics]
    testable = [name for name in testable if plan.metrics[name].interval and not plan.metrics[name].per_class]
    return sorted(testable, key=lambda name: -len(plan.able_models[name]))


def _models(result: Result, metric: str) -> list[str]:
    """The best challengers, since they are the ones that may ship. Without any, the lone model."""
    values = result.values_of(metric)
    if len(result.models) == 1 or result.baseline not in values:
        return [model for model in values if model == result.baseline]
    challengers = sorted(values.keys() - {result.baseline})
    best = best_first(result.metrics[metric]["direction"], [values[model] for model in challengers])
    return [challengers[at] for at in best[:MOST_MODELS]]


def _strongest(result: Result, discovered: Sequence[Discovered]) -> Iterator[Finding]:
    for found in discovered[:1]:
        yield finding(
            "weak_slice" if found["model"] == result.baseline else "discovered",
            [found["model"]],
            metric=found["metric"],
            conditions=in_words(found["conditions"]),
            label=result.metrics[found["metric"]]["label"],
            value=found["value"],
            reference=found["reference"],
        )


@dataclass(frozen=True)
class _ModelSearch:
    """The search for one model's weak slices in one set."""

    set: Measured
    sample: Sample
    columns: Sequence[Sequence[Levels]]  # each in both halves
    model: str
    metric: str
    searches: int  # how many such share the chance of a false finding

    @property
    def _compared(self) -> list[str]:
        return list(dict.fromkeys([self.set.result.baseline, self.model]))

    def confirmed(self) -> Iterator[tuple[Candidate, Confirmed]]:
        """The strongest first, and each slice once, though both halves may find it."""
        plan, harms, found = narrowed(self.set.plan, self._compared, self.metric), [], []
        rows = self.set.rows.apply(partial(outputs_of, self._compared))
        policies = [self.set.policies[self.set.plan.names.index(model)] for model in plan.names]
        for half, searched in enumerate(self.sample.halves):
            harms.append(self._harm(searched.rows))
            candidates = best_candidates([column[half] for column in self.columns], harms[-1], len(SHARES))
            for candidate, share in zip(candidates, SHARES, strict=False):
                tries = 2 * self.searches / share
                if test := confirm(plan, policies, rows, candidate, 1 - half, tries):
                    found.append((candidate, test))
        pooled, covered = np.concatenate(harms), np.zeros(sum(map(len, harms)), bool)
        for candidate, test in sorted(found, key=lambda pair: pair[1].p):
            inside = np.concatenate([meets(half.features, candidate) for half in self.sample.halves])
            if not is_explained(inside, covered, pooled):
                covered |= inside
                yield candidate, test

    def _harm(self, rows: Rows) -> Array:
        """Where the metric says nothing of single rows, as one function of them all does not, another stands in."""
        rows = outputs_of(self._compared, rows)
        for metric in [self.metric, *_metrics_of_all_models(self.set)[:2]] if len(rows) else ():
            if (found := harm(narrowed(self.set.plan, self._compared, metric), rows)).any():
                return found
        return np.zeros(len(rows))

    def described(self, config: Config, in_set: list[Condition], candidate: Candidate, test: Confirmed) -> Discovered:
        rows = self.set.rows.apply(partial(only_where, candidate))
        return Discovered(
            model=self.model,
            metric=self.metric,
            conditions=[*candidate] if config.main_set else [*in_set, *candidate],
            within=in_set if config.main_set else [],
            n=rows.reduce(len, int.__add__),
            difference=test.value - test.reference,
            low=test.low,
            high=test.high,
            p=test.p,
            value=test.value,
            reference=test.reference,
            confirmed_on=test.rows,
            changes=self._changes(rows),
            watch=None,
        )

    def _changes(self, rows: RowSet) -> Changes | None:
        for overall in (one for one in self.set.result.changes if one["model"] == self.model):
            deciding = [self.set.plan.names.index(model) for model in self._compared]
            plan = replace(self.set.plan, predictions=replace(self.set.plan.predictions, slicings=()))
            (changes,), _ = changed_rows(plan, rows, deciding, [], overall["tolerance"])
            return changes | {"classes": []}
        return None
