"""Numbers as text. Digits follow the uncertainty: a value is shown about as finely as it is known.

A metric keeps one unit throughout a report: a share is a percentage, and its change is in points.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor, log10
from typing import Any

UNDEFINED = "–"
PERCENT = -2  # as a power of ten
_SUFFIXES = {PERCENT: "%", 0: "", 6: "M", 9: "B", 12: "T"}


@dataclass(frozen=True)
class Digits:
    """One way to write numbers. Use the same for a whole column, so that its decimal points align."""

    decimals: int
    exponent: int = 0  # huge and tiny amounts are written in units of this power of ten

    def __call__(self, value: float | None) -> str:
        """0.912, 91.2%, −1,204, 3.25M or 4.1e−7."""
        if value is None:
            return UNDEFINED
        if abs(value) >= 1e15 * 10.0**self.exponent:  # the far end of a wild interval must not fill a line
            return f"{value:.0e}".replace("+", "").replace("-", "−")
        text = f"{value / 10.0**self.exponent:z,.{self.decimals}f}"
        return (text + _SUFFIXES.get(self.exponent, f"e{self.exponent}")).replace("-", "−")

    def change(self, value: float | None) -> str:
        """With its sign: +0.012 or +1.2 pts. A change too small for the digits keeps its sign; no change has none."""
        return self._signed(value).replace("%", "\u00a0pts")

    def size(self, value: float) -> str:
        """How large a change is, for a sentence: 0.012 or 1.2 points."""
        return points(self(abs(value)))

    def interval(self, low: float | None, high: float | None, *, signed: bool = False) -> str:
        """0.905 to 0.919, or nothing if there is no interval."""
        if low is None or high is None:
            return ""
        if signed:  # it stands by a change, which gives the unit
            return f"{self._signed(low)} to {self._signed(high)}".replace("%", "")
        return f"{self(low)} to {self(high)}"

    def with_interval(self, value: float | None, low: float | None, high: float | None) -> str:
        """0.912 (0.905 to 0.919)."""
        return f"{self(value)} ({interval})" if (interval := self.interval(low, high)) else self(value)

    def showing(self, gap: float, most: int) -> "Digits":
        """With up to `most` more decimals, so that two numbers this far apart read differently."""
        needed = ceil(self.exponent - log10(gap) - 1e-9) if gap > 1e-12 * 10.0**self.exponent else 0
        return replace(self, decimals=min(max(needed, self.decimals), self.decimals + most))

    def _signed(self, value: float | None) -> str:
        if not value:
            return self(value)
        return ("+" if value > 0 else "−") + self(abs(value))


def digits(kind: str, rows: Iterable[Mapping[str, Any] | None]) -> Digits:
    """For a metric of this `kind`, the digits that suit these estimates, comparisons or gates together."""
    found = [row for row in rows if row is not None]
    values = [row.get("value", row.get("difference")) for row in found]
    return digits_for(kind, values, widths(found))


def widths(rows: Iterable[Mapping[str, Any]]) -> list[float]:
    """Of the intervals that these rows have."""
    ends = ((row.get("low"), row.get("high")) for row in rows)
    return [high - low for low, high in ends if low is not None and high is not None and high > low]


def digits_for(kind: str, values: Iterable[float | None], widths: Iterable[float] = ()) -> Digits:
    """The same from bare values and the widths of their intervals. A typical width keeps two digits."""
    sizes = [abs(value) for value in values if value]
    spans = sorted(width for width in widths if width > 0)
    typical = spans[(len(spans) - 1) // 2] if spans else 0
    if kind == "count":
        return Digits(0 if all(size == round(size) for size in sizes) or max(sizes) >= 100 else 2)
    largest = max(sizes or spans or [1.0])
    if kind != "amount" and largest < 10:
        decimals = min(max(1 - _magnitude(typical), 2), 5) if spans else 3
        return Digits(decimals + PERCENT, PERCENT) if kind == "share" else Digits(decimals)
    top = _magnitude(largest)
    last = _magnitude(typical) - 1 if spans else top - 3
    if sizes:  # the smallest value of a column should not read as zero
        last = min(last, _magnitude(min(sizes)) - 1) if min(sizes) > largest / 1e4 else last
    return _down_to(top, max(min(last, top - 1), top - 6))


def number(value: float | None, kind: str = "amount") -> str:
    """A number that has no uncertainty, such as a threshold or a limit: up to four digits, no trailing zeros."""
    if kind == "share" and value is not None:
        return Digits(10)(100 * float(f"{value:.6g}")).rstrip("0").rstrip(".") + "%"
    if not value:
        return UNDEFINED if value is None else "0"
    top = _magnitude(abs(value))
    last = next((place for place in range(top, top - 3, -1) if _is_multiple(value, place)), top - 3)
    if 1e-12 < 1 - value < 1e-4:  # a threshold this near 1 is not 1
        last = _magnitude(1 - value) - 1
    return _down_to(top, last)(value)


def points(text: str) -> str:
    """A written number as the size of a change: 2% becomes 2 points."""
    return "1\u00a0point" if text == "1%" else text.replace("%", "\u00a0points")


def count(value: float | None) -> str:
    """12,345. A sum of weights keeps decimals while it is small."""
    return digits_for("count", [value])(value)


def share(value: float | None) -> str:
    """A fraction as a percentage, never rounded to none or all: 24%, 3.1%, 0.04%, 99.7%."""
    if value is None:
        return UNDEFINED
    percent = 100 * value
    gap = min(abs(percent), abs(100 - percent))
    if 0 < gap < 0.001:
        return "<0.001%" if percent < 50 else ">99.999%"
    decimals = 0 if gap == 0 or gap >= 9.95 else max(1, -_magnitude(gap))
    return Digits(decimals)(percent) + "%"


def ticks(values: Sequence[float], kind: str = "amount", *, change: bool = False) -> list[str]:
    """Evenly spaced marks of an axis, with just the digits that tell them apart. Points are left without a unit."""
    if kind == "share":
        return [mark if change else f"{mark}%" for mark in ticks([100 * value for value in values])]
    if len(values) < 2:
        return [number(value) for value in values]
    step = abs(values[1] - values[0])
    place = _magnitude(step)
    write = _down_to(_magnitude(max(map(abs, values))), place if _is_multiple(step, place) else place - 1)
    return ["0" if abs(value) < step / 1e6 else write(value) for value in values]


def edges(values: Sequence[float]) -> list[str]:
    """Rising bounds of ranges, with the digits that tell the nearest two apart."""
    gap = min((high - low for low, high in pairwise(values) if high > low), default=0)
    if not gap:
        return [number(value) for value in values]
    return list(map(_down_to(_magnitude(max(map(abs, values))), _magnitude(gap / 2)), values))


def _down_to(top: int, last: int) -> Digits:
    """For numbers whose first digit stands at 10**top, shown down to 10**last."""
    exponent = top if top >= 15 or top < -4 else top // 3 * 3 if top >= 6 and last >= 2 else 0
    return Digits(max(exponent - last, 0), exponent)


def _magnitude(size: float) -> int:
    return floor(log10(size) + 1e-9)


def _is_multiple(value: float, place: int) -> bool:
    units: float = value / 10.0**place
    return abs(units - round(units)) < 1e-6
