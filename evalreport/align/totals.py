"""The row of totals that spreadsheets put below amounts. Read as data, it would outweigh every other row.

It may end a file or a folder of parts, and a cluster reads both in stretches. So each stretch is summed up first.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
_PANDAS_NAMES = ("All", "max")  # the last rows of a pivot table and of `describe`
_SUMMARY_ROWS = 4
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
    """Rows of one file. For each column of amounts, it has each of the last rows' apart from those above."""

    names: list[tuple[Place, str]]  # the words of totals that an id or an index gives its first row and its last
    above: list[Amounts]
    last: list[tuple[Place, list[Amounts]]]


def stretches(
    table: InputTable, chosen: Array | None, ids: pa.ChunkedArray | None, amounts: Sequence[Array]
) -> Iterator[Stretch]:
    """The `ids` and `amounts` are those of the rows that `where` has `chosen`, if not of all."""
    rows = range(len(table)) if chosen is None else chosen
    ends = [*(origin.start for origin in table.origins[1:]), len(table)]
    bounds = pairwise([0, *(bisect_left(rows, end) for end in ends)])

    def summed(start: int, stop: int) -> list[Amounts]:
        return [Amounts.of(column[start:stop]) for column in amounts]

    for origin, end, (start, stop) in zip(table.origins, ends, bounds, strict=True):
        if start == stop:
            continue
        named = [(stop - 1, origin.last_index)] if rows[stop - 1] == end - 1 else []
        # Ids may be words, and "total" one of them. That is unlikely beside an id with a digit, or with amounts.
        if ids is not None and (amounts or _has_digit(ids, stop - 2)):
            named.append((stop - 1, str(ids[stop - 1])))
        if ids is not None and rows[start] == 0 and amounts and _has_digit(ids, start + 1):
            named.append((start, str(ids[start])))
        last = range(max(start, stop - _SUMMARY_ROWS), stop)
        yield Stretch(
            [(table.where(rows[row]), name) for row, name in named if _names_a_total(name)],
            summed(start, last.start),
            [(table.where(rows[row]), summed(row, row + 1)) for row in last],
        )


def _has_digit(ids: pa.ChunkedArray, row: int) -> bool:
    return 0 <= row < len(ids) and any(map(str.isdigit, str(ids[row])))


def _names_a_total(name: str) -> bool:
    return name.casefold().rstrip(":") in _NAMES or name in _PANDAS_NAMES


def refuse_totals(in_order: Sequence[Stretch]) -> None:
    """Looks at the last rows of each file, of each folder, and of them all."""
    by_path = defaultdict(list)
    for stretch in in_order:
        steps = stretch.last[0][0].origin.name.split("/")
        for depth in range(len(steps), -1, -1):
            by_path[tuple(steps[:depth])].append(stretch)
    for *earlier, final in by_path.values():
        for place, name in final.names:
            raise RowError(place, f'"{name}" looks like a row of totals. Remove or rename it.')
        above = [final.above, *(one for each in earlier for one in (each.above, *(row for _, row in each.last)))]
        places, last = zip(*final.last, strict=True)
        checks = [(len(last) - 1, len(last) - 1, what, fits) for what, fits in (("sum", _is_sum), ("mean", _is_mean))]
        # The sum may stand beside other summaries, which it leaves out.
        checks += [(row, end, "sum", _is_vast_sum) for row in range(len(last)) for end in range(row + 1)]
        for row, end, what, fits in checks:
            filled = [
                (own.total, rest) for own, *rest in zip(last[row], *above, *last[:end], strict=False) if own.count
            ]
            if filled and all(sum(one.terms for one in rest) >= _FEWEST_TERMS and fits(x, rest) for x, rest in filled):
                raise RowError(
                    places[row],
                    f"this looks like a row of totals, since it holds the {what} of the rows above.\n"
                    "Remove it. If it is data, move it to the top.",
                )


def _is_sum(last: float, above: Sequence[Amounts]) -> bool:
    # Small whole numbers of both signs often add up to one of them.
    is_beyond = not min(some.least for some in above) <= last <= max(some.most for some in above)
    return is_beyond and isclose(sum(some.total for some in above), last, rel_tol=_ROUNDING)


def _is_vast_sum(last: float, above: Sequence[Amounts]) -> bool:
    """Trying several rows gives chance more tries."""
    return _is_sum(last, above) and abs(last) > 5 * max(max(-some.least, some.most) for some in above)


def _is_mean(last: float, above: Sequence[Amounts]) -> bool:
    """A rounded mean, or one such as 2/3, could well be data."""
    mean = sum(some.total for some in above) / sum(some.count for some in above)
    slack = _FULL_DIGITS * (max(some.most for some in above) - min(some.least for some in above))
    return abs(last - mean) < slack and abs(last - Fraction(last).limit_denominator(100)) > 1e-6
