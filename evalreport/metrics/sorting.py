"""Rows in order of their values. One sort feeds every rank metric and curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evalreport.metrics.lazy import lazy
from evalreport.metrics.metric import Array


@dataclass(frozen=True)
class Ranking:
    """Values to be put in order. Without `positive`, all rows are of one kind and count as positive."""

    values: Array
    positive: Array | None
    weights: Array | None
    known: Array | None = None  # the rows that count, if not all. The others are not `positive`


@dataclass(frozen=True)
class Side:
    """The positive or the negative rows of a ranking, by rising value."""

    values: Array
    rows: Array  # where each came from; empty unless that was asked for
    weights: Array | None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, part: slice) -> "Side":
        return Side(self.values[part], self.rows[part], None if self.weights is None else self.weights[part])

    @lazy
    def _running(self) -> Array:
        assert self.weights is not None
        running = np.zeros(len(self) + 1)
        np.cumsum(self.weights, out=running[1:])
        return running

    def weight_before(self, places: Array) -> Array:
        return places.astype(np.float64) if self.weights is None else self._running.take(places)

    @property
    def weight(self) -> float:
        return float(self.weight_before(np.array(len(self))))


def sort_sides(ranking: Ranking, keep_rows: bool) -> tuple[Side, Side]:
    """The negatives, then the positives."""
    if ranking.known is not None:
        rows = np.flatnonzero(ranking.known)
        kinds, amounts = (None if part is None else part[rows] for part in (ranking.positive, ranking.weights))
        first, second = sort_sides(Ranking(ranking.values[rows], kinds, amounts), keep_rows)
        return replace(first, rows=rows[first.rows]), replace(second, rows=rows[second.rows])
    values, positive, weights = np.asarray(ranking.values, np.float64), ranking.positive, ranking.weights
    if not keep_rows and weights is None:
        parts = (np.zeros(0), values.copy()) if positive is None else _parted(values, positive)
        for part in parts:
            part.sort()
        unknown = np.zeros(0, np.intp)
        return Side(parts[0], unknown, None), Side(parts[1], unknown, None)
    order, ordered = argsort(values, positive)
    split = 0 if positive is None else len(values) - np.count_nonzero(positive)
    both = Side(ordered, order, None if weights is None else weights.take(order))
    return both[:split], both[split:]


def _parted(values: Array, positive: Array) -> tuple[Array, Array]:
    """A few rows at a time, since `compress` first lists the places that it takes, which doubles the memory."""
    both, ends = np.empty_like(values), [0, len(values) - int(np.count_nonzero(positive))]
    for part in _in_cache(len(values)):
        for side, chosen in enumerate((~positive[part], positive[part])):
            some = values[part].compress(chosen)
            both[ends[side] : ends[side] + len(some)] = some
            ends[side] += len(some)
    return both[: ends[0]], both[ends[0] :]


def argsort(values: Array, last: Array | None = None) -> tuple[Array, Array]:
    """The order of float64 values, with the rows marked `last` after the rest, and the values in that order.

    A plain sort is several times faster than np.argsort. So each row is packed into one integer: its mark, as many of
    the value's leading bits as fit, and its position. The few values that those bits cannot tell apart are then mended.
    """
    count = len(values)
    if count == 0:
        return np.zeros(0, np.intp), values
    position_bits = count.bit_length()
    positions = (1 << position_bits) - 1
    least, most = _as_integers(np.array([values.min(), values.max()])).tolist()
    lost_bits = max((most - least).bit_length() - (63 - position_bits), 0)
    keys, ordered = np.empty(count, np.uint64), np.empty(count)
    for part in _in_cache(count):
        key = _as_integers(values[part], signed=least < 0)
        key -= least
        key = key.view(np.uint64)
        key >>= lost_bits
        key <<= position_bits
        if last is not None:
            key |= last[part].astype(np.uint64) << 63
        np.bitwise_or(key, np.arange(part.start, part.stop, dtype=np.uint64), out=keys[part])
    keys.sort()
    for part in _in_cache(count):
        values.take((keys[part] & positions).view(np.int64), out=ordered[part], mode="clip")
    if lost_bits:
        _mend(keys, ordered, positions)
    keys &= positions
    return keys.view(np.int64), ordered


def _in_cache(count: int, step: int = 1 << 15) -> Iterator[slice]:
    """So few rows at a time that the steps between them never leave the processor's cache."""
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _as_integers(values: Array, signed: bool = True) -> Array:
    """Integers that rise with the values."""
    integers: Array = (values + 0.0).view(np.int64)  # adding turns −0.0 into 0.0
    if signed:
        integers ^= (integers >> 63) & np.iinfo(np.int64).max
    return integers


def _mend(keys: Array, ordered: Array, positions: int) -> None:
    """Sorts again each run of keys that differ only in their `positions` bits, if its values fall anywhere."""
    falls = np.flatnonzero(ordered[1:] < ordered[:-1])
    muddled = np.unique(keys[falls[(keys[falls] ^ keys[falls + 1]) <= positions]] | positions)
    starts = np.searchsorted(keys, muddled - positions)
    lengths = np.searchsorted(keys, muddled, "right") - starts
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    mended = places[np.lexsort((ordered[places], keys[places] | positions))]
    keys[places], ordered[places] = keys[mended], ordered[mended]
