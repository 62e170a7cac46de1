"""The row of totals that spreadsheets put below amounts. Read as data, it would outweigh every other row.

It may end a file or a folder of parts, and a cluster reads both in stretches. So each stretch is summed up first.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import isclose

import numpy as np
import pyarrow as pa

from evalreport.files.faults import Place, RowError
from evalreport.files.table import InputTable
from evalreport.rows import Array

_NAMES = ("total", "totals", "grand total", "sum", "mean", "average", "avg", "median", "std")
_FEWEST_TERMS = 5  # 1, 2, 3 is a sum by chance
_ROUNDING = 1e-4
_FULL_DIGITS = 1e-8  # of the column's range


@dataclass(frozen=True)
class Amounts:
    """Some values of one column, without the blanks."""

    least: float
    most: float
    total: float
    count: int
    terms: int  # those that are not 0

    @classmethod
    def of(cls, column: Array) -> "Amounts":
        known = column if (finite := np.isfinite(column)).all() else column[finite]
        with np.errstate(over="ignore", invalid="ignore"):  # values that large get their own message later
            total = float(known.sum(dtype=np.float64))
        least, most = known.min(initial=np.inf), known.max(initial=-np.inf)
        return cls(least, most, total, len(known), int(np.count_nonzero(known)))


@dataclass(frozen=True)
class Stretch:
    """Rows of one file. For each column of amounts, it has the last row's apart from those above."""

    end: Place
    names: tuple[str, ...]  # what an id or an index calls the last row
    above: list[Amounts]
    last: list[Amounts]


def stretches(
    table: InputTable, chosen: Array | None, ids: pa.ChunkedArray | None, amounts: Sequence[Array]
) -> list[Stretch]:
    """The `ids` and `amounts` are those of the rows that `where` has `chosen`, if not of all."""
    rows = range(len(table)) if chosen is None else chosen
    ends = [*(origin.start for origin in table.origins[1:]), len(table)]
    bounds = pairwise([0, *(bisect_left(rows, end) for end in ends)])
    return [
        Stretch(
            table.where(rows[stop - 1]),
            (origin.last_index if rows[stop - 1] == end - 1 else "", _last_id(ids, stop, bool(amounts))),
            [Amounts.of(column[start : stop - 1]) for column in amounts],
            [Amounts.of(column[stop - 1 : stop]) for column in amounts],
        )
        for origin, end, (start, stop) in zip(table.origins, ends, bounds, strict=True)
        if start < stop
    ]


def _last_id(ids: pa.ChunkedArray | None, stop: int, has_amounts: bool) -> str:
    """A classifier's ids may be words, and "total" one of them. Not so below an id with a digit."""
    if ids is None or not (has_amounts or (stop > 1 and any(map(str.isdigit, str(ids[stop - 2]))))):
        return ""
    return str(ids[stop - 1])


def refuse_totals(in_order: Sequence[Stretch]) -> None:
    """Looks at the last row of each file, of each folder, and of them all."""
    by_path = defaultdict(list)
    for stretch in in_order:
        steps = stretch.end.origin.name.split("/")
        for depth in range(len(steps), -1, -1):
            by_path[tuple(steps[:depth])].append(stretch)
    for *earlier, final in by_path.values():
        if name := next((name for name in final.names if name.casefold().rstrip(":") in _NAMES), None):
            raise RowError(final.end, f'"{name}" looks like a row of totals. Remove or rename it.')
        above = [final.above, *(each for stretch in earlier for each in (stretch.above, stretch.last))]
        filled = [(last.total, rest) for last, *rest in zip(final.last, *above, strict=False) if last.count]
        for what, fits in (("sum", _is_sum), ("mean", _is_mean)):
            if filled and all(
                sum(some.terms for some in rest) >= _FEWEST_TERMS and fits(x, rest) for x, rest in filled
            ):
                raise RowError(
                    final.end,
                    f"this looks like a row of totals, since it holds the {what} of the rows above.\n"
                    "Remove it. If it is data, move it up.",
                )


def _is_sum(last: float, above: Sequence[Amounts]) -> bool:
    # Small whole numbers of both signs often add up to one of them.
    is_beyond = not min(some.least for some in above) <= last <= max(some.most for some in above)
    return is_beyond and isclose(sum(some.total for some in above), last, rel_tol=_ROUNDING)


def _is_mean(last: float, above: Sequence[Amounts]) -> bool:
    """A rounded mean, or one such as 2/3, could well be data."""
    mean = sum(some.total for some in above) / sum(some.count for some in above)
    slack = _FULL_DIGITS * (max(some.most for some in above) - min(some.least for some in above))
    return abs(last - mean) < slack and abs(last - Fraction(last).limit_denominator(100)) > 1e-6
