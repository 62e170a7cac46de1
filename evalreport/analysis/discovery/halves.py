"""Deals the rows into two halves, and brings a sample of each to this process."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np
import pyarrow as pa

from evalreport.align.features import meets
from evalreport.align.ids import hashes
from evalreport.analysis.discovery.narrowing import outputs_of
from evalreport.buffers import from_numpy, whole
from evalreport.conditions import Condition
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.files.values import categories
from evalreport.rows import Array, Rows, concatenated
from evalreport.stats.blocks import stretches

SEARCHED_ROWS = 250_000  # of each half
SEARCHED_CELLS = 5_000_000  # the same, times the classes


@dataclass(frozen=True)
class Half:
    rows: Rows
    features: Mapping[str, pa.Array]


@dataclass(frozen=True)
class Sample:
    halves: tuple[Half, ...]
    is_partial: bool


def half_of(rows: Rows, serial: bool) -> Array:
    """0 or 1 for each row. A group's rows stay together, as do neighbours in a series."""
    assert rows.units is not None
    return stretches(len(rows)) % 2 if serial else rows.units >> 31  # blocks and folds take the low bits


def only_where(conditions: Sequence[Condition], rows: Rows) -> Rows:
    """With their ids and examples."""
    which = np.flatnonzero(meets(rows.features, conditions))
    ids, examples = (None if cells is None else cells.take(from_numpy(which)) for cells in (rows.ids, rows.examples))
    return replace(rows.take(which), ids=ids, examples=examples, slices=())


def draw_sample(plan: Plan, rows: RowSet, models: Collection[str]) -> Sample:
    most = min(SEARCHED_ROWS, SEARCHED_CELLS // max(len(plan.predictions.classes), 1))
    share = 2 * most / plan.predictions.rows
    parts, sides, features = zip(*rows.reduce(partial(_sampled, models, share, plan.job.serial), add), strict=True)
    taken = concatenated(_all_known(parts))
    joined = {name: _joined(features, name) for name in features[0].column_names}
    halves = (
        Half(taken.take(which), {name: column.take(from_numpy(which)) for name, column in joined.items()})
        for which in (np.flatnonzero(np.concatenate(sides) == side) for side in (0, 1))
    )
    return Sample(tuple(halves), share < 1)


def _sampled(models: Collection[str], share: float, serial: bool, rows: Rows) -> list[tuple[Rows, Array, pa.Table]]:
    """By the hash of the id, so the same rows whatever their order. Rows without weight can show nothing."""
    kept = np.ones(len(rows), bool) if rows.weights is None else rows.weights > 0
    if share < 1:
        kept &= hashes(rows.ids) >> 7 & 0xFFFFFF < share * 0x1000000
    which = np.flatnonzero(kept)
    assert rows.features is not None
    return [(outputs_of(models, rows).take(which), half_of(rows, serial)[which], rows.features.take(from_numpy(which)))]


def _all_known(parts: Sequence[Rows]) -> Sequence[Rows]:
    """Only the partitions that hold an unknown label say which are known."""
    if all(rows.known is None for rows in parts):
        return parts
    return [replace(rows, known=np.ones_like(rows.truth)) if rows.known is None else rows for rows in parts]


def _joined(tables: Sequence[pa.Table], name: str) -> pa.Array:
    """A column may hold only numbers in some partitions. It is text if it is in any."""
    pieces = [whole(table[name]) for table in tables]
    if any(pa.types.is_null(piece.type) for piece in pieces):
        return pa.nulls(sum(map(len, pieces)))
    if any(pa.types.is_dictionary(piece.type) for piece in pieces):
        coded = [p if pa.types.is_dictionary(p.type) else categories(pa.chunked_array([p])) for p in pieces]
        return categories(pa.chunked_array(coded))
    narrowest = min((piece.type for piece in pieces), key=lambda kind: kind.bit_width)
    return pa.concat_arrays([piece.cast(narrowest) for piece in pieces])
