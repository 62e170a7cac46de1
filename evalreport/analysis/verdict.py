"""The answers: which models lead, and may they ship."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from evalreport.analysis import slices
from evalreport.findings import AnyResult
from evalreport.result import GateResult, Result, Verdict
from evalreport.stats.paired import gain

# A model that lacks more of the rows than this may have left out those that it gets wrong.
TOLERATED_MISSING = 0.01


def with_standings(result: Result, gated: Sequence[str]) -> Result:
    """With all that follows from its two tables alone."""
    return replace(
        result,
        leaders=_leaders(result),
        regressions=slices.regressions(result),
        worse_slices=slices.worse_slices(result, gated),
        folds=slices.fold_spreads(result),
        frontiers=_frontiers(result),
    )


def _leaders(result: Result) -> list[str] | None:
    """The models that no other is shown to beat on the primary."""
    if result.level is None:
        return None
    names = [model["name"] for model in result.models]
    tests = [row for row in result.comparison_rows if row["metric"] == result.primary and row["slice"] is None]
    beaten = {
        row["model" if row["outcome"] == "worse" else "against"] for row in tests if row["outcome"] != "inconclusive"
    }
    return [name for name in result.values_of(result.primary) or names if name not in beaten]


def with_verdicts(result: AnyResult) -> AnyResult:
    """Each judged model's verdict and the run's, from the gates or else from the primary."""
    names = [model["name"] for model in result.models]
    if result.gates:
        by_model = {name: [gate for gate in result.gates if gate["model"] == name] for name in names}
        verdicts = {name: _by_gates(gates) for name, gates in by_model.items() if gates}
        return replace(result, verdicts=verdicts, verdict=_by_gates(result.gates))
    verdicts = {name: _by_primary(result, name) for name in names if name != result.baseline}
    comparable = [verdicts[name] for name in result.values_of(result.primary) if name in verdicts]
    return replace(result, verdicts=verdicts, verdict=_best(comparable or verdicts.values()))


def missing_share(result: Result, model: str) -> float:
    info = result.model_info(model)
    of_rows = info["dropped"] / (result.rows + result.evidence["dropped"])
    if result.is_mean_over_sets:  # in which a small set counts as much as a large one
        shares = [place["share"] for place in info.get("dropped_in", ()) if place["slice"] in result.set_slices]
        return max(sum(shares) / len(result.set_slices), of_rows)
    return of_rows


def lacks_many_rows(result: Result, model: str) -> bool:
    return missing_share(result, model) > TOLERATED_MISSING


def _by_gates(gates: Sequence[GateResult]) -> Verdict:
    outcomes = {gate["outcome"] for gate in gates if gate["binding"]}
    return "blocked" if "fail" in outcomes else "undecided" if "inconclusive" in outcomes else "passed"


def _by_primary(result: Result, model: str) -> Verdict:
    comparison = result.comparison(model, result.primary)
    outcome = comparison["outcome"] if comparison else None
    estimate = result.estimate(model, result.primary)
    if not estimate or estimate["value"] is None or outcome == "inconclusive":
        return "unclear"
    if outcome == "better" and lacks_many_rows(result, model):
        return "unclear"
    return outcome or "described"


def _best(verdicts: Iterable[Verdict]) -> Verdict:
    order: list[Verdict] = ["better", "unclear", "worse", "described"]
    return min(verdicts, key=order.index, default="described")


def _frontiers(result: Result) -> dict[str, list[str]]:
    """For each measure, the models that no other beats on both it and the primary."""
    found = {}
    for measure in (name for name, info in result.metrics.items() if info["measure"] and name != result.primary):
        quality, thrift = _merits(result, result.primary), _merits(result, measure)
        points = {model: (quality[model], thrift[model]) for model in quality if model in thrift}
        found[measure] = [
            name
            for name, own in points.items()
            if not any(other != own and other[0] >= own[0] and other[1] >= own[1] for other in points.values())
        ]
    return found


def _merits(result: Result, metric: str) -> dict[str, float]:
    """Each model's value, turned so that more is better."""
    values = result.values_of(metric)
    merits = gain(result.metrics[metric]["direction"], np.array(list(values.values())), np.zeros(1))
    return dict(zip(values, merits.tolist(), strict=True))
