"""The answers: which models lead, and may they ship."""

from collections.abc import Sequence

from evalreport.result import Comparison, Result, Verdict


def leaders(names: Sequence[str], primary: str, comparisons: Sequence[Comparison]) -> list[str]:
    tests = [row for row in comparisons if row["metric"] == primary and row["slice"] is None]
    beaten = {
        row["model" if row["outcome"] == "worse" else "against"] for row in tests if row["outcome"] != "inconclusive"
    }
    return [name for name in names if name not in beaten]


def verdict(result: Result) -> Verdict:
    if result.gates:
        outcomes = {gate["outcome"] for gate in result.gates if gate["binding"]}
        return "blocked" if "fail" in outcomes else "undecided" if "inconclusive" in outcomes else "passed"
    tests = (result.comparison(model["name"], result.primary) for model in result.models)
    changes = {test["outcome"] for test in tests if test and test["outcome"]}
    if not changes:
        return "described"
    return "better" if "better" in changes else "unclear" if "inconclusive" in changes else "worse"


def frontiers(result: Result) -> dict[str, list[str]]:
    """For each measure, the models that no other beats on both it and the primary."""
    direction = result.metrics[result.primary]["direction"]

    def demerits(model: str, measure: str) -> tuple[float, float] | None:
        quality, price = (
            row and row["value"] for row in (result.estimate(model, m) for m in (result.primary, measure))
        )
        if not isinstance(quality, float) or not isinstance(price, float):
            return None
        return {"higher": -quality, "lower": quality, "zero": abs(quality)}[direction], price

    found = {}
    for measure in (name for name, info in result.metrics.items() if info["measure"] and name != result.primary):
        points = {m["name"]: point for m in result.models if (point := demerits(m["name"], measure))}
        found[measure] = [
            name
            for name, own in points.items()
            if not any(other != own and other[0] <= own[0] and other[1] <= own[1] for other in points.values())
        ]
    return found
