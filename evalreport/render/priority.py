"""Which models and metrics come first, where there is no room for all."""

from itertools import chain

from evalreport.render import cells, gates, theme
from evalreport.result import Comparison, GateResult, Result, row_key

HEADLINE_METRICS = 4


def headline_metrics(result: Result) -> list[str]:
    """The primary, those of the worst gates, the cost, then those of the main table."""
    gated = [gate["metric"] for gate in gates.worst_first(result) if result.estimate(gate["model"], gate["metric"])]
    cost = [metric for metric in result.shown if metric == "cost"]
    return list(dict.fromkeys([result.primary, *gated, *cost, *result.shown]))[:HEADLINE_METRICS]


def focus(result: Result) -> str:
    """The model that the verdict is about: that of the deciding gate, else the best one whose verdict it is."""
    others = best_first(result)[1:]
    gated = [gate["model"] for gate in gates.worst_first(result) if gate["model"] != result.baseline]
    matching = [model for model in others if own_verdict(result, model) == result.verdict]
    return [*gated, *matching, *others, result.baseline][0]


def table_order(result: Result, printed: int) -> list[str]:
    """The baseline, then the best first, with the model that page 1 is about among the first `printed`."""
    order, main = best_first(result), focus(result)
    return list(dict.fromkeys([*order[: printed - 1], main, *order])) if order.index(main) >= printed else order


def own_verdict(result: Result, model: str) -> str:
    """An older result has no verdict for each model."""
    return result.verdicts.get(model) or cells.outcome_word(result.comparison(model, result.primary))


def best_first(result: Result) -> list[str]:
    """The baseline, then the others from the best on the primary down."""
    return [result.baseline, *(model for model in theme.ranked(result) if model != result.baseline)]


def failing_slices(result: Result) -> list[GateResult | Comparison]:
    """A row for each model and slice where a gate failed or a loss is shown."""
    failed = [gate for gate in gates.worst_first(result) if gate["outcome"] == "fail" and gate["slice"]]
    rows: dict[object, GateResult | Comparison] = {}
    for row in chain[GateResult | Comparison](failed, result.worse_slices):
        rows.setdefault(row_key(row["model"], "", row["slice"], None), row)
    return list(rows.values())


def notable_first(result: Result) -> list[str]:
    """All models: the one that page 1 is about, those that fail in a slice, then the best first."""
    return list(dict.fromkeys([focus(result), *(row["model"] for row in failing_slices(result)), *best_first(result)]))


def baseline_and_notable(result: Result) -> list[str]:
    return list(dict.fromkeys([result.baseline, *notable_first(result)]))
