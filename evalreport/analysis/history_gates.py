"""Gates with `against`: tonight's value against the mean of the model's earlier periods.

Those are other rows, so nothing is paired, and days differ by more than sampling error. The change gets the wider of
two intervals: a prediction interval from how the earlier periods vary, and what sampling error alone gives.
A period that failed is no ordinary day: counted as one, it would hide the next bad night and cloud the good ones.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import hypot, inf, sqrt
from statistics import fmean

import numpy as np

from evalreport.analysis.gates import Finding, gate_targets, judge
from evalreport.analysis.verdict import verdict
from evalreport.config.schema import Gate
from evalreport.result import Estimate, GateResult, Result, row_key
from evalreport.stats.jackknife import critical
from evalreport.stats.paired import gain

# One period has no spread, so `last: 1` takes it from this many.
SPREAD_PERIODS = 7
# With fewer ordinary periods than this, a drop has lasted long enough to be the new level.
FEWEST_ORDINARY = 2


@dataclass(frozen=True)
class Night:
    value: float
    # How far its interval reaches below and above the value, at tonight's level.
    arms: tuple[float, float] | None
    dropped: bool = False  # it failed a `max_regression` gate against its own history


def judge_history(result: Result, gates: Sequence[Gate], earlier: Iterable[Result], left_out: bool) -> Result:
    """`earlier` has one result for each period, the latest first. `left_out`: some runs were not comparable."""
    targets = [
        (index, gate, gate.against.last, [estimate for of_model in gate_targets(gate, result) for estimate in of_model])
        for index, gate in enumerate(gates)
        if gate.against
    ]
    wanted = {_key(estimate): estimate for *_, estimates in targets for estimate in estimates}
    past: dict[object, list[Night | None]] = {key: [] for key in wanted}
    # One run at a time, since each may be large.
    for run in islice(earlier, max(_window(last) for _, _, last, _ in targets)):
        drops = {_key(row) for row in run.gates if _is_drop(row)}
        for key, e in wanted.items():
            then = run.estimate(e["model"], e["metric"], e["slice"], e["class"])
            past[key].append(_night(then, run.level, result.level, key in drops))

    rows = [row for row in result.gates if row["judges"] != "history"]
    for index, gate, last, estimates in targets:
        for estimate in estimates:
            findings = _findings(gate, result, estimate, past[_key(estimate)][: _window(last)], last, left_out)
            rows.append(_judge(index, gate, result, estimate, findings, tries=len(estimates)))
    result = replace(result, gates=sorted(rows, key=lambda row: row["gate"]))
    return replace(result, verdict=verdict(result))


def _key(row: Estimate | GateResult) -> object:
    return row_key(row["model"], row["metric"], row["slice"], row["class"])


def _is_drop(row: GateResult) -> bool:
    # An estimate alone also fails on ordinary days, and leaving those out would raise the bar night by night.
    shown = row["decide_by"] == "interval" and row["outcome"] == "fail"
    return shown and row["judges"] == "history" and "max_regression" in row


def _window(last: int) -> int:
    return last if last > 1 else SPREAD_PERIODS


def _night(
    estimate: Estimate | None, own_level: float | None, level: float | None, dropped: bool = False
) -> Night | None:
    if estimate is None or (value := estimate["value"]) is None:
        return None
    if estimate["low"] is None or estimate["high"] is None or not (own_level and level):
        return Night(value, None, dropped)
    scale = 1 if own_level == level else float(critical(level, inf) / critical(own_level, inf))
    return Night(value, (scale * (value - estimate["low"]), scale * (estimate["high"] - value)), dropped)


def _ordinary(past: list[Night | None]) -> list[Night | None]:
    kept = [night for night in past if not (night and night.dropped)]
    return kept if sum(night is not None for night in kept) >= FEWEST_ORDINARY else past


def _findings(
    gate: Gate, result: Result, estimate: Estimate, past: list[Night | None], last: int, left_out: bool
) -> list[Finding]:
    """The gain over the earlier mean, once with each kind of interval."""
    tonight = _night(estimate, result.level, result.level)
    if tonight is None:
        return [Finding(None, lacking=f"the value is undefined: {estimate['undefined']}")]
    past = _ordinary(past)
    averaged, known = ([night for night in nights if night] for nights in (past[:last], past))
    needed = 1 if gate.decide_by == "estimate" else 2
    if not averaged or len(known) < needed:
        found = "only one earlier period has this value" if averaged else "no earlier period has this value"
        return [Finding(None, lacking=f"too little history: {found}" + "; other runs are not comparable" * left_out)]

    direction, mean = result.metrics[gate.metric]["direction"], fmean(night.value for night in averaged)

    def gain_at(value: float) -> float:
        return float(gain(direction, np.array(value), np.array(mean)))

    def finding(down: float, up: float, df: float | None) -> Finding:
        low, high = tonight.value - down, tonight.value + up
        gains = [gain_at(end) for end in (low, high, min(max(low, 0), high))]  # a bias is best at 0
        return Finding(gain_at(tonight.value), min(gains), max(gains), df, mean)

    if not (tonight.arms and result.level and len(known) > 1):
        return [Finding(gain_at(tonight.value), reference=mean)]
    arms = np.array([night.arms or tonight.arms for night in averaged])
    mean_down, mean_up = np.sqrt(np.square(arms).sum(axis=0)) / len(averaged)
    spread = float(np.std([night.value for night in known], ddof=1)) * sqrt(1 + 1 / len(averaged))
    # A night with fewer rows than the others varies more than they did.
    extra = sqrt(max(0, fmean(tonight.arms) ** 2 - float(np.square(arms.mean(axis=1)).mean())))
    reach = hypot(float(critical(result.level, len(known) - 1)) * spread, extra)
    return [
        finding(reach, reach, len(known) - 1),
        finding(hypot(tonight.arms[0], mean_up), hypot(tonight.arms[1], mean_down), None),
    ]


def _judge(
    index: int, gate: Gate, result: Result, estimate: Estimate, findings: list[Finding], tries: int
) -> GateResult:
    """`tries` counts models as well as slices: each is judged every night, and any might fail by chance."""
    widest = replace(
        findings[0],
        low=min((finding.low for finding in findings if finding.low is not None), default=None),
        high=max((finding.high for finding in findings if finding.high is not None), default=None),
    )
    row = judge(index, gate, result, estimate, widest, tries)
    # That widened both intervals for the tries as it would the first, whose degrees of freedom are few.
    if row["outcome"] == "inconclusive" and all(
        judge(index, gate, result, estimate, finding, tries)["outcome"] == "fail" for finding in findings
    ):
        row.update({"outcome": "fail", "binding": True, "reason": None})
    return row
