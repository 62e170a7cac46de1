"""Columns whose cells are lists: a score for each class, or a row's classes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.classes import Classes
from evalreport.align.columns import CompactColumn, Lists, check_limit
from evalreport.align.selection import holding
from evalreport.arrays import filled, first
from evalreport.buffers import from_numpy, from_strings, to_numpy
from evalreport.config.schema import MAX_CLASSES
from evalreport.errors import InputError
from evalreport.files.table import InputTable
from evalreport.files.values import as_written, is_text
from evalreport.files.written_lists import bracketed
from evalreport.rows import Array
from evalreport.spellings import is_na, tidy, value_key
from evalreport.text import quoted

_ONE_HOT = re.compile(r"(\w*\()?\[ *[01](\.0*)?([ ,\n]+[01](\.0*)?)+ *\]\)?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")
_FLAG_NUMBERS = {"1": 1.0, "0": 0.0, "-1": -1.0, "": np.nan}


def holds_lists(table: InputTable, name: str, separators: str = "") -> bool:
    """A number with a decimal comma is none."""
    texts = (
        []
        if table.is_list(name)
        else [text for text in _first_texts(table, name) if not _DECIMAL_COMMA.fullmatch(text)]
    )
    return table.is_list(name) or any(set(text) & {"[", "(", *separators} for text in texts)


def may_be_one_hot(table: InputTable, name: str) -> bool:
    if table.is_list(name):
        return not is_text(table.columns[name].type.value_type)
    texts = _first_texts(table, name)
    return bool(texts) and all(map(_ONE_HOT.fullmatch, texts))


def read_one_hot(table: InputTable, name: str, classes: Classes | None) -> CompactColumn | None:
    """Lists with a 1 at the label's place, as that label. None if they are something else."""
    lists = read_number_lists(table, name).data
    width, hot = lists.shape[1], (lists == 1).sum(axis=1)
    if lists.size == 0:
        return (
            CompactColumn(name, np.full(len(table), -1, np.int8), ())
            if table.columns[name].null_count == len(table)
            else None
        )
    if width < 2 or not ((lists == 1) | (lists == 0) | np.isnan(lists)).all() or hot.max() > 1:
        return None
    if classes and len(classes) != width:
        raise InputError(
            f'{table.name}: the lists in "{name}" have {width} places, but `classes` lists {len(classes)}.'
            " List them all, in that order."
        )
    values = classes.values if classes else tuple(map(str, range(width)))
    return CompactColumn(name, np.where(hot, lists.argmax(axis=1), -1).astype(np.min_scalar_type(-width - 2)), values)


def _first_texts(table: InputTable, name: str) -> list[str]:
    if pa.types.is_primitive(table.columns[name].type):
        return []
    return [text.strip() for text in as_written(table.columns[name].drop_null()[:1000]).to_pylist() if text]


def _lengths(lists: pa.ListArray) -> Array:
    return filled(pc.list_value_length(lists), -1)


def _matrix(flat: Array, lengths: Array) -> Array:
    shape = len(lengths), int(lengths.max(initial=0))
    if flat.size == shape[0] * shape[1]:
        return flat.reshape(shape)
    matrix = np.full(shape, np.nan, flat.dtype)
    matrix[lengths > 0] = flat.reshape(-1, shape[1])
    return matrix


def read_number_lists(table: InputTable, name: str) -> CompactColumn:
    lists = table.number_lists(name)
    lengths = _lengths(lists)
    rows = np.bincount(lengths[lengths > 0])
    found = [
        Lists(int(length), int(rows[length]), table.where(first(lengths == length) or 0, name))
        for length in np.flatnonzero(rows)
    ]
    data = _matrix(filled(pc.list_flatten(lists), np.nan), lengths) if len(found) < 2 else np.empty((len(table), 0))
    return CompactColumn(name, data, lists=sorted(found, key=lambda lists: lists.first.row))


def read_label_lists(
    table: InputTable, name: str, classes: Classes | None, is_truth: bool, ignore: Sequence[str] = ()
) -> CompactColumn:
    """Lists that name a row's classes, or else that hold a 0 or 1 for every class."""
    if len(table) > 10 * MAX_CLASSES:  # ids show at the start
        read_label_lists(table.take(from_numpy(np.arange(2 * MAX_CLASSES))), name, classes, False)
    listed = classes.values if classes else ()
    lists = table.text_lists(name, {*listed, *classes.names, *dict(classes.aliases)} if classes else ())
    lengths = _lengths(lists)
    coded = pc.list_flatten(lists).dictionary_encode(null_encoding="encode")
    check_limit(table, name, "label", len(coded.dictionary))
    values = tuple(tidy(value or "") for value in coded.dictionary.to_pylist())
    given = lengths[lengths >= 0]
    ignored = holding(pa.chunked_array([from_strings(values)]), ignore)
    keys = ["" if skip or is_na(value) else value_key(value) for value, skip in zip(values, ignored, strict=True)]
    like_flags = values and {*keys} <= _FLAG_NUMBERS.keys() and given.min() == given.max() > 1
    items = to_numpy(coded.indices)
    if like_flags and not ({*values} <= {*listed} and given.max() == 2 < len(listed)):  # [0, 1] may name two classes
        flags = _matrix(np.array([_FLAG_NUMBERS[key] for key in keys], np.float32)[items], lengths)
        return CompactColumn(
            name, flags, ignored=_matrix(ignored[items].astype(np.float32), lengths) == 1 if ignored.any() else None
        )
    if ignored.any():  # a marker stands for no one class here, so its row has no label
        marked = np.bincount(to_numpy(pc.list_parent_indices(lists))[ignored[items]], minlength=len(lengths)) > 0
        others = lists.take(from_numpy(np.arange(len(lists)), ~marked))
        without = replace(table, columns=pa.table({name: others}))
        return replace(read_label_lists(without, name, classes, is_truth), ignored=marked)
    counts = np.maximum(lengths, 0)
    cells = pa.LargeListArray.from_arrays(from_numpy(np.append(0, counts.cumsum(dtype=np.int64))), coded.indices)
    in_brackets = table.is_list(name) or bracketed(_first_texts(table, name))
    spaced = next((value for value in values if " " in value), None)
    if spaced and is_truth and not (classes or in_brackets or counts.max() > 1):
        raise InputError(
            f'{table.name}, column "{name}": {quoted([spaced])} may be one class, or several with spaces between them.'
            " List the classes under `classes`."
        )
    # Without brackets, as in "a|b", a blank is the only way to write that a row has no class.
    return CompactColumn(name, lengths if in_brackets else counts, values, pa.chunked_array([cells]))
