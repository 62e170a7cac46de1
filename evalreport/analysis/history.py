"""A result beside the earlier runs of its folder: trends, what changed, and the gates with `against`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from evalreport.analysis.history_gates import judge_history
from evalreport.config import Config
from evalreport.config.schema import Source
from evalreport.errors import InputError
from evalreport.findings import AnyResult, finding, nouns, with_findings
from evalreport.result import Finding, History, Result, SkippedRuns, Trend
from evalreport.summary import (
    DamagedRun,
    RunSummary,
    has_period,
    has_same_data,
    in_quotes,
    incomparable,
    model_changes,
    moment,
    redefined,
    replaced_runs,
    sets_lacking,
    summarise,
    without_redefined,
)

TREND_PERIODS = 90
TREND_METRICS = 4  # unless the config names more: each is a chart in every report
HISTORY_FINDINGS = {"gone", "renamed", "gone_sets", "stale_data"}  # the kinds that rest on earlier runs
_MOST_NAMED = 5


def with_history(
    result: AnyResult,
    config: Config,
    runs: Sequence[RunSummary],
    damaged: Sequence[DamagedRun],
    open_run: Callable[[str], Result],
) -> AnyResult:
    """Replaces whatever history the result had. `runs` come in the order they were stored."""
    now = summarise(result)
    so_far = [run for run in runs if moment(run["period"]) <= moment(result.period)]
    unlike: dict[str, list[RunSummary]] = defaultdict(list)
    for run in so_far:
        unlike[incomparable(run, now)].append(run)
    alike = unlike.pop("", [])
    replaced = replaced_runs([{**run, "name": now["name"]} for run in (*alike, now)])
    earlier = sorted((run for run in alike if run["id"] not in replaced), key=_period)
    previous = max(reversed(so_far), key=_period, default=None)

    faults = list(damaged)
    if any(gate.against for gate in config.gates):
        rerun = not has_period(now) and any(has_same_data(now, run) for run in alike)
        result = judge_history(result, config.gates, _opened(earlier, open_run, faults), bool(unlike), rerun)
    findings = [*_gone(config, [*earlier[-1:], *filter(None, [previous])], now), *_stale_data(so_far, now)]
    if earlier and (lost := sets_lacking(now, earlier[-1])):
        findings.append(finding("gone_sets", sets=lost, count=len(lost)))
    findings += [found for found in result.findings if found["kind"] not in HISTORY_FINDINGS]
    result = with_findings(result, findings)
    if not previous and not faults:
        return replace(result, history=None)

    points = [without_redefined(run, now) for run in earlier if run["id"] not in {fault.id for fault in faults}]
    if result.is_mean_over_sets:  # a mean over other sets is another quantity
        points = [run for run in points if not sets_lacking(run, now) + sets_lacking(now, run)]
    skipped = [*_damaged(faults), *_incomparable(unlike, previous)]
    history = History(
        trends=_trends([*points, now][-TREND_PERIODS:], _main_metrics(result, config)),
        previous=previous["period"] if previous else None,
        changes=list(_changes(previous, now, nouns(result.task))) if previous else [],
        notes=[runs["text"] for runs in skipped],
        skipped=skipped,
    )
    return replace(result, history=history)


def _period(run: RunSummary) -> datetime:
    return moment(run["period"])


def _gone(config: Config, before: Sequence[RunSummary], now: RunSummary) -> list[Finding]:
    """Where a pattern or a column names the models, one whose predictions were not written just drops out."""
    gone = list(dict.fromkeys(name for run in before for name in run["models"] if name not in now["models"]))
    if gone and isinstance(config.models, Source):
        return [finding("gone", gone)]
    gated = {name for gate in config.gates if gate.against for name in gate.models or now["models"]}
    new = [name for name in now["models"] if gone and name in gated and name not in before[0]["models"]]
    return [finding("renamed", new, gone=gone)] if new else []


def _stale_data(runs: Sequence[RunSummary], now: RunSummary) -> Iterator[Finding]:
    """An export that failed often leaves yesterday's files in place."""
    same = [run for run in runs if has_period(run) and _period(run) < _period(now) and has_same_data(now, run)]
    if same and has_period(now):
        yield finding("stale_data", period=now["period"], earlier=max(same, key=_period)["period"])


def _opened(earlier: list[RunSummary], open_run: Callable[[str], Result], faults: list[DamagedRun]) -> Iterator[Result]:
    """The latest period first. Each is read only when it is asked for."""
    for run in reversed(earlier):
        try:
            yield open_run(run["id"])
        except InputError as error:
            faults.append(DamagedRun(run["id"], error.found, run["period"]))


def _main_metrics(result: Result, config: Config) -> set[str]:
    return {*result.shown[:TREND_METRICS], *(config.metrics or ()), *(gate.metric for gate in config.gates)}


def _trends(runs: list[RunSummary], metrics: set[str]) -> list[Trend]:
    trends = []
    for model, values in runs[-1]["values"].items():
        for metric in filter(metrics.__contains__, values):
            points = [run["values"].get(model, {}).get(metric, (None, None, None)) for run in runs]
            if any(value is not None for value, _, _ in points[:-1]):
                found, lows, highs = map(list, zip(*points, strict=True))
                periods = [run["period"] for run in runs]
                trends.append(Trend(model=model, metric=metric, periods=periods, values=found, lows=lows, highs=highs))
    return trends


def _changes(then: RunSummary, now: RunSummary, terms: Mapping[str, str]) -> Iterator[str]:
    yield from model_changes(then, now)
    for verb, sets in (("added", sets_lacking(then, now)), ("removed", sets_lacking(now, then))):
        if sets:
            yield f"Test sets {verb}: {in_quotes(sets)}."
    for metric in redefined(then["metrics"], now["metrics"]):
        yield f"The function behind “{metric}” changed, so its history starts again."
    known = set(then["inputs"].values())
    if changed := [name for name, digest in now["inputs"].items() if digest and digest not in known]:
        yield f"The data changed in {in_quotes(changed)}."
    elif None in now["inputs"].values() or not now["inputs"]:
        yield "A table in memory has no hash, so the data may have changed."
    elif known == set(now["inputs"].values()):
        yield "The data files are the same, byte for byte."
    else:
        yield "Some data files are no longer read."

    if then["config_sha256"] != now["config_sha256"]:
        yield "The config changed."
    if then["commit"] and now["commit"] and then["commit"] != now["commit"]:
        yield f"The git commit went from {then['commit'][:10]} to {now['commit'][:10]}."
    if then["rows"] != now["rows"]:
        yield f"The number of {terms['units']} went from {then['rows']:,} to {now['rows']:,}."
    before, after = (f"{100 * r['unlabelled'] / max(r['rows'] + r['unlabelled'], 1):.3g}%" for r in (then, now))
    if before != after:
        yield f"The share of {terms['units']} without {terms['truth']} went from {before} to {after}."


def _damaged(faults: Sequence[DamagedRun]) -> Iterator[SkippedRuns]:
    texts = [run.notice for run in sorted(faults, key=lambda run: run.id, reverse=True)[:_MOST_NAMED]]
    if len(faults) > _MOST_NAMED:
        texts.append(f"{len(faults) - _MOST_NAMED:,} more runs are damaged; `evalreport history` names them.")
    return (SkippedRuns(cause="damaged", pressing=True, text=text) for text in texts)


def _incomparable(unlike: Mapping[str, list[RunSummary]], previous: RunSummary | None) -> Iterator[SkippedRuns]:
    for reason, runs in list(unlike.items())[-_MOST_NAMED:]:
        which = f"The run of {runs[0]['period']} is" if len(runs) == 1 else f"{len(runs):,} earlier runs are"
        text = f"{which} not comparable and left out: {reason}."
        yield SkippedRuns(cause="incomparable", pressing=previous in runs, text=text)
