"""Small array steps that reading and alignment repeat, each fast on ten million rows."""

from collections.abc import Sequence

import numpy as np

from evalreport.buffers import ArrowColumn, to_numpy
from evalreport.rows import Array

_FEW = 4  # with no more values than this, comparing with each beats counting them all at once


def filled(column: ArrowColumn, blank: float) -> Array:
    """An Arrow column with a stand-in for each null."""
    values = to_numpy(column)
    return np.where(to_numpy(column.is_null()), values.dtype.type(blank), values) if column.null_count else values


def first(mask: Array) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def count_codes(codes: Array, size: int) -> Array:
    """How often each of 0 to size - 1 occurs. The blank, -1, is left out."""
    if size <= _FEW:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], int)
    return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)[1:]


def recode(codes: Array, targets: Sequence[int] | Array, blank: int) -> Array:
    """Each code's target, and `blank` for -1."""
    table = np.append(np.asarray(targets, np.int64), blank)
    table = table.astype(np.min_scalar_type(-int(table.max(initial=0)) - 2))
    is_unchanged = blank == -1 and np.array_equal(table[:-1], np.arange(len(targets)))
    return codes.astype(table.dtype) if is_unchanged else table.take(codes)
