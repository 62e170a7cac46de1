"""The thresholds that someone might deploy, which round numbers would skip."""

from collections import deque

import numpy as np

from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.rows import Array

# Each whole percent, and each tenth of one near the top.
TARGETS = np.union1d(np.arange(1, 101) / 100, np.arange(950, 1000) / 1000)
MOST_CORNERS = 400
_SAMPLED = 64


def operating_cuts(histogram: RankHistogram) -> Array:
    """The cuts that just reach each target of recall and of precision, and the corners of the ROC's convex hull."""
    hits, alarms, targets = histogram.found, histogram.sides[0] - histogram.below, TARGETS - 1e-12
    by_recall = len(hits) - 1 - np.searchsorted(hits[::-1], targets * hits[0])
    cuts = np.unique([*by_recall, *_by_precision(hits, alarms, targets), *_hull(alarms, hits)])
    return cuts[cuts < len(hits)]


def _by_precision(hits: Array, alarms: Array, targets: Array) -> Array:
    flagged = hits + alarms
    precision = np.divide(hits, flagged, out=flagged, where=flagged > 0)
    return np.searchsorted(np.maximum.accumulate(precision, out=precision), targets)


def _hull(x: Array, y: Array) -> list[int]:
    """The upper convex hull of points that fall in x and y to the origin, by quickhull, the coarsest corners first.

    The best F1, and the lowest cost at any fixed prices, lie on one of its corners.
    """
    corners, edges = [0], deque([(0, len(x))])
    while edges and len(corners) < MOST_CORNERS:
        first, last = edges.popleft()
        if last - first > 1:
            end_x, end_y = (x[last], y[last]) if last < len(x) else (0.0, 0.0)
            rise, run = float(y[first] - end_y), float(x[first] - end_x)
            top, height = _highest(x[first:last], y[first:last], rise, run)
            if height > max(y[first] * run - x[first] * rise, end_y * run - end_x * rise):
                corners.append(first + top)
                edges += [(first, first + top), (first + top, last)]
    return corners


def _highest(x: Array, y: Array, rise: float, run: float) -> tuple[int, float]:
    """The point farthest above a line of that slope. Between two sampled points, none is above their box's corner."""
    start, stop = 0, len(x)
    if len(x) > _SAMPLED**2:
        ups, downs = y[::_SAMPLED] * run, x[::_SAMPLED] * rise
        hopeful = np.flatnonzero(ups - np.append(downs[1:], x[-1] * rise) >= (ups - downs).max())
        start, stop = int(hopeful[0]) * _SAMPLED, (int(hopeful[-1]) + 1) * _SAMPLED
    heights = y[start:stop] * run - x[start:stop] * rise
    return start + int(heights.argmax()), float(heights.max())
