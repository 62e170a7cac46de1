"""Faults in rows, as data. Finding a row's line means reading its file again, so they are put into words last."""

from collections.abc import Callable
from dataclasses import dataclass

from evalreport.errors import InputError
from evalreport.files.locations import FilePart


@dataclass(frozen=True)
class FileRows:
    """One file's run of rows."""

    start: int
    name: str
    locate: Callable[[int], str]  # a row of that file → "line 12"
    typed: bool = True  # whether its format tells the number 1 from the text "1"
    last_index: str = ""  # what an unnamed index calls its last row
    blank_lines: bool = False  # skipped inside a file of one column, where they may have been empty values
    file: FilePart | None = None


@dataclass(frozen=True)
class Place:
    origin: FileRows
    row: int  # among all that were read with it
    column: str | None = None

    def __str__(self) -> str:
        line = f"{self.origin.name}, {self.origin.locate(self.row - self.origin.start)}"
        return line if self.column is None else f'{line}, column "{self.column}"'


class RowError(InputError):
    """Its `args` are its message in order: text, places and counts. A place that comes first opens it."""

    @property
    def places(self) -> list[Place]:
        return [piece for piece in self.args if isinstance(piece, Place)]

    def worded(self, where: Callable[[Place], str] = str) -> InputError:
        first, *rest = (where(piece) if isinstance(piece, Place) else str(piece) for piece in self.args)
        return InputError("".join([f"{first}: " if isinstance(self.args[0], Place) else first, *rest]))

    def __str__(self) -> str:
        return str(self.worded())
