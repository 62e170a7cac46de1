"""What one pass over some rows leaves of one training's predictions. The tallies of different rows add up."""

from dataclasses import dataclass, field
from typing import Any

from evalreport.metrics.metric import Array


@dataclass(frozen=True)
class Tally:
    sums: dict[str, Array] = field(default_factory=dict)  # for each block: (blocks, ...)
    fixed: dict[str, Any] = field(default_factory=dict)  # read off the histograms, so the same in every part
    influences: dict[str, Array] = field(default_factory=dict)  # each block's influence on a fixed value: (blocks, ...)
    extras: dict[str, Any] = field(default_factory=dict)  # sums without blocks, for charts and exact tests

    def __add__(self, other: "Tally") -> "Tally":
        """With the tally of other rows, or with other facts about the same rows."""
        return Tally(
            added(self.sums, other.sums),
            other.fixed | self.fixed,
            added(self.influences, other.influences),
            added(self.extras, other.extras),
        )

    def total(self, name: str) -> Array:
        total: Array = self.sums[name].sum(axis=0)
        return total


def added(first: dict[Any, Any], second: dict[Any, Any]) -> dict[Any, Any]:
    return first | second | {name: first[name] + second[name] for name in first.keys() & second.keys()}
