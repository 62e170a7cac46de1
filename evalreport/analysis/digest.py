"""A digest of the labels and outputs, which is the same in any row order, file format or compression."""

import hashlib
import zlib
from collections.abc import Sequence
from functools import partial
from operator import add

import numpy as np

from evalreport.align.ids import hashes
from evalreport.engine.rowset import RowSet
from evalreport.label_sets import is_sets
from evalreport.predictions import Predictions
from evalreport.rows import Array, Rows

_ODD = np.uint64(0x9E3779B97F4A7C15)


def rows_digest(sets: Sequence[tuple[Predictions, RowSet]]) -> str:
    sums = (rows.reduce(partial(_sum_of_hashes, about.matched_by == "id"), add) % 2**64 for about, rows in sets)
    return hashlib.sha256(repr(sorted(sums)).encode()).hexdigest()


def _sum_of_hashes(by_id: bool, rows: Rows) -> int:
    mixed = hashes(rows.ids) if by_id else np.full(len(rows), _ODD)
    answers = (values for out in rows.outputs for values in (out.scores, out.predicted, *out.measures.values()))
    for values in (rows.truth, rows.weights, *answers):
        for column in () if values is None else np.atleast_2d(values.T):
            mixed = (mixed ^ _bits(column)) * _ODD
            mixed ^= mixed >> np.uint64(32)
    return int(mixed.sum())


@np.errstate(over="ignore")
def _bits(column: Array) -> Array:
    """As float32, since the last digits of a mean over an item's samples depend on their order."""
    if is_sets(column):
        return np.fromiter(map(zlib.crc32, column), np.uint32, len(column))
    return column.astype(np.float32).view(np.uint32)
