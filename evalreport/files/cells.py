"""Columns from Python's own values, as JSON documents and workbooks give them."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any

import pyarrow as pa

from evalreport.buffers import from_strings
from evalreport.files import values
from evalreport.files.pieces import Piece, from_columns, tidy_name
from evalreport.files.table import Want


def from_records(records: list[dict[str, Any]], want: Want, where: str) -> Piece:
    return from_named_cells(_fields(records, "", want), len(records), want, where)


def from_named_cells(named: list[tuple[Any, list[Any]]], rows: int, want: Want, where: str) -> Piece:
    """Columns of Python values. Nested fields get dotted names."""
    leaves = [leaf for name, cells in named for leaf in _leaves(tidy_name(name), cells, want)]
    return from_columns([name for name, _ in leaves], lambda at: from_cells(leaves[at][1]), rows, want, where)


def from_cells(cells: Sequence[Any]) -> pa.ChunkedArray:
    """Python values as a column. Values of mixed types become text, which loses nothing."""
    types = set(map(type, cells)) - {type(None)}
    if datetime not in types and (len(types) <= 1 or types == {int, float}):
        try:
            return pa.chunked_array([pa.array(cells, from_pandas=True)])
        except (pa.ArrowException, OverflowError, UnicodeError):
            pass
    texts = zip(cells, map(cell_text, cells), strict=True)
    return pa.chunked_array([from_strings([t and values.unmistakable(t) if type(c) is float else t for c, t in texts])])


def cell_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return None if cell != cell else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, datetime):
        return values.iso_time(cell)
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, bool | list) else str(cell)


def _fields(records: list[dict[str, Any]], prefix: str, want: Want) -> list[tuple[str, list[Any]]]:
    """Each key's values. Those of an unwanted key are not gathered, since every record may bring keys of its own."""
    keys = dict.fromkeys(chain.from_iterable(records))
    nested = set()
    if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
        nested = {key for record in records for key, value in record.items() if type(value) is dict}
    needed = {key for key in keys if key in nested or want(tidy_name(f"{prefix}{key}"))}
    return [(f"{prefix}{key}", [record.get(key) for record in records] if key in needed else []) for key in keys]


def _leaves(name: str, cells: list[Any], want: Want) -> list[tuple[str, list[Any]]]:
    types = set(map(type, cells))
    if dict not in types:
        return [(name, cells)]
    fields = _fields([cell if type(cell) is dict else {} for cell in cells], f"{name}.", want)
    leaves = [leaf for field, inner in fields for leaf in _leaves(tidy_name(field), inner, want)]
    return leaves if types <= {dict, type(None)} else [(name, cells), *leaves]
