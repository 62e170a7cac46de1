"""Parts laid side by side: their values in the evaluation's row order, and whether the files agree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.align.decoding import Cells, by_row, either
from evalreport.align.matching import Match
from evalreport.align.parts import TRUTH, Part
from evalreport.align.roles import Use
from evalreport.arrays import first
from evalreport.files.faults import RowError
from evalreport.files.pieces import in_threads
from evalreport.rows import Array

_FLOAT32_ROUNDING = 1.2e-7


def gather(values: Array | list[Array], rows: Array | None) -> Array:
    """The values at some rows (None for all), as one array. An absent row, -1, gets an arbitrary value."""
    if isinstance(values, list):
        size = len(values[0] if rows is None else rows)
        matrix = np.empty((size, len(values)), np.result_type(*{column.dtype for column in values}), order="F")
        list(in_threads(lambda at: np.copyto(matrix[:, at], gather(values[at], rows)), range(len(values))))
        return matrix
    if rows is None:
        return values
    return values.take(rows, axis=0) if len(values) else np.zeros((len(rows), *values.shape[1:]), values.dtype)


def absent(rows: Array | None) -> Array | None:
    return None if rows is None else either(rows < 0)


def marked(mask: Array | None, rows: Array | None) -> Array | None:
    """A part's mask in the evaluation's order."""
    return mask if mask is None or rows is None else either(gather(mask, rows) & (rows >= 0))


@dataclass(frozen=True)
class Agreed:
    values: Array
    lacking: Array | None  # the rows that no part has a value for


def agreed(match: Match, parts: Sequence[Part], use: Use, decode: Callable[[Part], Cells]) -> Agreed:
    """One value a row, from whichever parts hold it. Parts that give different values are an error."""
    result = None
    earlier: list[tuple[Part, Array | None]] = []
    for part in parts:
        cells, rows = decode(part), match.rows[part.training]
        here = Agreed(gather(cells.values, rows), either(absent(rows), marked(cells.blank, rows)))
        if result is not None:
            differs = _differs(result.values, here.values)
            if (unknown := marked(cells.unknown, rows)) is not None:
                differs |= unknown
            if (skipped := either(result.lacking, here.lacking)) is not None:
                differs &= ~skipped
            if (row := first(differs)) is not None:
                other = next(other for other, lacking in earlier if lacking is None or not lacking[row])
                raise _disagreement(match, row, use, other, part)
        if result is None or result.lacking is not None:
            earlier.append((part, here.lacking))
            result = here if result is None else _filled(result, here)
    assert result is not None
    return result


def _differs(a: Array, b: Array) -> Array:
    differs = by_row(a != b)
    if a.dtype.kind == "f" and differs.any():
        return np.asarray(np.abs(a - b) > _FLOAT32_ROUNDING * np.maximum(np.abs(a), np.abs(b)))
    return differs


def _filled(a: Agreed, b: Agreed) -> Agreed:
    assert a.lacking is not None
    values = np.where(a.lacking.reshape(-1, *[1] * (a.values.ndim - 1)), b.values, a.values)
    return Agreed(values, None if b.lacking is None else either(a.lacking & b.lacking))


def _disagreement(match: Match, row: int, use: Use, earlier: Part, later: Part) -> RowError:
    what = f'"{use.of}"' if use.role in ("slice", "bins", "custom") else use.role
    pieces: list[object] = [f"The files disagree on the {what} of {match.name(row)}:\n"]
    for part in (earlier, later):
        own = match.row_in(part, row)
        columns = list(part.of("label").values()) if use.role == "label" else [part.columns[use]]
        cells = [column.shown(own) if len(columns) == 1 else f"{column.name} {column.shown(own)}" for column in columns]
        pieces += "  ", part.where(own), f" ({part.training}) has {', '.join(cells[:30])}\n"
    if match.by == "position":
        pieces.append("The rows are matched by position. If their order differs, give every file an id column.")
    else:
        pieces.append("Were the models scored on different versions of the data?")
    if use.role == "label" and earlier.training == TRUTH:
        pieces.append(f"\nTo let the truth file settle it, set `columns: {{label: null}}` on {later.reading.owner}.")
    return RowError(*pieces)
