"""Tables that are already in memory: pandas, Polars, Arrow, NumPy. Their numbers are shared, never changed."""

import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalreport.buffers import from_numpy, whole
from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.cells import from_cells
from evalreport.files.pieces import Piece, from_arrow, from_columns, tidy_name
from evalreport.files.table import Want

if TYPE_CHECKING:
    import pandas as pd


def read_frame(frame: Any, name: str, keys: FileKeys, want: Want) -> Piece:
    if isinstance(frame, np.ndarray):
        return read_array(frame, name, keys, want)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame, name, want)
    polars = sys.modules.get("polars")
    if polars and isinstance(frame, polars.DataFrame):
        # Unwanted columns are not converted: that takes time, and Arrow lacks some of Polars' types.
        unread = [n for n, kind in frame.schema.items() if kind != polars.Struct and not want(tidy_name(n))]
        frame = frame.with_columns(polars.lit(None).alias(n) for n in unread) if unread else frame
    if hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype") and not hasattr(frame, "chunks"):
        try:
            return from_arrow(frame if isinstance(frame, pa.Table) else pa.table(frame), want, name)
        except pa.ArrowInvalid as error:
            raise InputError(f"{name}: a column's type cannot be read ({error}).\nCast it to text.") from None
    raise InputError(
        f"A {type(frame).__name__} cannot stand for a file.\nGive a path, or a pandas, Polars, Arrow or NumPy table."
    )


def _from_pandas(frame: "pd.DataFrame", name: str, want: Want) -> Piece:
    # Columns in several levels get dotted names, like nested fields.
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    header = [".".join(filter(None, map(tidy_name, label))) for label in labels]
    piece = from_columns(header, lambda at: _from_series(frame.iloc[:, at]), len(frame), want, name)
    for level, label in enumerate(frame.index.names):
        if label is not None:
            piece = piece.with_index(label, partial(_from_series, frame.index.get_level_values(level)), want)
    return replace(piece, last_index=str(frame.index[-1]) if len(frame) and frame.index.name is None else "")


def _from_series(series: Any) -> pa.ChunkedArray:
    if series.dtype in ("float32", "float64"):
        return pa.chunked_array([pa.array(series.to_numpy())])  # NaN is dealt with once, for all formats
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # objects of mixed types
        return from_cells([None if blank else cell for cell, blank in zip(series, series.isna(), strict=True)])
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if isinstance(kind, pa.ExtensionType):  # periods and intervals, stored as numbers that would mean nothing
        return _from_series(series.astype("string"))
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def read_array(array: NDArray[Any], name: str, keys: FileKeys, want: Want) -> Piece:
    """It has no names, so `header` gives one for each column, or one for whole rows."""
    if not 1 <= array.ndim <= 2 or array.dtype.kind == "c":
        raise InputError(f"{name}: the array is {array.dtype} of shape {array.shape}.\nGive rows, or rows by classes.")
    if np.any(getattr(array, "mask", False)):
        raise InputError(f"{name}: the array has masked values.\nFill them with NaN, which is a blank.")
    array = np.asarray(array)
    if array.dtype.names:
        names, columns = list(array.dtype.names), [array[field] for field in array.dtype.names]
    else:
        array = array if array.ndim == 2 else array[:, None]
        names = keys.header or ["score"]
        columns = [array] if len(names) == 1 < array.shape[1] else list(array.T)
    header = [tidy_name(given) for given in keys.header or names]
    if len(header) != len(columns):
        raise InputError(
            f"{name}: the array's width is {len(columns)}, and `header` names {len(header)}.\n"
            "Give `header` one name for each column, or one name for whole rows, such as `header: [score]`."
        )
    return from_columns(header, lambda at: pa.chunked_array([_from_array(columns[at])]), len(array), want, name)


def _from_array(array: NDArray[Any]) -> pa.Array:
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(_from_array(array.ravel()), array.shape[1])
    if array.dtype.kind in "biuf":
        return from_numpy(array.astype(np.float64) if array.dtype.itemsize > 8 else array)
    if array.dtype.kind == "U" and len(array):
        letters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
        if letters.max() < 128:  # ASCII needs no encoding, which Arrow does value by value
            letters, lengths = letters.astype(np.uint8), np.strings.str_len(array).astype(np.int32)
            data = letters[np.arange(letters.shape[1], dtype=np.int32) < lengths[:, None]]
            offsets = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
            return pa.StringArray.from_buffers(len(array), pa.py_buffer(offsets), pa.py_buffer(data))
    return whole(from_cells(array.tolist())) if array.dtype.hasobject else pa.array(array)
