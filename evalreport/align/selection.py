"""The cells that a config names by their values: the rows that `where` chooses, and the labels under `ignore`."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.roles import Reading, Roles, columns_of
from evalreport.arrays import filled
from evalreport.buffers import from_strings, to_numpy
from evalreport.errors import InputError
from evalreport.files import values
from evalreport.files.table import InputTable
from evalreport.rows import Array
from evalreport.spellings import is_na, is_numeric, tidy, value_key
from evalreport.text import quoted


def holding(column: pa.ChunkedArray, wanted: Sequence[str]) -> Array:
    """Which cells hold one of the values. As text, 1, 1.0 and True are one value, but 1.1 and 1.10 are two."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        column = values.numbers(column) if pa.types.is_floating(column.type) else column
        cells, numbers = to_numpy(column), [Decimal(value_key(text)) for text in wanted if is_numeric(text)]
        found = np.zeros(len(cells), bool)
        for number in numbers:
            found |= cells == (int(number) if number == int(number) and cells.dtype.kind != "f" else float(number))
        # Among numbers, NA has become a blank.
        return np.where(to_numpy(column.is_null()), any(is_na(text) or not text for text in wanted), found)
    coded = values.categories(column)
    chosen = pc.is_in(_plain(coded.dictionary), _plain(from_strings([tidy(text) for text in wanted])))
    return np.asarray(np.append(to_numpy(chosen), "" in wanted)[filled(coded.indices, -1)])


def _plain(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_lower(texts)
    for spelling, plain in ((r"^(-?\d+)\.0+$", r"\1"), ("^true$", "1"), ("^false$", "0")):
        texts = pc.replace_substring_regex(texts, spelling, plain)
    return texts


def chosen_rows(table: InputTable, reading: Reading, roles: Roles) -> Array | None:
    """Those that `where` keeps, as a mask, or None if it names no column of this table."""
    columns = columns_of(roles, "where")
    masks = [holding(table.columns[name], reading.keys.row_filter[key]) for key, name in columns.items()]
    return np.logical_and.reduce(masks) if masks else None


def none_chosen(table: InputTable, reading: Reading, roles: Roles) -> InputError:
    lines = [f"{table.name}: `where` leaves no row for {reading.owner}. Correct its values."]
    for key, name in columns_of(roles, "where").items():
        held = table.categories(name).dictionary[:1000].to_pylist()  # none on a cluster, whose driver has no rows
        asked = f'It asks for {quoted(reading.keys.row_filter[key])} in "{name}"'
        lines.append(f"{asked}, which holds {quoted(held)}." if held else f"{asked}.")
    return InputError("\n".join(lines))
