"""The rows that each model fixed and broke, against the baseline. With repeats, by the first training of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport import label_sets
from evalreport.buffers import from_numpy, from_strings, to_numpy
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.metrics.metric import Array
from evalreport.predictions import Slices
from evalreport.result import ChangeCount, ChangedRow, Changes, ClassChanges, SliceInfo
from evalreport.rows import Rows, taken
from evalreport.tasks.batch import map_over
from evalreport.tasks.task import Task

T = TypeVar("T")
WORST_ROWS, WORST_IN_A_SCOPE = 10, 5  # a scope is a slice or a class
EXAMPLE_LETTERS = 300  # of a scope's rows, which are many; changed_rows.csv has the whole text
FIXED, BROKE = 1, 2
_FEW_CLASSES = 8
COLUMNS = ("model", "id", "change", "truth", "before", "after", "severity")


@dataclass(frozen=True)
class Pairing:
    task: Task
    classes: tuple[str, ...]
    baseline: int  # positions of outputs
    others: tuple[int, ...]
    tolerance: float
    slicings: tuple[Slices, ...]
    by_class: bool


@dataclass(frozen=True)
class Worst:
    """The worst broken rows of each scope, the worst first. A row stands once for each scope that lists it."""

    table: pa.Table
    scopes: Array

    def __add__(self, other: "Worst") -> "Worst":
        table, scopes = pa.concat_tables([self.table, other.table]), np.append(self.scopes, other.scopes)
        return _worst(table, np.arange(len(scopes)), scopes)


@dataclass(frozen=True)
class Found:
    """The scopes are all rows, then each slice, then each class."""

    counts: Array  # (model, scope, change)
    worst: list[Worst]
    best: list[Worst]  # of the fixed rows, with their gain as the severity; only where units have values

    def __add__(self, other: "Found") -> "Found":
        worst, best = list(map(add, self.worst, other.worst)), list(map(add, self.best, other.best))
        return Found(self.counts + other.counts, worst, best)


def changed_rows(
    plan: Plan, rows: RowSet, deciding: list[int], slices: list[SliceInfo], tolerance: float | None
) -> tuple[list[Changes], Callable[[], Iterable[pa.Table]] | None]:
    """The summary for each model, and the full list. `deciding` are the models that have decisions."""
    others = [model for model in deciding if model != plan.baseline]
    if plan.baseline not in deciding or not others:
        return [], None
    pairing = Pairing(
        plan.task,
        plan.predictions.classes,
        plan.trainings[plan.baseline][0],
        tuple(plan.trainings[model][0] for model in others),
        tolerance or 0,
        plan.predictions.slicings,
        any(metric.per_class for metric in plan.metrics.values()),
    )
    found = rows.reduce(partial(_find, pairing), add)
    summaries = []
    for model, counts, worst in zip(others, found.counts.tolist(), found.worst, strict=True):
        listed = _by_scope(worst)
        by_slice = [
            ChangeCount(slice=info["slice"], n=info["n"], fixed=fixed, broke=broke, worst=listed[scope])
            for scope, info in enumerate(slices, 1)
            for _, fixed, broke in [counts[scope]]
        ]
        by_class: list[ClassChanges] = [
            {"class": name, "fixed": counts[scope][FIXED], "broke": counts[scope][BROKE], "worst": listed[scope]}
            for scope, name in enumerate(pairing.classes if pairing.by_class else (), 1 + len(slices))
        ]
        summaries.append(
            Changes(
                model=plan.names[model],
                fixed=counts[0][FIXED],
                broke=counts[0][BROKE],
                tolerance=tolerance,
                slices=most_broken_first(by_slice),
                worst=listed[0],
                classes=by_class,
            )
        )
    for summary, best in zip(summaries, found.best, strict=False):
        summary.update({"metric": plan.task.unit_metric or "", "best": _by_scope(best)[0]})
    return summaries, rows.tables(partial(_all_changed, pairing))


def most_broken_first(counts: Iterable[ChangeCount]) -> list[ChangeCount]:
    # Ten more rows in the denominator keep one broken row of two from coming first.
    return sorted(counts, key=lambda count: -count["broke"] / (count["n"] + 10))


def _of_each_model(pairing: Pairing, rows: Rows, work: Callable[[int, Array], T]) -> list[T]:
    """`work` gets its output's position, and 0, FIXED or BROKE for every row."""
    mistakes = partial(pairing.task.mistakes, rows)
    before = mistakes(rows.outputs[pairing.baseline], pairing.tolerance)

    def of_model(training: int) -> T:
        after = mistakes(rows.outputs[training], pairing.tolerance)
        return work(training, (before > after) + (after > before) * np.uint8(BROKE))

    return list(map_over(rows, of_model, pairing.others))


def _find(pairing: Pairing, rows: Rows) -> Found:
    size = 1 + sum(len(slicing.values) for slicing in pairing.slicings) + len(pairing.classes)

    def of_model(training: int, change: Array) -> tuple[Array, Worst, Worst | None]:
        fixed, broken = (np.flatnonzero(change == kind) for kind in (FIXED, BROKE))
        members, scopes = _memberships(pairing, rows, training, broken)
        counts = np.zeros((size, 3), np.int64)
        counts[:, FIXED] = np.bincount(_memberships(pairing, rows, training, fixed)[1], minlength=size)
        counts[:, BROKE] = np.bincount(scopes, minlength=size)
        if (severity := _severity(pairing, _pair(pairing, rows, training, broken))) is not None:
            kept = _contenders(severity[members], scopes)
            listed, members = np.unique(members[kept], return_inverse=True)
            broken, scopes = broken[listed], scopes[kept]
        worst = _worst(_table(pairing, rows, training, broken, change), members, scopes)
        if not pairing.task.unit_metric:
            return counts, worst, None
        gained = _table(pairing, rows, training, fixed, change)
        gained = gained.set_column(COLUMNS.index("severity"), "severity", pc.abs(gained["severity"]))
        return counts, worst, _worst(gained, np.arange(len(fixed)), np.zeros_like(fixed))

    counts, worst, best = zip(*_of_each_model(pairing, rows, of_model), strict=True)
    return Found(np.array(counts), list(worst), list(filter(None, best)))


def _memberships(pairing: Pairing, rows: Rows, training: int, which: Array) -> tuple[Array, Array]:
    """Pairs of a position in `which` and a scope that its row lies in."""
    each, first = np.arange(len(which)), 1
    pairs = [(each, np.zeros_like(each))]
    for codes, slicing in zip(rows.slices, pairing.slicings, strict=True):
        inside = each[codes[which] < len(slicing.values)]
        pairs.append((inside, first + codes[which[inside]].astype(np.intp)))
        first += len(slicing.values)
    if pairing.by_class and label_sets.one_class_a_row(rows.truth):
        pairs.append((each, first + rows.truth[which].astype(np.intp)))
    elif pairing.by_class:
        before, after = (taken(rows.outputs[at].predicted, which) for at in (pairing.baseline, training))
        members, classes = label_sets.in_only_one(before, after)
        pairs.append((members, first + classes))
    return np.concatenate([members for members, _ in pairs]), np.concatenate([scopes for _, scopes in pairs])


def _all_changed(pairing: Pairing, rows: Rows) -> pa.Table:
    def of_model(training: int, change: Array) -> pa.Table:
        which = np.flatnonzero(change > 0)
        return _with_slices(_table(pairing, rows, training, which, change), pairing, rows, which)

    return pa.concat_tables(_of_each_model(pairing, rows, of_model))


def _with_slices(table: pa.Table, pairing: Pairing, rows: Rows, which: Array) -> pa.Table:
    """A further column for each column that the rows are sliced by."""
    taken = set(table.column_names)
    for codes, slicing in zip(rows.slices, pairing.slicings, strict=True):
        for column, values in zip(slicing.columns, zip(*slicing.values, strict=True), strict=False):
            name = f"slice {column}" if column in taken else column
            if name not in table.column_names:
                table = table.append_column(name, _named(codes[which], [value or "" for value in (*values, None)]))
    return table


def with_set(table: pa.Table, column: str, name: str) -> pa.Table:
    """Changed rows of one test set, with its name beside their ids."""
    title = f"set {column}" if column in table.column_names else column
    return table.append_column(title, _named(np.zeros(len(table), np.int8), [name]))


def _pair(pairing: Pairing, rows: Rows, training: int, which: Array) -> Rows:
    """With the baseline's output and then the model's."""
    return Rows(rows.truth, (rows.outputs[pairing.baseline], rows.outputs[training])).take(which)


def _severity(pairing: Pairing, pair: Rows) -> Array | None:
    before, after = pair.outputs
    severity = pairing.task.severity(pair, after, before) if len(pair) else None
    return None if severity is None else severity.astype(np.float64, copy=False).round(9)


def _table(pairing: Pairing, rows: Rows, training: int, which: Array, change: Array) -> pa.Table:
    assert rows.ids is not None
    pair, places = _pair(pairing, rows, training, which), from_numpy(which)
    severity = _severity(pairing, pair)
    columns = [
        _named(np.zeros(len(which), np.int8), [rows.outputs[training].model]),
        rows.ids.take(places),
        _named(change[which] - 1, ["fixed", "broke"]),
        _classes(pairing, pair.truth),
        *(_answers(pairing, output.predicted) for output in pair.outputs),
        pa.nulls(len(which), pa.float64()) if severity is None else from_numpy(severity),
    ]
    if rows.examples is None:
        return pa.Table.from_arrays(columns, names=COLUMNS)
    names = [f"example {name}" if name in COLUMNS else name for name in rows.examples.column_names]
    return pa.Table.from_arrays([*columns, *rows.examples.take(places).columns], names=[*COLUMNS, *names])


def _named(positions: Array, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numpy(positions.astype(np.int16)), from_strings(names), safe=False)


def _answers(pairing: Pairing, values: Array | None) -> pa.Array:
    """Classes, or each unit's value."""
    if pairing.task.unit_metric:
        return from_numpy(np.asarray(values, np.float64).round(9)).cast(pa.string())
    return _classes(pairing, values)


def _classes(pairing: Pairing, values: Array | None) -> pa.Array:
    assert values is not None
    if not pairing.classes:
        return pa.nulls(len(values), pa.string())
    if label_sets.one_class_a_row(values):
        return _named(values, [*pairing.classes, "(invalid)"])
    if label_sets.is_sets(values) or len(pairing.classes) > _FEW_CLASSES:
        return _joined(pairing.classes, values)
    # Each combination of classes is then written once.
    bits = 1 << np.arange(len(pairing.classes), dtype=np.int16)
    combinations = np.arange(2 ** len(bits))[:, None] & bits > 0
    return _named((values * bits).sum(axis=1, dtype=np.int16), _joined(pairing.classes, combinations).to_pylist())


def _joined(names: tuple[str, ...], values: Array) -> pa.Array:
    """Each row's classes, as one text."""
    rows, classes = label_sets.members(values)
    starts = from_numpy(np.searchsorted(rows, np.arange(len(values) + 1)).astype(np.int32))
    listed = pa.ListArray.from_arrays(starts, from_strings(names).take(from_numpy(classes)))
    return pc.binary_join(listed, from_strings([", "])[0])


def _worst(broken: pa.Table, members: Array, scopes: Array) -> Worst:
    """Of these `_memberships`, the first of each scope. The id settles ties, whatever the rows' order."""
    keys = [("id", "ascending")]
    if len(broken) and not broken["severity"].null_count:
        keys.insert(0, ("severity", "descending"))
    ranks = np.empty(len(broken), np.intp)
    ranks[to_numpy(pc.sort_indices(broken, keys))] = np.arange(len(broken))
    order = np.argsort(scopes * len(broken) + ranks[members])
    members, scopes = members[order], scopes[order]
    places = np.arange(len(scopes)) - np.searchsorted(scopes, scopes)
    kept = places < np.where(scopes == 0, WORST_ROWS, WORST_IN_A_SCOPE)
    return Worst(broken.take(from_numpy(members[kept])), scopes[kept])


def _contenders(severity: Array, scopes: Array) -> Array:
    """Saves sorting most rows. Deal a scope into n hands: its n worst are no milder than the mildest hand's worst."""
    hands = np.full((scopes.max() + 1, WORST_ROWS), -np.inf)
    np.fmax.at(hands.ravel(), scopes * WORST_ROWS + np.arange(len(scopes)) % WORST_ROWS, severity)
    return np.flatnonzero(~(severity < hands.min(axis=1)[scopes]))


def _by_scope(worst: Worst) -> dict[int, list[ChangedRow]]:
    listed, names = defaultdict(list), worst.table.column_names[len(COLUMNS) :]
    for scope, row in zip(worst.scopes.tolist(), worst.table.to_pylist(), strict=True):
        letters = EXAMPLE_LETTERS if scope else None
        listed[scope].append(
            ChangedRow(
                id=str(row["id"]),
                truth=row["truth"],
                before=row["before"],
                after=row["after"],
                severity=row["severity"],
                examples={name: row[name] and row[name][:letters] for name in names},
            )
        )
    return listed
