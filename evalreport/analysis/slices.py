"""What the slices show together: where a model got worse, and how its folds vary."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.conditions import in_words
from evalreport.config import Config
from evalreport.engine.plan import Plan
from evalreport.engine.scopes import ScopeTally
from evalreport.findings import finding, with_findings
from evalreport.predictions import is_fold
from evalreport.result import Comparison, FoldSpread, Result, Slice, SliceInfo

SMALL_SLICE = 30


def slice_info(plan: Plan, name: Slice, scope: ScopeTally) -> SliceInfo:
    one_class = False
    if scope.tallies and plan.predictions.classes and not plan.spec.decides_each_class:
        weights = plan.task.class_weights(scope.tallies[0])
        one_class = bool(np.isclose(max(weights), sum(weights), rtol=1e-12, atol=0))
    return SliceInfo(slice=name, n=scope.rows, small=scope.rows < SMALL_SLICE, one_class=one_class)


def with_named_slices(config: Config, result: Result) -> Result:
    result = replace(result, named_slices={s.columns[0]: in_words(s.conditions) for s in config.slices if s.where})
    empty = (finding("empty_slice", name=name, conditions=words) for name, words in empty_named_slices(result).items())
    return with_findings(result, [*result.findings, *empty])


def empty_named_slices(result: Result) -> dict[str, str]:
    held = {column for info in result.slices for column in info["slice"]}
    return {name: words for name, words in result.named_slices.items() if name not in held}


def regressions(result: Result) -> list[Comparison]:
    rows = (row for row in result.comparison_rows if row["slice"] and row["metric"] == result.primary)

    def doubt(row: Comparison) -> tuple[float, float, float]:
        return 1 if row["p_adjusted"] is None else row["p_adjusted"], _share_above_zero(row), row["gain"] or 0

    return sorted((row for row in rows if (row["gain"] or 0) < 0), key=doubt)


def worse_slices(result: Result, gated: Sequence[str]) -> list[Comparison]:
    """The slices where a model is shown to be worse on a main or gated metric, the strongest evidence first.

    A loss is one side of a test, so it takes half of the error rate. The primary has that half, and the other metrics
    share the rest. A slice's rows stand together: its gated metrics, then those of the main table.
    """
    metrics = list(dict.fromkeys([*gated, *result.shown]))
    by_slice = defaultdict(list)
    for row in result.comparison_rows:
        if not row["slice"] or row["outcome"] != "worse" or row["metric"] not in metrics:
            continue
        p = (row["p_adjusted"] or 0) * (1 if row["metric"] == result.primary else len(metrics) - 1)
        if p < 1 - (result.level or 1) and (row["metric"] == result.primary or _stands_out(result, row)):
            by_slice[row["model"], tuple(row["slice"].items())].append(((p, _share_above_zero(row)), row))
    ranked = sorted(by_slice.values(), key=lambda losses: min(doubt for doubt, _ in losses))
    return [row for losses in ranked for _, row in sorted(losses, key=lambda loss: metrics.index(loss[1]["metric"]))]


def _stands_out(result: Result, row: Comparison) -> bool:
    """A trade-off that is made everywhere is in the main table already, and says nothing about one slice."""
    overall = result.comparison(row["model"], row["metric"], None, row["class"])
    return overall is None or overall["outcome"] != "worse" or (row["gain_high"] or 0) < (overall["gain"] or 0)


def _share_above_zero(row: Comparison) -> float:
    """Of the gain's interval. It orders rows whose adjusted p is the same, which is mostly 1 or 0."""
    low, high = row["gain_low"], row["gain_high"]
    return 1 if low is None or high is None or high == low else high / (high - low)


def fold_spreads(result: Result) -> list[FoldSpread]:
    values = defaultdict(list)
    for row in result.estimate_rows:
        if row["slice"] and len(row["slice"]) == 1 and row["metric"] in result.shown and row["class"] is None:
            (column,) = row["slice"]
            if is_fold(column) and row["value"] is not None:
                values[row["model"], row["metric"], column].append(row["value"])
    return [
        FoldSpread(
            model=model, metric=metric, column=column, folds=len(v), mean=statistics.fmean(v), sd=statistics.stdev(v)
        )
        for (model, metric, column), v in values.items()
        if len(v) > 1
    ]
