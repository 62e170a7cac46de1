"""The mean and the median of the items' scores, and the chance that some or all of k samples are right."""

import re
from collections.abc import Iterable
from math import comb

import numpy as np

from evalreport.metrics.metric import SURE_MEAN, Metric, Options, mean_of, tallied
from evalreport.rows import Array, Output

_PASS = re.compile(r"pass([@^])([1-9]\d{0,5})")


def named_passes(names: Iterable[str]) -> dict[str, tuple[bool, int]]:
    """For each name such as "pass@5": whether all k must be right, and k."""
    return {name: (found[1] == "^", int(found[2])) for name in names if (found := _PASS.fullmatch(name))}


def passes(every: bool, k: int, output: Output) -> Array:
    """Unbiased for k of an item's n samples (Chen and others, 2021). NaN with fewer, or if some are not 0 or 1."""

    def chance(n: int, right: int) -> float:
        if n < k:
            return np.nan if n else 0  # an item that is missing and counts as wrong has no samples
        return comb(right, k) / comb(n, k) if every else 1 - comb(n - right, k) / comb(n, k)

    # In exact arithmetic, once for each pair of counts that occurs.
    base = output.values["samples"].max(initial=0) + 1
    pairs, places = np.unique(output.values["samples"] * base + output.values["right"], return_inverse=True)
    return np.array([np.nan if np.isnan(pair) else chance(*map(int, divmod(pair, base))) for pair in pairs])[places]


def _pass_metric(name: str, every: bool, k: int) -> Metric:
    meaning = f"The chance that {'every one' if every else 'at least one'} of {k} tries at an item is right."
    terms = {name: lambda _, output: passes(every, k, output)}
    return Metric(name, name, meaning, mean_of(name), "bounded", terms=terms)


def metrics(options: Options) -> list[Metric]:
    better = options.settings.get("better", "higher")
    mean = Metric(
        "mean",
        "Mean score",
        "The average over the items. An item with several samples counts once, with their mean.",
        mean_of("mean"),
        "mean",
        direction=better,
        kind="amount",
        sure_from=SURE_MEAN,
        terms={"mean": lambda _, output: np.asarray(output.predicted)},
    )
    median = Metric(
        "median",
        "Median score",
        "Half of the items score no more than this.",
        tallied("median"),
        "quantile",
        direction=better,
        kind="amount",
        sure_from=20,
        basis="ranks",
    )
    return [mean, median, *(_pass_metric(name, *parts) for name, parts in named_passes(options.named).items())]
