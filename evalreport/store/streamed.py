"""A file that may be too large to hold: changed_rows.csv can be as long as the data."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from evalreport.store.folder import new_digest

_PIECES_AHEAD = 16


class Streamed:
    """Its first pieces are made and hashed from now on, on the core that drawing the charts leaves idle."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.digest = new_digest()
        self._pieces, self._thread = pieces, ThreadPoolExecutor(1)
        self._ahead = deque(self._thread.submit(self._next) for _ in range(_PIECES_AHEAD))

    def _next(self) -> bytes | None:
        piece = next(self._pieces, None)
        self.digest.update(piece or b"")
        return piece

    def __iter__(self) -> Iterator[bytes]:
        with self._thread:
            while (piece := self._ahead.popleft().result()) is not None:
                self._ahead.append(self._thread.submit(self._next))
                yield piece
