import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import precision_recall_curve, roc_curve

from evalreport.metrics.rank_histogram import place
from evalreport.metrics.sorting import Ranking, sort_sides
from evalreport.tasks.binary.operating_points import operating_cuts
from tests.made_up import binary_frames, evaluate


@pytest.mark.parametrize(("digits", "weighted"), [(None, False), (3, False), (None, True)])
def test_they_hold_the_best_thresholds_and_those_that_just_reach_a_rate(digits, weighted):
    frame = binary_frames(4000, digits=digits)["new"]
    weights = frame.w if weighted else np.ones(len(frame))
    columns = {"weight": "w"} if weighted else {}
    result = evaluate("binary", {"new": frame}, costs={"fp": 1, "fn": 7}, columns=columns, intervals=False)
    (points,) = result.charts["operating_points"]
    found = {metric: np.array(values, float) for metric, values in points["values"].items()}

    precision, recall, _ = precision_recall_curve(frame.label, frame.score, sample_weight=weights)
    fpr, tpr, _ = roc_curve(frame.label, frame.score, sample_weight=weights)
    share = np.average(frame.label, weights=weights)
    assert found["f1"].max() == pytest.approx((2 * precision * recall / (precision + recall)).max())
    assert found["cost"].min() == pytest.approx((fpr * (1 - share) + 7 * (1 - tpr) * share).min())
    assert found["recall"][found["recall"] >= 0.986].min() == pytest.approx(recall[recall >= 0.986].min())
    assert found["recall"][found["precision"] >= 0.9].max() == pytest.approx(recall[precision >= 0.9].max())
    flagged = [weights[frame.score >= threshold].sum() for threshold in points["thresholds"]]
    assert found["tp"] + found["fp"] == pytest.approx(flagged)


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
