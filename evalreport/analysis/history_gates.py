"""Gates with `against`: tonight's value against the mean of the model's earlier periods.

Those are other rows, so nothing is paired, and days differ by more than sampling error. The change gets the wider of
two intervals: a prediction interval from how the earlier periods vary, and what sampling error alone gives.
A period that failed is no ordinary day: counted as one, it would hide the next bad night and cloud the good ones.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from math import hypot, inf, sqrt
from statistics import fmean

import numpy as np

from evalreport.analysis.gates import Finding, gate_targets, judge
from evalreport.analysis.verdict import verdict
from evalreport.config.schema import Gate
from evalreport.result import Estimate, GateResult, Result, Slice, row_key
from evalreport.spellings import value_key
from evalreport.stats.jackknife import critical
from evalreport.stats.paired import gain

# One period has no spread, so `last: 1` takes it from this many.
SPREAD_PERIODS = 7
# With fewer ordinary periods than this left in the folder, those that failed count too.
FEWEST_ORDINARY = 2


@dataclass(frozen=True)
class Night:
    value: float
    # How far its interval reaches below and above the value, at tonight's level.
    arms: tuple[float, float] | None
    dropped: bool = False  # it failed a `max_regression` gate against its own history


def judge_history(result: Result, gates: Sequence[Gate], earlier: Iterable[Result], left_out: bool) -> Result:
    """`earlier` has one result for each period, the latest first. `left_out`: some runs were not comparable."""
    against = {index: (gate, gate.against.last) for index, gate in enumerate(gates) if gate.against}
    targets = {index: list(chain(*gate_targets(gate, result))) for index, (gate, _) in against.items()}
    wanted = {_key(estimate): estimate for estimate in chain(*targets.values())}
    past: dict[object, list[Night | None]] = {key: [] for key in wanted}
    vanished: dict[int, list[Estimate]] = {index: [] for index in against}
    window, had_drops, tonights = max(_window(last) for _, last in against.values()), False, _finder(result)
    # One run at a time, since each may be large. Periods that failed are made up for by earlier ones.
    for count, run in enumerate(islice(earlier, 2 * window), 1):
        drops, find = {_key(row) for row in run.gates if _is_drop(row)}, _finder(run)
        for key, estimate in wanted.items():
            then = find(estimate)
            past[key].append(then and _night(then, run.level, result.level, _key(then) in drops))
        for index, (gate, last) in against.items():
            if gate.each and gate.metric in run.metrics and count <= _window(last):
                models = {estimate["model"] for estimate in targets[index]}
                known = (e for e in chain(*gate_targets(gate, run)) if e["model"] in models and e["value"] is not None)
                vanished[index] += (estimate for estimate in known if not tonights(estimate))
        had_drops |= bool(drops)
        if count >= window and not had_drops:
            break

    rows = [row for row in result.gates if row["judges"] != "history"]
    for index, (gate, last) in against.items():
        for estimate in targets[index]:
            findings = _findings(gate, result, estimate, past[_key(estimate)], last, left_out)
            rows.append(_judge(index, gate, result, estimate, findings, tries=len(targets[index])))
        gone = Finding(None, lacking="earlier periods had rows of it, and this one has none")
        rows += (judge(index, gate, result, estimate, gone, tries=1) for estimate in _recurring(vanished[index]))
    result = replace(result, gates=sorted(rows, key=lambda row: row["gate"]))
    return replace(result, verdict=verdict(result))


def _key(row: Estimate | GateResult) -> object:
    return row_key(row["model"], row["metric"], row["slice"], row["class"])


def _finder(run: Result) -> Callable[[Estimate], Estimate | None]:
    """Finds another run's estimate in this one, which may spell a slice or a class differently."""

    def folded(where: Slice) -> object:
        return frozenset((column, value and value_key(value)) for column, value in where.items())

    slices = {folded(info["slice"]): info["slice"] for info in run.slices}
    classes = {value_key(info["name"]): info["name"] for info in run.classes}

    def find(other: Estimate) -> Estimate | None:
        model, metric, where, cls = other["model"], other["metric"], other["slice"], other["class"]
        return run.estimate(model, metric, where, cls) or run.estimate(
            model, metric, where and slices.get(folded(where), where), cls and classes.get(value_key(cls), cls)
        )

    return find


def _recurring(estimates: list[Estimate]) -> list[Estimate]:
    """One of each. A slice that was there only once, such as a date, is not missed."""
    counts = Counter(map(_key, estimates))
    return list({_key(estimate): estimate for estimate in estimates if counts[_key(estimate)] > 1}.values())


def _is_drop(row: GateResult) -> bool:
    # An estimate alone also fails on ordinary days, and leaving those out would raise the bar night by night.
    shown = row["decide_by"] == "interval" and row["outcome"] == "fail"
    return shown and row["judges"] == "history" and "max_regression" in row


def _window(last: int) -> int:
    return last if last > 1 else SPREAD_PERIODS


def _night(estimate: Estimate, own_level: float | None, level: float | None, dropped: bool = False) -> Night | None:
    if (value := estimate["value"]) is None:
        return None
    if estimate["low"] is None or estimate["high"] is None or not (own_level and level):
        return Night(value, None, dropped)
    scale = 1 if own_level == level else float(critical(level, inf) / critical(own_level, inf))
    return Night(value, (scale * (value - estimate["low"]), scale * (estimate["high"] - value)), dropped)


def _ordinary(past: list[Night | None], window: int) -> list[Night]:
    """The latest periods that did not fail. A drop that has filled a whole window is the new level."""
    kept: list[Night | None] = []
    for dropped, group in groupby(past[: 2 * window], lambda night: night is not None and night.dropped):
        streak = list(group)
        if not dropped or len(streak) >= window:
            kept += streak
    known = [night for night in kept[:window] if night]
    return known if len(known) >= FEWEST_ORDINARY else [night for night in past[:window] if night]


def _findings(
    gate: Gate, result: Result, estimate: Estimate, past: list[Night | None], last: int, left_out: bool
) -> list[Finding]:
    """The gain over the earlier mean, once with each kind of interval."""
    tonight = _night(estimate, result.level, result.level)
    if tonight is None:
        return [Finding(None, lacking=f"the value is undefined: {estimate['undefined']}")]
    known = _ordinary(past, _window(last))
    averaged = known[:last]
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
