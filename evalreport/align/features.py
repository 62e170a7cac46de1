"""The columns that `discover` searches and that conditions name. One test of a condition serves both.

Beside the aligned rows, such a column is floats with NaN for a blank, or coded text. If it has several values for a
row, it is of Arrow's null type.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.align.columns import read_feature, read_numbers
from evalreport.arrays import filled
from evalreport.buffers import from_numpy, from_strings, to_numpy, whole
from evalreport.conditions import Condition
from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.sources import read_table
from evalreport.rows import Array
from evalreport.spellings import folded, is_numeric, value_key
from evalreport.text import suggest


def as_feature(data: Array, texts: Sequence[str] | None, absent: Array | None) -> pa.Array:
    """From a compact column's `data` and `values`."""
    if data.ndim > 1:
        return pa.nulls(len(data))
    if texts is None:
        return from_numpy(data if absent is None else np.where(absent, np.nan, data))
    valid = data >= 0 if absent is None else (data >= 0) & ~absent
    codes = from_numpy(np.maximum(data, 0).astype(np.int32), valid)
    return pa.DictionaryArray.from_arrays(codes, from_strings(texts), safe=False)


def meets(features: pa.Table | Mapping[str, pa.Array], conditions: Sequence[Condition]) -> Array:
    """Which rows meet them all."""
    return np.asarray(np.logical_and.reduce([_meets(whole(features[one["column"]]), one) for one in conditions]))


def _meets(column: pa.Array, condition: Condition) -> Array:
    op, value = condition["op"], condition["value"]
    if pa.types.is_dictionary(column.type):
        assert op == "="  # a column that is cut at a number is read as numbers
        wanted = None if value is None else value_key(str(value))
        hits = [*(value_key(text) == wanted for text in column.dictionary.to_pylist()), value is None]
        return np.asarray(np.array(hits)[filled(column.indices, -1)])
    numbers = to_numpy(column)
    if value is None:
        return np.asarray(np.isnan(numbers))
    if not is_numeric(str(value)):
        return np.zeros(len(numbers), bool)
    # A Python float takes the column's precision, so that a float32 0.7 is at most 0.7.
    compare = {"=": np.equal, "<=": np.less_equal, ">": np.greater}[op]
    return np.asarray(compare(numbers, float(value_key(str(value)))))


def rows_that_meet(source: Any, conditions: Sequence[Condition]) -> Array:
    """In a user's table in memory, which is read as a run would read it."""
    wanted = {folded(one["column"]) for one in conditions}
    table = read_table(source, FileKeys(), Path(), lambda name: "spare" if folded(name) in wanted else None)
    spelled, features = {folded(name): name for name in table.columns.column_names}, {}
    for one in conditions:
        if (name := spelled.get(folded(one["column"]))) is None:
            hint = suggest(one["column"], table.header)
            raise InputError(f'{table.name} has no column "{one["column"]}", which the slice needs. {hint}')
        column = (read_feature if one["op"] == "=" else read_numbers)(table, name)
        features[one["column"]] = as_feature(column.data, column.values, None)
    return meets(features, conditions)
