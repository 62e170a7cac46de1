"""A column as stored, turned into ids, categories, numbers or lists, so that every format gives the same values."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.arrays import count_codes, filled, recode
from evalreport.buffers import ArrowColumn, from_numpy, from_strings, null_where, text_bytes, to_numpy, whole
from evalreport.files.written_lists import split_all
from evalreport.files.written_numbers import BadValue, DecimalMark, parse_numbers
from evalreport.spellings import MISSING, tidy

_MOST_DIGITS = 19
EXACT_FLOATS = 2**53


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def as_written(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text, from which its values can be had again."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        chunks = [whole(as_written(pa.chunked_array([c.dictionary]))).take(c.indices) for c in column.chunks]
        return pa.chunked_array(chunks, pa.string())
    if pa.types.is_timestamp(kind):
        with suppress(OverflowError):  # past the year 9999, as with a wrong unit
            return each_as_text(whole(column), iso_time)
    if pa.types.is_floating(kind):
        return _without_nan(column).cast(pa.string())
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, UUIDs, bytes that are no text
        return pa.chunked_array([from_strings([None if v is None else str(v) for v in column.to_pylist()])])


def unmistakable(number: str) -> str:
    """A stored 12.125 that joins text must not then be read as 12,125, which a decimal comma there would suggest."""
    return f"{number}0" if number[-4:-3] == "." and number[-3:].isdigit() else number


def text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed and in NFC. Blank is null."""
    return pa.chunked_array([_tidy(chunk) for chunk in as_written(column).chunks if len(chunk)], pa.string())


def compact_ids(written: pa.ChunkedArray) -> pa.ChunkedArray:
    """For a reader to call on each block of text, so that a whole file's ids are never held as text needlessly."""
    integers = _plain_integers(whole(written))
    return written if integers is None else pa.chunked_array([integers])


def compact_categories(written: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same for classes. Single digits, the commonest labels, are their own codes, which saves hashing them."""
    array = whole(written)
    if len(array):
        data, starts = text_bytes(array)
        if len(data) == len(array) and (starts[1:] != starts[:-1]).all() and (digits := data - ord("0")).max() < 10:
            codes, names = from_numpy(digits.astype(np.int32)), from_strings(list("0123456789")[: digits.max() + 1])
            return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, names, safe=False)])
    return pa.chunked_array([array.dictionary_encode()])


def _plain_integers(array: pa.Array) -> pa.Array | None:
    """Text as int64, if that loses nothing: not for 007, +7 or 0x7, which Arrow would all read as 7."""
    if len(array) == 0:
        return pa.nulls(0, pa.int64())
    data, starts = text_bytes(array)
    if len(data) == 0 or data.max() > ord("9") or np.diff(starts).max() > _MOST_DIGITS + 1:
        return None
    if data.min() < ord("0"):
        if not pc.all(pc.match_substring_regex(array, r"^(0|-?[1-9]\d*)$")).as_py():
            return None
    else:
        zeros = np.flatnonzero(data.take(starts[:-1], mode="clip") == ord("0"))
        if (starts[zeros + 1] - starts[zeros] > 1).any():
            return None
    try:
        return array.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def ids(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = _without_nan(column)
        largest = pc.max(pc.abs(column)).as_py() or 0
        if largest > (EXACT_FLOATS if column.type == pa.float64() else 2**24):
            row = int(np.nanargmax(np.abs(to_numpy(column)) * to_numpy(column.is_valid())))
            raise BadValue(row, f"{largest:.0f} was stored as a float, which rounds long ids.\nSave ids as text.")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:  # fractions, or past int64
            pass
    chunks = [_without_point_zero(chunk) for chunk in text(column).chunks]
    integers = []
    for chunk in chunks:
        integers.append(chunk.cast(pa.int64()) if chunk.null_count == len(chunk) else _plain_integers(chunk))
        if integers[-1] is None:
            return pa.chunked_array(chunks)
    return pa.chunked_array(integers, pa.int64())


def categories(column: pa.ChunkedArray) -> pa.DictionaryArray:
    if not pa.types.is_dictionary(column.type):
        hashable = pa.types.is_primitive(column.type) and column.type not in (pa.null(), pa.float16())
        column = pa.chunked_array([whole(column if hashable else as_written(column)).dictionary_encode()])
    # Only the distinct values are tidied, and of those only the ones in use. Rows then follow by a look-up.
    chunks = [(filled(chunk.indices.cast(pa.int32()), -1), chunk.dictionary) for chunk in column.chunks if len(chunk)]
    used = [np.flatnonzero(count_codes(own, len(values))) for own, values in chunks]
    entries = [values.take(from_numpy(places)) for (_, values), places in zip(chunks, used, strict=True)]
    tidied = whole(text(pa.chunked_array(entries, column.type.value_type))).dictionary_encode()
    new_codes = filled(tidied.indices, -1)
    codes = np.empty(len(column), np.int32)
    row = entry = 0
    for (own, values), places in zip(chunks, used, strict=True):
        targets = np.arange(len(values))
        targets[places] = new_codes[entry : entry + len(places)]
        codes[row : row + len(own)] = recode(own, targets, -1)
        row, entry = row + len(own), entry + len(places)
    valid = codes >= 0
    indices = from_numpy(codes) if valid.all() else from_numpy(np.maximum(codes, 0), valid)
    return pa.DictionaryArray.from_arrays(indices, tidied.dictionary, safe=False)


def numbers(column: pa.ChunkedArray, in_file: DecimalMark = DecimalMark.USUAL) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_floating(kind):
        return _without_nan(column)
    if pa.types.is_duration(kind):  # in seconds, whatever the unit stored
        return pc.divide(numbers(column.cast(pa.int64())), {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit])
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64(), safe=False)
    return _without_nan(parse_numbers(as_written(column), in_file))


def number_lists(column: pa.ChunkedArray, in_file: DecimalMark) -> pa.ListArray:
    lists = whole(column) if is_list(column.type) else _split_numbers(whole(text(column)))
    try:  # a program wrote the lists, and it groups no digits with points
        mark = DecimalMark.USUAL if in_file == DecimalMark.UNKNOWN else in_file
        return _with_items(lists, numbers(pa.chunked_array([lists.flatten()]), mark))
    except BadValue as bad:
        raise BadValue(pc.list_parent_indices(lists)[bad.row].as_py(), bad.problem) from None


def text_lists(column: pa.ChunkedArray, listed: Collection[str]) -> pa.ListArray:
    if is_list(column.type):
        lists = whole(column)
        return _with_items(lists, text(pa.chunked_array([lists.flatten()])))
    distinct = categories(column)
    split = split_all(distinct.dictionary.to_pylist(), listed)
    offsets = from_numpy(np.cumsum([0, *map(len, split)], dtype=np.int32))
    items = from_strings([item for items in split for item in items])
    return pa.ListArray.from_arrays(offsets, items).take(distinct.indices)


def _tidy(array: pa.Array) -> pa.Array:
    data, starts = text_bytes(array)
    if len(data) and data.max() > 127:
        array = from_strings([value and tidy(value) for value in array.to_pylist()])
    elif len(data) and data.min() > ord(" ") and np.diff(starts).min() > 0:
        return array
    array = pc.utf8_trim_whitespace(array)
    return null_where(pc.invert(pc.binary_length(array).cast(pa.bool_())), array)


def _without_nan(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float16():
        column = _widened(whole(column))
    # A minimum is NaN if any value is, and is found much faster than Arrow's is_nan.
    if any(len(chunk) and np.isnan(to_numpy(chunk).min()) for chunk in column.chunks):
        return null_where(pc.is_nan(column), column)
    return column


def _widened(halves: pa.Array) -> pa.ChunkedArray:
    """float16 as the decimals that it prints as. A plain cast makes 0.09998 of 0.1, which a threshold of 0.1 misses."""
    bits = to_numpy(halves).view(np.uint16)
    used = np.flatnonzero(np.bincount(bits))
    printed = np.zeros(1 << 16, np.float32)
    printed[used] = used.astype(np.uint16).view(np.float16).astype(str).astype(np.float32)
    return pa.chunked_array([from_numpy(printed[bits], to_numpy(halves.is_valid()))])


def _without_point_zero(array: pa.Array) -> pa.Array:
    if not (text_bytes(array)[0] == ord(".")).any():
        return array
    return pc.replace_substring_regex(array, r"^(0|-?[1-9]\d*)\.0+$", r"\1")


def each_as_text(array: pa.Array, write: Callable[[Any], str]) -> pa.ChunkedArray:
    """Each distinct value is written once."""
    distinct = array.dictionary_encode()
    return pa.chunked_array([from_strings([*map(write, distinct.dictionary.to_pylist())]).take(distinct.indices)])


def iso_time(moment: datetime) -> str:
    """Midnight is a date, since pandas and workbooks store dates that way."""
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ")


def _with_items(lists: pa.Array, items: ArrowColumn) -> pa.ListArray:
    valid = to_numpy(lists.is_valid())
    offsets = np.zeros(len(lists) + 1, np.int32)
    np.cumsum(to_numpy(pc.list_value_length(lists)) * valid, out=offsets[1:])
    return pa.ListArray.from_arrays(from_numpy(offsets), whole(items), mask=None if valid.all() else lists.is_null())


def _split_numbers(array: pa.Array) -> pa.Array:
    """Python's [0.1, 0.9], numpy's [0.1 0.9], and the same inside tensor(...) or R's c(...)."""
    if not pc.all(pc.starts_with(array, "[")).as_py() or pc.any(pc.match_substring(array, "(")).as_py():
        array = pc.replace_substring_regex(array, r"np\.float\d+|, *(dtype|device|grad_fn)=.*|^\w+\(|[()]", "")
    array = pc.utf8_trim(array, "[]{} \n")
    array = null_where(pc.match_substring_regex(array, f"^(?i:|{'|'.join(map(re.escape, MISSING))})$"), array)
    for separator in ";|,":
        if pc.any(pc.match_substring(array, separator)).as_py():
            lists = pc.split_pattern(array, separator)
            return _with_items(lists, pc.ascii_trim_whitespace(lists.flatten()))
    return pc.ascii_split_whitespace(array)
