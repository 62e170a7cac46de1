"""A few thousand of a table's rows, evenly spread, and what their values look like."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalreport.align.decoding import PROBABILITY_SLACK
from evalreport.buffers import from_numpy, to_numpy, whole
from evalreport.errors import InputError
from evalreport.files.table import InputTable
from evalreport.files.values import numbers as read_numbers
from evalreport.files.written_numbers import AmbiguousNumber, BadValue, DecimalMark
from evalreport.init import names
from evalreport.spellings import is_numeric, value_key, without_na
from evalreport.text import quoted

Floats = NDArray[np.float64]
Keys = NDArray[np.object_]


@dataclass(frozen=True)
class SampledColumn:
    """One column of a sample."""

    name: str
    rows: InputTable
    whole: InputTable

    @cached_property
    def is_ambiguous(self) -> bool:
        """Whether it holds numbers such as 1,200, and nothing shows the decimal mark."""
        try:
            read_numbers(self.rows.columns[self.name], self.rows.decimal)
        except BadValue as bad:
            return isinstance(bad, AmbiguousNumber)
        return False

    @cached_property
    def numbers(self) -> Floats | None:
        """With NaN for a blank. None if the column holds anything else, or nothing."""
        try:
            mark = DecimalMark.POINT if self.is_ambiguous else self.rows.decimal
            column = read_numbers(self.rows.columns[self.name], mark)
        except BadValue:
            return None
        filled = to_numpy(column.is_valid())
        return np.where(filled, to_numpy(column), np.nan).astype(float) if filled.any() else None

    @cached_property
    def has_fractions(self) -> bool:
        return self.numbers is not None and has_fractions(self.numbers)

    @property
    def is_probability(self) -> bool:
        return self.numbers is not None and self.has_fractions and is_share(self.numbers)

    @cached_property
    def keys(self) -> Keys:
        """Each row's value, alike however it is spelled. A blank is ""."""
        column = self.rows.categories(self.name)
        written = column.dictionary.to_pylist()
        real = set(without_na(written))
        keys = np.array([*(value_key(text) if text in real else "" for text in written), ""], object)
        return keys[np.where(to_numpy(column.is_valid()), to_numpy(column.indices), -1)]

    @cached_property
    def variety(self) -> int:
        return len(self.rows.categories(self.name).dictionary)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Rows for each value, as it is first spelled. All rows count, lest a rare class go unseen."""
        table = self.rows if self.variety > len(self.rows) / 2 else self.whole
        column = table.categories(self.name)
        rows = np.bincount(to_numpy(column.indices.drop_null())).tolist()
        written = dict(zip(column.dictionary.to_pylist(), rows, strict=True))
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for text in without_na(written):
            counts[spellings.setdefault(value_key(text), text.removesuffix(".0"))] += written[text]
        return counts

    @cached_property
    def has_lists(self) -> bool:
        if self.rows.is_list(self.name):
            return True
        cells = [cell for cell in self.rows.columns[self.name][:200].to_pylist() if isinstance(cell, str) and cell]
        # A name may hold a comma, too. But then its parts do not stand alone in other rows.
        words = {cell for cell in cells if not is_numeric(cell)}
        split = (re.split(" *[;,] *", cell) for cell in cells)
        are_parts = 10 * sum(len(parts) > 1 and words.issuperset(parts) for parts in split) > len(cells)
        are_bracketed = 2 * sum(cell.startswith("[") for cell in cells) > len(cells)
        return are_parts or are_bracketed or any("|" in cell for cell in cells)

    @cached_property
    def matrix(self) -> Floats | None:
        """Rows by places, if the cells are lists of equally many numbers."""
        try:
            lists = self.rows.number_lists(self.name)
        except InputError:
            return None
        lengths = pc.unique(pc.list_value_length(lists.drop_null())).to_pylist()
        if len(lengths) != 1 or not lengths[0]:
            return None
        matrix = np.full((len(lists), lengths[0]), np.nan)
        matrix[to_numpy(lists.is_valid())] = to_numpy(lists.flatten()).reshape(-1, lengths[0])
        return matrix

    @property
    def has_blanks(self) -> bool:
        if self.whole.columns[self.name].null_count:
            return True
        if self.has_lists:
            return False
        return bool((self.keys == "").any() if self.numbers is None else np.isnan(self.numbers).any())

    @cached_property
    def is_unique(self) -> bool:
        """Within the first file, since seeds repeat each id."""
        try:
            ids = self.whole.ids(self.name)[: self.whole.files[0]["rows"]]
        except InputError:
            return False
        return bool(len(pc.unique(ids)) == len(ids))


@dataclass(frozen=True)
class TableSample:
    whole: InputTable
    places: pa.Array  # of the rows that are looked at; null stands for a blank row
    keys: dict[str, Any] = field(default_factory=dict)  # `sheet` and `header`, where the file needs them
    _columns: dict[str, SampledColumn] = field(default_factory=dict, init=False)

    @cached_property
    def names(self) -> list[str]:
        return list(self.whole.columns.column_names)

    @cached_property
    def _rows(self) -> InputTable:
        return self.whole.take(self.places)

    def __getitem__(self, name: str) -> SampledColumn:
        return self._columns.setdefault(name, SampledColumn(name, self._rows, self.whole))

    @cached_property
    def families(self) -> dict[str, dict[str, str]]:
        return names.families(name for name in self.names if self[name].numbers is not None)

    def matrix(self, columns: Iterable[str]) -> Floats:
        """Columns of numbers side by side."""
        return np.array([self[name].numbers for name in columns], float).T

    def spelled(self, wanted: str) -> str | None:
        """The column that a config would find by this name."""
        return wanted if wanted in self.names else next((n for n in self.names if n.lower() == wanted.lower()), None)

    def beside(self, other: "TableSample", own_id: str | None, other_id: str | None) -> "TableSample":
        """Those of its rows that belong to the other's sample, by id or else by position."""
        if not own_id or not other_id:
            places = to_numpy(other.places)
            return replace(self, places=from_numpy(np.minimum(places, len(self.whole) - 1), places < len(self.whole)))
        wanted = whole(other._rows.ids(other_id)).cast(pa.string())
        # A small set is looked up in a long column faster than the other way round.
        own = self.whole.ids(own_id).cast(pa.string())
        rows = pc.indices_nonzero(pc.is_in(own, wanted))
        return replace(self, places=rows.take(pc.index_in(wanted, whole(own.take(rows)))))

    def lacks(self, what: str, advice: str) -> InputError:
        return InputError(f"{self.whole.name}: no column {what}. It has {quoted(self.names)}.\n{advice}")


def is_share(values: Floats) -> bool:
    return not ((values < -PROBABILITY_SLACK) | (values > 1 + PROBABILITY_SLACK)).any()


def has_fractions(values: Floats) -> bool:
    return bool((np.floor(values) < values).any())


def are_ticks(values: Floats) -> bool:
    return is_share(values) and not has_fractions(values)


def sums_to_one(matrix: Floats) -> bool:
    return is_share(matrix) and not (np.abs(matrix.sum(axis=1) - 1) > 0.02).any()


def correlation(one: Floats, other: Floats) -> float:
    known = np.isfinite(one) & np.isfinite(other)
    one, other = one[known], other[known]
    return float(np.corrcoef(one, other)[0, 1]) if len(one) and np.ptp(one) and np.ptp(other) else 0.0


def agree(one: Keys, other: Keys) -> bool:
    return bool(((one == other) | (one == "") | (other == "")).all())


def commonest_beside(one: Keys, other: Keys) -> dict[str, str]:
    """For each value of one column, the commonest of the other in its rows."""
    pairs = Counter(pair for pair in zip(one, other, strict=True) if all(pair))
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def are_twins(one: Keys, other: Keys) -> bool:
    """Whether two columns say the same in other words."""
    pairs = {pair for pair in zip(one, other, strict=True) if all(pair)}
    return len(pairs) == len(dict(pairs)) == len({second for _, second in pairs})
