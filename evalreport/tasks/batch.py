"""Rows on their way into tallies: one slice, or as much of it as this process holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from evalreport.metrics.metric import Array, Options, Term
from evalreport.metrics.rank_histogram import Ranked, RankHistogram, place
from evalreport.metrics.sorting import Ranking, sort_sides
from evalreport.metrics.tally import Tally
from evalreport.rows import Output, Rows
from evalreport.stats.blocks import BLOCKS
from evalreport.tasks.functions import CustomFunction

T = TypeVar("T")
U = TypeVar("U")
# The position of the output (TRUTH for the truth's own values), and a class's position or a name.
Key = tuple[int, int | str]
Rankings = dict[Key, Callable[[], Ranking]]
TRUTH = -1

# Few enough that a formula's temporary arrays stay in the processor's cache.
CHUNK_CELLS = 1 << 17
# More threads would hold more sorted copies at once, for little gain.
THREADS = 2
THREADED_ROWS = 40_000


def map_over(rows: Rows, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Maps in order, on threads if the work is on rows enough: numpy's sorts and sums release the GIL."""
    if len(rows) < THREADED_ROWS:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(THREADS) as pool:
            yield from pool.map(work, items)


@dataclass(frozen=True)
class Job:
    """What is to be tallied, the same for all rows."""

    options: Options
    classes: int
    metrics: frozenset[str]
    terms: tuple[Mapping[str, Term], ...]  # for each output, the sums that its metrics declare
    intervals: bool
    exact_tests: frozenset[str]  # the metrics' own, which assume equal, independent rows
    baseline: int  # the position of its first output
    charted: frozenset[int]  # the outputs that charts show
    is_slice: bool = False
    serial: bool = False  # neighbouring rows are alike, so blocks are stretches of them
    # By the columns of an entry of `fairness`: its position among the slicings, and how many groups it has.
    groupings: Mapping[tuple[str, ...], tuple[int, int]] = field(default_factory=dict)
    functions: tuple[CustomFunction, ...] = ()
    class_names: tuple[str, ...] = ()
    classes_in_slices: bool = True  # whether slices give each class's values, or only averages


@dataclass(frozen=True)
class Batch:
    job: Job
    rows: Rows
    blocks: Array | None  # None without intervals
    rankings: Rankings
    histograms: Mapping[Key, RankHistogram] | None = None  # of the whole slice, where these rows are only a part of it
    # The classes that these rows hold, rising, if tallies need no place for the others.
    held: Array | None = field(default=None, kw_only=True)

    @property
    def block_count(self) -> int:
        return 1 if self.blocks is None else BLOCKS

    def add(self, values: Array | None = None, cell: Array | None = None, cells: int = 1) -> Array:
        """Weighted sums of the values (or of 1) in each block, and there in each row's cell."""
        weights = self.rows.weights
        if weights is not None:
            values = weights if values is None else values * weights
        if self.blocks is None and cell is None:
            return np.array([len(self.rows) if values is None else values.sum()], np.float64)
        if self.blocks is None or cell is None:
            index = self.blocks if cell is None else cell
        else:
            index = np.multiply(self.blocks, cells, dtype=np.intp) + cell
        assert index is not None
        sums = np.bincount(index, values, self.block_count * cells).astype(np.float64, copy=False)
        return sums if cell is None else sums.reshape(-1, cells)

    def count(self, cell: Array, cells: int, values: Array | None = None) -> Array:
        """Like `add`, without blocks."""
        counts: Array = replace(self, blocks=None).add(values, cell, cells)[0]
        return counts

    def rank(self, key: Key, keep_rows: bool) -> Ranked:
        sides = sort_sides(self.rankings[key](), keep_rows)
        if self.histograms is None:
            return place(*sides)
        whole = self.histograms[key]
        return replace(place(*sides, whole.cuts), histogram=whole)

    def each(self, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        return map_over(self.rows, work, items)

    def by_chunks(self, tally: Callable[[Batch, Output], Tally], output: Output, width: int = 1) -> Tally:
        """Tallies one output a few rows at a time. `width` is the number of values in a row."""
        step = max(CHUNK_CELLS // width, 1024)
        rows = replace(self.rows, outputs=(output,), units=None)

        def tally_chunk(start: int) -> Tally:
            part = slice(start, start + step)
            blocks = None if self.blocks is None else self.blocks[part].astype(np.intp)
            chunk = replace(self, rows=rows.take(part), blocks=blocks)
            return tally(chunk, chunk.rows.outputs[0])

        return reduce(add, map(tally_chunk, range(0, max(len(rows), 1), step)))

    def term_tally(self, training: int) -> Tally:
        def sums(chunk: Batch, output: Output) -> Tally:
            return Tally({name: chunk.add(term(chunk.rows, output)) for name, term in terms.items()})

        terms = self.job.terms[training]
        return self.by_chunks(sums, self.rows.outputs[training]) if terms else Tally()
