"""Every model's outputs, row by row beside the truth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

Array = NDArray[Any]


@dataclass(frozen=True)
class Output:
    """What one training of one model said about each of n rows. There are no gaps and no NaN."""

    model: str
    scale: Literal["probability", "logit", "raw"] = "probability"
    # Binary: (n,). Multiclass and multilabel: (n, classes), fastest in Fortran order. As in the file, so logits stay
    # logits and float32 stays float32: a float32 0.7 must meet the threshold 0.7.
    scores: Array | None = None
    # Binary: bool (n,). Multiclass: int32 (n,) class positions, where len(classes) is an answer that is no class.
    # Multilabel: bool (n, classes). Regression: float64 (n,). None if the scores decide.
    predicted: Array | None = None
    confidence: Array | None = None
    values: Mapping[str, Array] = field(default_factory=dict)  # what a task that folds rows into units keeps of each
    measures: Mapping[str, Array] = field(default_factory=dict)  # by column, float64
    columns: Mapping[str, Array] = field(default_factory=dict)  # those that `custom` names; NaN or None where blank


@dataclass(frozen=True)
class Rows:
    """All rows, or some: a slice, a chunk, a partition."""

    truth: Array  # typed like Output.predicted
    outputs: tuple[Output, ...]  # in the order of Predictions.models, a model's repeats together
    # A well-mixed uint32 hash of the row's group, else its id, else its position, the same in any file format or row
    # order. It deals rows into blocks and folds, so it may be None without intervals and threshold rules.
    units: Array | None = None
    weights: Array | None = None  # float64, never negative
    slices: tuple[Array, ...] = ()  # for each of Predictions.slicings, each row's position in its values, or past them
    costs: Mapping[str, Array] = field(default_factory=dict)  # "fp" and "fn", where they come from a column
    ids: pa.Array | pa.ChunkedArray | None = None  # integers or text; without ids, row numbers from 1
    examples: pa.Table | None = None  # the `examples` columns, as text
    known: Array | None = None  # multilabel: which cells of `truth` are known, unless all are. The others are False
    features: pa.Table | None = None  # the columns that `discover` searches; see align/features.py

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, which: slice | Array) -> Rows:
        """Some of the rows, for tallying: without ids, examples and features."""
        some: Rows = taken(replace(self, ids=None, examples=None, features=None), which)
        return some


def concatenated(parts: Sequence[Any]) -> Any:
    """Rows from `take`, end to end."""
    first = parts[0]
    if len(parts) == 1 or first is None or isinstance(first, str):
        return first
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **{f.name: concatenated([getattr(p, f.name) for p in parts]) for f in fields(first)})
    if isinstance(first, tuple):
        return tuple(map(concatenated, zip(*parts, strict=True)))
    if isinstance(first, Mapping):
        return {key: concatenated([part[key] for part in parts]) for key in first}
    return np.concatenate(parts)


def taken(part: Any, which: slice | Array) -> Any:
    """These rows of an array, or of every array within."""
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{f.name: taken(getattr(part, f.name), which) for f in fields(part)})
    if isinstance(part, tuple):
        return tuple(taken(item, which) for item in part)
    if isinstance(part, Mapping):
        return {key: taken(item, which) for key, item in part.items()}
    if part is None or isinstance(part, str):
        return part
    # `take` is faster than indexing, and keeps a matrix in Fortran order, but would first copy a scattered array.
    return part.T.take(which, axis=-1).T if part.flags.f_contiguous and not isinstance(which, slice) else part[which]
