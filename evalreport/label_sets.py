"""Multilabel answers, which come as a flag for each row and class or, where that would waste memory, as label sets.

A label set is the bytes of a row's class positions, rising. An array of them is taken, compared and sent like any
other column.
"""

from itertools import pairwise

import numpy as np

from evalreport.rows import Array

_POSITION = np.dtype(np.uint16)


def is_sets(answers: Array) -> bool:
    return bool(answers.dtype == object)


def one_class_a_row(answers: Array) -> bool:
    return answers.ndim == 1 and not is_sets(answers)


def as_sets(rows: Array, classes: Array, count: int) -> Array:
    """For `count` rows, from pairs of a row and one of its classes, in any order and with repeats."""
    keys = _distinct(_keys(rows, classes))
    packed, ends = keys.astype(_POSITION).tobytes(), np.searchsorted(keys >> 16, np.arange(count + 1))
    return np.fromiter((packed[a:b] for a, b in pairwise((ends * _POSITION.itemsize).tolist())), object, count)


def members(answers: Array) -> tuple[Array, Array]:
    """Each pair of a row and one of its classes, in order."""
    if not is_sets(answers):
        rows, classes = np.divmod(np.flatnonzero(answers), answers.shape[1])  # several times faster than np.nonzero
        return rows, classes
    sets = answers.tolist()
    sizes = np.fromiter(map(len, sets), np.intp, len(sets)) // _POSITION.itemsize
    return np.repeat(np.arange(len(sets)), sizes), np.frombuffer(b"".join(sets), _POSITION).astype(np.intp)


def as_flags(answers: Array, classes: int) -> Array:
    if not is_sets(answers):
        return answers
    flags = np.zeros((len(answers), classes), bool, order="F")
    flags[members(answers)] = True
    return flags


def in_either(first: Array, second: Array) -> tuple[Array, Array, Array, Array]:
    """Each pair of a row and a class that one of the two holds, and whether the first does and the second."""
    own = [_keys(*members(answers)) for answers in (first, second)]
    keys = _distinct(np.concatenate(own))
    held = np.zeros((2, len(keys)), bool)
    for flags, some in zip(held, own, strict=True):
        flags[np.searchsorted(keys, some)] = True
    return keys >> 16, keys & 0xFFFF, held[0], held[1]


def in_only_one(first: Array, second: Array) -> tuple[Array, Array]:
    """Each pair of a row and a class on which the two differ."""
    if not is_sets(first):
        return members(first != second)
    rows, classes, in_first, in_second = in_either(first, second)
    return rows[in_first != in_second], classes[in_first != in_second]


def _keys(rows: Array, classes: Array) -> Array:
    keys: Array = rows.astype(np.int64) << 16 | classes
    return keys


def _distinct(keys: Array) -> Array:
    """Many times faster than np.unique, since they are nearly in order."""
    keys.sort(kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]
