"""What the analysis asks of the rows, wherever they are. It never looks at them but through these calls."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from evalreport.engine.plan import Plan
from evalreport.engine.scopes import ScopeTally, own_blocks, scope_rows, tally_scope
from evalreport.metrics.metric import Array
from evalreport.metrics.sorting import Ranking
from evalreport.rows import Rows

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


class RowSet(Protocol):
    @property
    def rank_error(self) -> float | None:
        """Once tallied, the most that a rank metric may differ from exact; None if all is exact."""

    def reduce(self, work: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        """Works on each part of the rows, and merges what comes back."""

    def apply(self, change: Callable[[Rows], Rows]) -> "RowSet": ...

    def positive_scores(self, ranking: Callable[[Rows], Ranking]) -> Array:
        """The distinct scores of the positive rows, rising, or a fine selection of them."""

    def tallies(self, plan: Plan) -> Iterator[ScopeTally]:
        """In the order of `scope_names`."""

    def tables(self, work: Callable[[Rows], "pa.Table"]) -> Callable[[], Iterable["pa.Table"]]:
        """A table of each part of the rows, to be read once the analysis is over."""


@dataclass(frozen=True)
class LocalRows:
    """Rows in this process's memory, as one part."""

    rows: Rows
    rank_error: float | None = None

    def reduce(self, work: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        return work(self.rows)

    def apply(self, change: Callable[[Rows], Rows]) -> "LocalRows":
        return LocalRows(change(self.rows))

    def positive_scores(self, ranking: Callable[[Rows], Ranking]) -> Array:
        ranked = ranking(self.rows)
        return np.unique(ranked.values[ranked.positive]).astype(np.float64)

    def tallies(self, plan: Plan) -> Iterator[ScopeTally]:
        # Not on a cluster, whose partitions' tallies must have the same classes to add up.
        per_class = {name for name, metric in plan.metrics.items() if metric.per_class}
        job = replace(plan.job, classes_in_slices=not per_class or not per_class <= plan.unsliced)
        for scope, rows in enumerate(scope_rows(self.rows, plan.slice_counts)):
            yield tally_scope(plan.task, job, scope, rows, own_blocks(job, rows))

    def tables(self, work: Callable[[Rows], "pa.Table"]) -> Callable[[], Iterable["pa.Table"]]:
        return partial(iter, [work(self.rows)])
