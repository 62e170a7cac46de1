"""One file, pattern or in-memory table, whatever its format, as columns that can say where a row came from."""

from bisect import bisect_right
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import pyarrow as pa

from evalreport.buffers import ArrowColumn
from evalreport.files import values
from evalreport.files.faults import FileRows, Place, RowError
from evalreport.files.written_numbers import BadValue, DecimalMark
from evalreport.result import InputFile

# How a column will be used, so that a reader can parse it that way at once. "text" can still be had in every way.
# So can "verbatim", but it is not meant to be read as numbers, and so says nothing about the file's decimal mark.
# "spare" is verbatim too. It may be asked of any name at all, and so says nothing about the file's layout either.
Kind = Literal["id", "category", "number", "text", "verbatim", "spare"]
# Given a name in the header (trimmed), how it will be used, or None to leave the column unread.
Want = Callable[[str], Kind | None]


@dataclass(frozen=True)
class ListedWant:
    """A Want that can name all that it wants, so that a reader which has found those need not look further."""

    want: Want
    names: frozenset[str]  # folded

    def __call__(self, name: str) -> Kind | None:
        return self.want(name)


def is_needed(want: Want, name: str) -> bool:
    return want(name) not in (None, "spare")


@dataclass(frozen=True)
class InputTable:
    name: str  # for messages
    header: tuple[str, ...]  # every column, read or not, with a pattern's `{name}` columns
    columns: pa.Table  # the wanted ones
    files: tuple[InputFile, ...]
    origins: tuple[FileRows, ...]
    size: int  # rows; `columns` cannot tell when none is wanted
    decimal: DecimalMark = DecimalMark.USUAL
    taken: ArrowColumn | None = None  # after `take`, each row's place among those that were read

    def __len__(self) -> int:
        return self.size

    def where(self, row: int, column: str | None = None) -> Place:
        """To open a RowError with."""
        row = int(row) if self.taken is None else self.taken[int(row)].as_py()
        origin = self.origins[bisect_right(self.origins, row, key=lambda origin: origin.start) - 1]
        return Place(origin, row, column)

    def take(self, rows: pa.Array) -> "InputTable":
        """Some rows, which still know where they came from."""
        taken = rows if self.taken is None else self.taken.take(rows)
        return replace(self, columns=self.columns.take(rows), size=len(rows), taken=taken)

    def is_list(self, name: str) -> bool:
        """Whether the format typed this column as lists."""
        return values.is_list(self.columns[name].type)

    def is_typed_text(self, name: str) -> bool:
        """Whether it is text, or lists of text, in a format that could have stored numbers."""
        kind = getattr(self.columns[name].type, "value_type", self.columns[name].type)
        return values.is_text(kind) and all(origin.typed for origin in self.origins)

    def ids(self, name: str) -> pa.ChunkedArray:
        """int64 if every id is a plainly written whole number (12.0 is 12, 007 is not), else text. Blank is null."""
        return self._convert(name, values.ids)

    def categories(self, name: str) -> pa.DictionaryArray:
        """Trimmed NFC text with a dictionary free of repeats. Blank is null; NA is text; a typed date is ISO text."""
        return self._convert(name, values.categories)

    def text(self, name: str) -> pa.ChunkedArray:
        """Trimmed NFC text. Blank is null."""
        return self._convert(name, values.text)

    def numbers(self, name: str) -> pa.ChunkedArray:
        """float64, or float32 if so stored. Blank, NA and NaN are null; inf stays; other text is an InputError."""
        return self._convert(name, partial(values.numbers, in_file=self.decimal))

    def number_lists(self, name: str) -> pa.ListArray:
        """Lists of floats, from typed lists or text such as "[0.1, 0.9]". Blank is null."""
        return self._convert(name, partial(values.number_lists, in_file=self.decimal))

    def text_lists(self, name: str, listed: Collection[str] = ()) -> pa.ListArray:
        """Lists of text, from typed lists or text such as "['a', 'b']", "a|b" or "a, b". Blank text is null."""
        return self._convert(name, partial(values.text_lists, listed=listed))

    def _convert(self, name: str, convert: Callable[[pa.ChunkedArray], ArrowColumn]) -> ArrowColumn:
        try:
            return convert(self.columns[name])
        except BadValue as bad:
            raise self.explained(name, bad) from None

    def explained(self, name: str, bad: BadValue) -> RowError:
        return RowError(self.where(bad.row, name), bad.problem)
