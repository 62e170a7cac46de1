"""Scores every condition, and every pair of them, from histograms of the rows' harm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain, combinations_with_replacement

import numpy as np

from evalreport.analysis.discovery.columns import FEWEST_ROWS, Levels
from evalreport.conditions import Condition
from evalreport.rows import Array

PRICE = 1  # what a further condition must add to the score
MOST_PAIRS = 1000  # of columns. Beyond, one of the two is among the columns that score best alone
_KEPT = 3  # of each histogram
_LOOKED_AT = 200
Pick = tuple[int, int]  # a column, and one of its conditions
Scored = tuple[float, tuple[Pick, ...]]
Candidate = list[Condition]


def best_candidates(columns: Sequence[Levels], harm: Array, count: int) -> list[Candidate]:
    """The best first, without those that an earlier one mostly explains."""
    if not harm.any():
        return []
    scaled = harm / np.abs(harm).max()
    scorer = _Scorer(columns, scaled, np.square(scaled), float(np.square(scaled).mean()))
    singles = sorted(scorer.singles(), key=_best_first)
    anchors = {*list(dict.fromkeys(picks[0][0] for _, picks in singles))[: -(-MOST_PAIRS // len(columns))]}
    pairs = (scorer.pairs(*two) for two in combinations_with_replacement(range(len(columns)), 2) if anchors & {*two})
    found: list[Candidate] = []
    covered = np.zeros(len(harm), bool)
    for score, picks in nsmallest(_LOOKED_AT, chain(singles, *pairs), _best_first):
        if score <= 0 or len(found) == count:
            break
        if is_explained(inside := scorer.inside(picks), covered, harm):
            continue
        third = min(scorer.singles(np.flatnonzero(inside), picks), key=_best_first, default=None)
        if third and third[0] > score:
            picks = third[1]
        covered |= scorer.inside(picks)
        # Categories first, as one would say it: plan is basic and age is over 61.
        conditions = [columns[column].conditions[at] for column, at in sorted(picks)]
        found.append(sorted(conditions, key=lambda condition: condition["op"] != "="))
    return found


def is_explained(inside: Array, covered: Array, harm: Array) -> bool:
    """Whether most of a slice's harm, or most of its rows, lie in rows that are already covered."""
    both = inside & covered
    return bool(both.any() and (2 * both.sum() > inside.sum() or 2 * harm[both].sum() > harm[inside].sum()))


def _best_first(scored: Scored) -> Scored:
    return -scored[0], scored[1]


@dataclass(frozen=True)
class _Scorer:
    columns: Sequence[Levels]
    harm: Array
    squares: Array
    mean_square: float

    def inside(self, picks: Sequence[Pick]) -> Array:
        each = [self.columns[column].members[at].take(self.columns[column].codes) for column, at in picks]
        return np.asarray(np.logical_and.reduce(each))

    def singles(self, rows: Array | slice = slice(None), given: tuple[Pick, ...] = ()) -> Iterator[Scored]:
        """One more condition, among the `rows` that meet the `given` ones."""
        harm, squares = self.harm[rows], self.squares[rows]
        for place, column in enumerate(self.columns):
            sums = _histograms(column.codes[rows], harm, squares, column.members.shape[1]) @ column.members.T
            yield from ((score, (*given, (place, at))) for score, at in self._best(sums, len(given)))

    def pairs(self, first: int, second: int) -> Iterator[Scored]:
        """Two on one column make a range."""
        one, other = self.columns[first], self.columns[second]
        shape = one.members.shape[1], other.members.shape[1]
        cells = one.codes * np.uint16(shape[1]) + other.codes
        sums = _histograms(cells, self.harm, self.squares, shape[0] * shape[1]).reshape(3, *shape)
        sums = one.members @ sums @ other.members.T
        for score, at in self._best((np.triu(sums, 1) if first == second else sums).reshape(3, -1), 1):
            row, column = divmod(at, len(other.conditions))
            yield score, ((first, row), (second, column))

    def _best(self, sums: Array, further: int) -> Iterator[tuple[float, int]]:
        """Like a t statistic. Half of the variance is that of all rows, so that a few alike rows do not stand out."""
        rows, harm, squares = sums
        scores = harm / np.sqrt((squares + np.maximum(rows, 1) * self.mean_square) / 2) - PRICE * further
        # Rounded, so that the order in which rows were added up breaks no tie.
        scores = np.where(rows >= FEWEST_ROWS, scores.round(6), -np.inf)
        best = np.argsort(-scores, kind="stable")[:_KEPT]
        return ((float(scores[at]), at) for at in best.tolist() if np.isfinite(scores[at]))


def _histograms(cells: Array, harm: Array, squares: Array, size: int) -> Array:
    index = cells.astype(np.intp)
    return np.array([np.bincount(index, weights, size) for weights in (None, harm, squares)])
