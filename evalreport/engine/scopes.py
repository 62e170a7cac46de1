"""Tallies each scope: all rows, then every slice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from evalreport.label_sets import members, one_class_a_row
from evalreport.metrics.metric import Array
from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.metrics.tally import Tally
from evalreport.predictions import Predictions
from evalreport.result import Slice
from evalreport.rows import Rows
from evalreport.stats.blocks import deal, few_units, stretches
from evalreport.tasks.batch import Batch, Job, Key, Rankings
from evalreport.tasks.custom import custom_tallies
from evalreport.tasks.ranks import measure_rankings, measure_tally
from evalreport.tasks.task import Task

Histograms = Mapping[Key, RankHistogram]


@dataclass(frozen=True)
class ScopeTally:
    rows: int
    tallies: list[Tally]  # one for each output; none if no row has any weight
    own_blocks: bool
    binned: bool = False  # whether rows with nearly the same score were ranked as one

    def __add__(self, other: "ScopeTally") -> "ScopeTally":
        both = [first + second for first, second in zip(self.tallies, other.tallies, strict=False)]
        return replace(self, rows=self.rows + other.rows, tallies=both or self.tallies or other.tallies)


def scope_names(predictions: Predictions) -> list[Slice | None]:
    slices = [dict(zip(s.columns, values, strict=True)) for s in predictions.slicings for values in s.values]
    return [None, *slices]


def scope_rows(rows: Rows, sizes: Sequence[int], only: range | None = None) -> Iterator[Rows]:
    """In the order of `scope_names`, given how many slices each slicing has."""
    only = range(1 + sum(sizes)) if only is None else only
    if 0 in only:
        yield rows.take(slice(None))
    unsliced = replace(rows, slices=())
    for codes, size, first in zip(rows.slices, sizes, accumulate(sizes, initial=1), strict=False):
        if first >= only.stop or first + size <= only.start:
            continue
        # A stable sort of 16-bit numbers is a radix sort.
        order = np.argsort(codes.astype(np.min_scalar_type(size)), kind="stable")
        for scope, own in enumerate(np.split(order, np.cumsum(np.bincount(codes, minlength=size)))[:size], first):
            if scope in only:
                yield unsliced.take(own)


def with_weight(rows: Rows) -> Rows:
    """A row without weight must not count as a class seen, a largest error or a zero truth."""
    return rows if rows.weights is None or rows.weights.all() else rows.take(np.flatnonzero(rows.weights))


def own_blocks(job: Job, rows: Rows) -> Array | None:
    """The distinct rows or groups, if each is to be a block of its own."""
    return few_units(rows.units) if job.intervals and rows.units is not None else None


def scope_rankings(task: Task, job: Job, rows: Rows) -> Rankings:
    return task.rankings(rows) | measure_rankings(rows, job)


def tally_scope(
    task: Task, job: Job, scope: int, rows: Rows, few: Array | None, histograms: Histograms | None = None
) -> ScopeTally:
    """`few` and `histograms` describe the whole scope, of which these rows may be a part."""
    count, rows = len(rows), with_weight(rows)
    if not len(rows):
        return ScopeTally(count, [], few is not None)
    job, blocks = job if scope == 0 else replace(job, charted=frozenset(), is_slice=True), None
    if job.intervals and rows.units is not None:
        blocks = stretches(len(rows)) if job.serial else deal(rows.units, few)
    held = None if scope == 0 or job.classes_in_slices else _held_classes(rows, job.classes)
    tallies = tally_batch(task, Batch(job, rows, blocks, scope_rankings(task, job, rows), histograms, held=held))
    if "mcnemar" in job.exact_tests:
        _count_lone_successes(task, rows, tallies)
    return ScopeTally(count, tallies, few is not None)


def count_classes(answers: Array, classes: int) -> Array:
    return np.bincount(answers if one_class_a_row(answers) else members(answers)[1], minlength=classes)


def _held_classes(rows: Rows, classes: int) -> Array | None:
    """A slice may hold few of many classes. Scores are given for all of them."""
    if any(output.scores is not None for output in rows.outputs):
        return None
    answers = [rows.truth, *(output.predicted for output in rows.outputs if output.predicted is not None)]
    return np.flatnonzero(sum(count_classes(some, classes)[:classes] for some in answers))


def tally_batch(task: Task, batch: Batch) -> list[Tally]:
    """One for each output."""
    trainings = range(len(batch.rows.outputs))
    shared = Tally({"weight": batch.add()})
    declared = list(batch.each(lambda training: batch.term_tally(training) + measure_tally(batch, training), trainings))
    parts = zip(task.tally(batch), declared, custom_tallies(task, batch), strict=True)
    return [sum(of_output, shared) for of_output in parts]


def _count_lone_successes(task: Task, rows: Rows, tallies: list[Tally]) -> None:
    """For McNemar's test: of each model that decides, the rows that it gets right and each other one wrong."""
    deciding = [training for training, output in enumerate(rows.outputs) if output.predicted is not None]
    wrong = np.array([np.packbits(task.mistakes(rows, rows.outputs[training], 0)) for training in deciding])
    for training, own in zip(deciding, wrong, strict=True):
        tallies[training].extras["right alone"] = np.bitwise_count(wrong & ~own).sum(axis=1, dtype=np.int64)
