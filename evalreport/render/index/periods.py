"""A row for each period, the latest first."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise

from evalreport import numerals
from evalreport.render import words
from evalreport.render.index.timeline import (
    Timeline,
    link,
    links,
    main_model,
    shown,
    unlabelled,
    unmet_gates,
    verdict_words,
)
from evalreport.render.index.trends import what_changed
from evalreport.summary import DamagedRun, RunSummary, incomparable, is_future, moment

_COLUMNS = 4


@dataclass
class PeriodRow:
    period: str
    verdict: tuple[str, str, str]
    notes: list[str]
    link: str = ""
    files: dict[str, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)  # links to the period's earlier runs
    model: str = ""
    values: list[tuple[str, str]] = field(default_factory=list)  # the model's, and the baseline's


@dataclass(frozen=True)
class PeriodTable:
    metrics: list[str]
    rows: list[PeriodRow]


def period_tables(timeline: Timeline, in_full: int, damaged: Sequence[DamagedRun]) -> list[PeriodTable]:
    """The latest periods, and then in short any others."""
    periods = defaultdict(list)
    for run in timeline.runs:
        periods[moment(run["period"])].append(run)
    found: list[tuple[datetime, list[RunSummary] | DamagedRun]] = [*periods.items(), *((_when(d), d) for d in damaged)]
    ordered = [each for _, each in sorted(found, key=lambda pair: pair[0], reverse=True)]
    before = {now["id"]: then for then, now in pairwise(timeline.points)}

    def table(items: Sequence[list[RunSummary] | DamagedRun], full: bool) -> PeriodTable:
        writers = {metric: timeline.digits(metric) for metric in timeline.metrics[: _COLUMNS if full else 1]}
        rows = []
        for item in items:
            if isinstance(item, DamagedRun):
                period = words.date(item.period) if item.period and _when(item) != _UNKNOWN else "Unknown"
                rows.append(PeriodRow(period, ("Damaged", "open", "!"), [shown(item.notice, 200)]))
                continue
            *earlier, run = item
            rows.append(row := _row(timeline, run, writers))
            row.replaced = [link(each) for each in earlier]
            if full:
                row.files = {name: path for name, path in links(run).items() if name in ("pdf", "changed rows")}
                row.notes += [what_changed(before[run["id"]], run)] if run["id"] in before else []
        return PeriodTable([timeline.label(metric) for metric in writers], rows)

    return [table(items, full) for items, full in ((ordered[:in_full], True), (ordered[in_full:], False)) if items]


def _row(timeline: Timeline, run: RunSummary, writers: dict[str, numerals.Digits]) -> PeriodRow:
    period = words.date(run["period"])
    if run["id"] in timeline.replaced:
        return PeriodRow(period, ("Replaced", "plain", ""), ["A later run read the same files."], link(run))
    model = main_model(run)
    notes = [unmet_gates(run), unlabelled(run)]
    row = PeriodRow(period, verdict_words(run), notes, link(run), model=shown(model, words.NAME_LIMIT))
    if run is not timeline.latest and is_future(run):
        row.notes.append("Its period is in the future.")
    if unlike := incomparable(run, timeline.latest):
        row.notes.append(shown(f"Not comparable: {unlike}."))
        return row
    for metric, write in writers.items():
        own, baseline = (write(run["values"][name].get(metric, (None,))[0]) for name in (model, run["baseline"]))
        row.values.append((own, "" if model == run["baseline"] else baseline))
    return row


_UNKNOWN = datetime.max.replace(tzinfo=UTC)


def _when(run: DamagedRun) -> datetime:
    with suppress(ValueError):
        return moment(run.period or "")
    return _UNKNOWN
