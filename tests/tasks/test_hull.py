import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_curve

from evalreport.metrics.rank_histogram import place
from evalreport.metrics.sorting import Ranking, sort_sides
from evalreport.tasks.binary.operating_points import operating_cuts


@pytest.mark.parametrize(("rows", "digits"), [(300, 9), (60_000, 9), (60_000, 4)])
def test_every_corner_of_the_roc_hull_is_an_operating_point(rows, digits):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.4
    scores = (y + rng.normal(size=rows)).round(digits)
    fpr, tpr, thresholds = roc_curve(y, scores)
    alarms, hits = (fpr * (~y).sum()).round(), (tpr * y.sum()).round()
    corners = ConvexHull(np.column_stack([[*alarms, alarms[-1]], [*hits, 0]])).vertices
    expected = thresholds[corners[(corners > 0) & (corners < len(fpr) - 1)]]
    histogram = place(*sort_sides(Ranking(scores, y, None), keep_rows=False)).histogram
    assert len(expected) > 5
    assert set(expected) <= set(histogram.cuts.scores[operating_cuts(histogram)])
