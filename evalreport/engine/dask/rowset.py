"""Rows that stay on the workers, behind the calls that the analysis makes."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add, attrgetter
from typing import Any, TypeVar

import pyarrow as pa
from dask.delayed import Delayed
from distributed import Future

from evalreport.engine.dask import passes
from evalreport.engine.dask.bins import Sketch, sketch
from evalreport.engine.dask.partitions import Partition
from evalreport.engine.dask.passes import Stage
from evalreport.engine.dask.workers import Workers, task
from evalreport.engine.plan import Plan
from evalreport.engine.scopes import ScopeTally, scope_rankings
from evalreport.errors import RunError
from evalreport.metrics.metric import Array
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import added
from evalreport.rows import Rows
from evalreport.tasks.batch import Job, Key
from evalreport.tasks.ranks import quantile_shares
from evalreport.tasks.task import Task

T = TypeVar("T")
Change = Callable[[Rows], Rows]

RANK_ERROR = 0.001
BINS = (4096, 16_384, 65_536)  # each is tried only where the one before misses RANK_ERROR
THRESHOLD_BINS = 8192
HISTOGRAMS_AT_ONCE = 128  # about 40 MB
_CLASSES_PER_HISTOGRAM = 32  # a tally of this many classes is about a rank histogram's size


@dataclass(frozen=True)
class ClusterRows:
    workers: Workers
    partitions: Sequence[Future[Any]]
    # Made anew for each pass: that is quick, where keeping the outcome would hold the rows twice.
    changes: tuple[Change, ...] = ()
    errors: dict[int, float] = field(default_factory=dict)  # by scope, filled in by `tallies`

    @property
    def rank_error(self) -> float | None:
        return max(self.errors.values(), default=0) or None

    def reduce(self, work: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        merged: T = self.workers.fetch(self._merged(work, merge))
        return merged

    def apply(self, change: Change) -> "ClusterRows":
        return replace(self, changes=(*self.changes, change))

    def positive_scores(self, ranking: Callable[[Rows], Ranking]) -> Array:
        whole: Sketch = self.reduce(lambda rows: sketch(ranking(rows), THRESHOLD_BINS), add)
        return whole.values

    def tallies(self, plan: Plan) -> Iterator[ScopeTally]:
        (listing,) = self.workers.start(self._tasks(partial(_keys, plan.task, plan.job))[:1])
        keys = self.workers.fetch(listing)
        load = max(len(keys), plan.trainings[-1].stop * (1 + plan.job.classes // _CLASSES_PER_HISTOGRAM))
        scopes, step = range(1 + sum(plan.slice_counts)), max(HISTOGRAMS_AT_ONCE // load, 1)
        for start in scopes[::step]:
            stage = Stage(plan.task, plan.job, plan.slice_counts, scopes[start : start + step], keys, BINS[0])
            starts = range(0, max(len(keys), 1), HISTOGRAMS_AT_ONCE)
            counted = [self._histograms(replace(stage, keys=keys[at : at + HISTOGRAMS_AT_ONCE])) for at in starts]
            if plan.job.intervals and (second := plan.task.second_histograms(plan.job)):
                again = self._merged(partial(passes.count_again, stage, second), added, *counted)
                counted.append(self.workers.submit(partial(passes.Counted, few={}, errors={}), again))
            tallies = self.workers.fetch(self._merged(partial(passes.tally, stage), added, *counted))
            yield from (replace(tallies.pop(scope), binned=self.errors[scope] > 0) for scope in stage.scopes)

    def tables(self, work: Callable[[Rows], pa.Table]) -> Callable[[], Iterable[pa.Table]]:
        spool, futures = _Spool(), self.workers.start(self._tasks(work))
        while futures:
            spool.add(self.workers.fetch(futures.pop(0)))
        return spool.read

    def _tasks(self, work: Callable[..., Any], *shared: Future[Any]) -> list[Delayed]:
        return [task(partial(_on_rows, self.changes, work), partition, *shared) for partition in self.partitions]

    def _merged(self, work: Callable[..., Any], merge: Callable[[Any, Any], Any], *shared: Future[Any]) -> Future[Any]:
        return self.workers.merged(self._tasks(work, *shared), merge)

    def _histograms(self, stage: Stage) -> Future[Any]:
        """They stay on the workers. Only their bounds come here."""
        for bins in BINS:
            stage = replace(stage, bins=bins)
            whole = self._merged(partial(passes.outline, stage), add)
            closer: Future[Any] | dict[Any, Any] = {}
            if any(quantile_shares(stage.job, key) for key in stage.keys):
                closer = self._merged(partial(passes.look_closer, stage), added, whole)
            cuts = self.workers.submit(partial(passes.cuts, stage), whole, closer)
            histograms = self._merged(partial(passes.count, stage), added, cuts)
            (counted,), (bounds,) = self.workers.keep(
                [task(partial(passes.settle, stage), whole, histograms)], [attrgetter("errors")]
            )
            errors = self.workers.fetch(bounds)
            if max(errors.values()) < RANK_ERROR:
                break
        self.errors.update({scope: max(error, self.errors.get(scope, 0)) for scope, error in errors.items()})
        return counted


def _on_rows(changes: Sequence[Change], work: Callable[..., T], partition: Partition, *shared: Any) -> T:
    rows = partition.rows
    for change in changes:
        rows = change(rows)
    return work(rows, *shared)


def _keys(task: Task, job: Job, rows: Rows) -> tuple[Key, ...]:
    return tuple(scope_rankings(task, job, rows))


class _Spool:
    """Tables in a nameless temporary file, which outlives the cluster but not the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="evalreport-")  # noqa: SIM115
        self._starts: list[int] = []
        self._reading = threading.Lock()  # two formats may read at once
        weakref.finalize(self, self._file.close)

    def add(self, table: pa.Table) -> None:
        self._starts.append(self._file.tell())
        try:
            pickle.dump(table, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            raise RunError(
                f"Cannot keep the changed rows in {tempfile.gettempdir()}: {error.strerror}.\n"
                "Set TMPDIR to a folder with more room."
            ) from None

    def read(self) -> Iterator[pa.Table]:
        for start in self._starts:
            with self._reading:
                self._file.seek(start)
                table = pickle.load(self._file)
            yield table
