"""One file, pattern or in-memory table, whatever its format, as columns that can say where a row came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from evalreport.result import InputFile

# How a column will be used, so that a reader can parse it that way at once. "text" can still be had in every way.
Kind = Literal["id", "category", "number", "text"]
# Given a name in the header (trimmed), how it will be used, or None to leave the column unread.
Want = Callable[[str], Kind | None]


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    header: tuple[str, ...]  # every column, read or not, with a pattern's `{name}` columns
    columns: pa.Table  # the wanted ones
    files: tuple[InputFile, ...]

    def __len__(self) -> int:
        raise NotImplementedError

    def where(self, row: int) -> str:
        """To open an error with: "preds/new.csv, line 4127". It may be slow."""
        raise NotImplementedError

    def take(self, rows: pa.Array) -> "Table":
        """Some rows, which still know where they came from."""
        raise NotImplementedError

    def is_list(self, name: str) -> bool:
        """Whether the format typed this column as lists."""
        raise NotImplementedError

    def ids(self, name: str) -> pa.ChunkedArray:
        """int64 if every id is a plainly written whole number (12.0 is 12, 007 is not), else text. Blank is null."""
        raise NotImplementedError

    def categories(self, name: str) -> pa.DictionaryArray:
        """Trimmed NFC text with a dictionary free of repeats. Blank is null; NA is text; a typed date is ISO text."""
        raise NotImplementedError

    def text(self, name: str) -> pa.ChunkedArray:
        raise NotImplementedError

    def numbers(self, name: str) -> pa.ChunkedArray:
        """float64, or float32 if so stored. Blank, NA and NaN are null; inf stays; other text is an InputError."""
        raise NotImplementedError

    def number_lists(self, name: str) -> pa.ListArray:
        """Lists of floats, from typed lists or text such as "[0.1, 0.9]". Blank is null."""
        raise NotImplementedError

    def text_lists(self, name: str) -> pa.ListArray:
        """Lists of text, from typed lists or text such as "['a', 'b']", "a|b" or "a, b". Blank text is null."""
        raise NotImplementedError
