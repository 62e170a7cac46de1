"""Finds the judged documents in a model's lists, and their ranks, without ordering more rows than that takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.ids import hashes
from evalreport.align.parts import Part
from evalreport.align.roles import Use
from evalreport.arrays import first
from evalreport.buffers import from_numpy, to_numpy
from evalreport.files.faults import RowError
from evalreport.rows import Array
from evalreport.tasks.items.decoding import Units

_ODD = np.uint64(0x9E3779B97F4A7C15)  # so that the query 1 with the document 2 is not the query 2 with the document 1
_FILTER = np.uint64((1 << 24) - 1)


@dataclass(frozen=True)
class Documents:
    """A part's rows: one for each query and document."""

    part: Part
    queries: Units

    @cached_property
    def ids(self) -> pa.ChunkedArray:
        """Without the role `id`, a document is known by its place among its query's rows."""
        if (column := self.part.columns.get(Use("id"))) is not None:
            return column.cells
        order, places = np.argsort(self.queries.of_row, kind="stable"), np.empty(self.part.size, np.int64)
        places[order] = places_within(self.queries.of_row[order])
        return pa.chunked_array([from_numpy(places)])

    def keys(self) -> Array:
        """A hash of each row's query and document. A document that stands twice in a query is refused."""
        keys = hashes(self.ids)
        keys += (hashes(self.queries.ids) * _ODD)[self.queries.of_row]
        ordered = np.sort(keys)
        if (twice := first(ordered[1:] == ordered[:-1])) is not None:
            one, other = np.flatnonzero(keys == ordered[twice])[:2]
            if self.name(one) == self.name(other):
                raise RowError(
                    self.part.where(other),
                    f"{self.name(other)} is repeated for {self.part.training}; it is also at ",
                    self.part.where(one),
                    ".\nRemove one of the rows.",
                    " Several trainings need the role `repeat`." if self.part.training.model else "",
                )
        return keys

    def name(self, row: int) -> str:
        assert self.part.ids is not None
        return f'the document "{self.ids[row]}" of the query "{self.part.ids[row]}"'

    def ranks(self, rows: Array, scores: Array) -> Array:
        """Of some rows, from 1. As in trec_eval, a tie goes to the document whose id is the later as text."""
        queries, order = self.queries.of_row, None
        if (queries[1:] < queries[:-1]).any() or ((scores[1:] > scores[:-1]) & (queries[1:] == queries[:-1])).any():
            order = np.argsort(-scores)
            # A stable sort of 16-bit numbers is a radix sort.
            order = order[np.argsort(queries[order].astype(np.min_scalar_type(len(self.queries))), kind="stable")]
            places = np.empty(len(order), np.intp)
            places[order] = np.arange(len(order))
            queries, scores, rows = queries[order], scores[order], places[rows]
        ranks: Array = self._past_ties(rows, queries, scores, order) - np.searchsorted(queries, queries[rows]) + 1
        return ranks

    def _past_ties(self, places: Array, queries: Array, scores: Array, order: Array | None) -> Array:
        """These places in the sorted rows, once the ties that hold any of them are settled."""
        as_before = np.r_[False, (scores[1:] == scores[:-1]) & (queries[1:] == queries[:-1]), False]
        in_ties = places[as_before[places] | as_before[places + 1]]
        if not len(in_ties):
            return places
        firsts, lasts = np.flatnonzero(as_before[1:] != as_before[:-1]).reshape(-1, 2).T
        ties = np.unique(np.searchsorted(lasts, in_ties))
        tie_of = np.repeat(ties, lasts[ties] - firsts[ties] + 1)
        tied = firsts[tie_of] + places_within(tie_of)
        ids = self.ids.take(from_numpy(tied if order is None else order[tied])).cast(pa.string())
        table = pa.Table.from_arrays([from_numpy(tie_of), ids], ["tie", "id"])
        settled = np.empty_like(tied)
        settled[to_numpy(pc.sort_indices(table, [("tie", "ascending"), ("id", "descending")]))] = tied
        among = look_up(tied, places)
        return np.where(among < 0, places, settled[among])


def places_within(ordered: Array) -> Array:
    """For each of some sorted codes, how many equal ones come before it."""
    places: Array = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    return places


def look_up(ordered: Array, wanted: Array) -> Array:
    """Each wanted value's place among the sorted ones, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def rows_among(judged: Array, keys: Array) -> tuple[Array, Array]:
    """The rows whose keys are among the sorted `judged`, and their places there."""
    # Few of a run's documents are judged, and a table of the keys' last bits rules most out without a search.
    possible = np.zeros(int(_FILTER) + 1, bool)
    possible[judged & _FILTER] = True
    rows = np.flatnonzero(possible[(keys & _FILTER).view(np.int64)])
    rows = rows[np.argsort(keys[rows])]  # searching in order is several times faster
    places = look_up(judged, keys[rows])
    found = np.flatnonzero(places >= 0)
    found = found[np.argsort(rows[found])]  # also for the searches among the rows that follow
    return rows[found], places[found]
