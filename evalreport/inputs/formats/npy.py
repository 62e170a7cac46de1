"""numpy's .npy, never unpickled. It has no names, so `header` gives one for each column, or one for whole rows."""

import math
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalreport.buffers import from_numpy
from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.inputs.formats import damaged
from evalreport.inputs.locations import Part
from evalreport.inputs.pieces import Piece, tidy_name, wanted
from evalreport.inputs.table import Want

SUFFIXES = (".npy",)


def read(part: Part, keys: FileKeys, want: Want) -> Piece:
    array = load(part)
    if array.dtype.names:
        names, columns = list(array.dtype.names), [array[name] for name in array.dtype.names]
    else:
        array = array if array.ndim == 2 else array[:, None]
        names = keys.header or (["score"] if array.shape[1] > 1 else [])
        columns = [array] if len(names) == 1 < array.shape[1] else list(array.T)
    header = [tidy_name(name) for name in keys.header or names]
    if len(header) != len(columns):
        example = "[score]" if array.dtype.kind == "f" else "[prediction]"
        raise InputError(
            f"{part.name}: the array's width is {len(columns)}, and `header` names {len(header)}.\n"
            f"Give `header` one name for each column, or one name for whole rows, such as `header: {example}`."
        )
    read_columns = {header[at]: pa.chunked_array([_column(columns[at])]) for at in wanted(header, want, part.name)}
    return Piece(header, read_columns, len(array))


def load(part: Part) -> NDArray[Any]:
    """The array, as rows or as rows by columns."""
    with part.open_seekable() as file:
        try:
            version = np.lib.format.read_magic(file)
            reader = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            shape, by_column, dtype = reader(file)
            if dtype.hasobject:
                raise InputError(
                    f"{part.name}: it holds pickled Python objects, which are not loaded since that can run code.\n"
                    "Save numbers or text: np.save(path, array.astype(str))."
                )
            if not 1 <= len(shape) <= 2 or dtype.kind == "c":
                raise InputError(f"{part.name}: the array is {dtype} of shape {shape}.\nSave rows, or rows by classes.")
            if file.size() - file.tell() < math.prod(shape) * dtype.itemsize:
                raise ValueError(f"too short for shape {shape}")
            flat = np.frombuffer(file.read_buffer(), dtype, math.prod(shape))
        except (ValueError, SyntaxError, TokenError) as error:
            raise damaged(part, error) from None
    return flat.reshape(shape, order="F" if by_column else "C")


def _column(array: NDArray[Any]) -> pa.Array:
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(_column(array.ravel()), array.shape[1])
    if array.dtype.kind in "biuf":
        return from_numpy(array.astype(np.float64) if array.dtype.itemsize > 8 else array)
    if array.dtype.kind == "U" and len(array):
        letters = np.ascontiguousarray(array).view(np.uint32).reshape(len(array), -1)
        if letters.max() < 128:  # ASCII needs no encoding, which Arrow does value by value
            letters, lengths = letters.astype(np.uint8), np.strings.str_len(array).astype(np.int32)
            data = letters[np.arange(letters.shape[1], dtype=np.int32) < lengths[:, None]]
            offsets = np.cumulative_sum(lengths, dtype=np.int32, include_initial=True)
            return pa.StringArray.from_buffers(len(array), pa.py_buffer(offsets), pa.py_buffer(data))
    return pa.array(array)
