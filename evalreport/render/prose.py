"""Sentences in which names are set apart by type.

While a sentence is put together, it is an ordinary string with marks around its names. `Prose` takes the marks off.
"""

from collections.abc import Iterable
from typing import Self

_MARK = "\ufdd0"  # one of the code points that Unicode keeps for a program's own use


def name(text: str) -> str:
    return _MARK + text.replace(_MARK, "") + _MARK


class Prose(str):
    """Plain text, which also knows where its names are."""

    runs: list[tuple[str, bool]]  # its stretches, each with whether it is a name

    def __new__(cls, marked: str) -> Self:
        prose = super().__new__(cls, marked.replace(_MARK, ""))
        prose.runs = [(piece, place % 2 == 1) for place, piece in enumerate(marked.split(_MARK)) if piece]
        return prose


def paragraph(said: Iterable[str]) -> Prose:
    return Prose(" ".join(filter(None, said)))


def runs(text: str) -> list[tuple[str, bool]]:
    return text.runs if isinstance(text, Prose) else [(text, False)]
