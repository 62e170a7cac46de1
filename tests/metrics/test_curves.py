import numpy as np
import pytest
from sklearn import metrics as sk

from evalreport.metrics.curves import Curve
from evalreport.metrics.rank_histogram import place
from evalreport.metrics.sorting import Ranking, sort_sides


def ks(y, p, sample_weight):
    fpr, tpr, _ = sk.roc_curve(y, p, sample_weight=sample_weight)
    return np.abs(tpr - fpr).max()


REFERENCES = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score, "ks": ks}


@pytest.mark.parametrize(
    ("direction", "digits", "stretch"), [(1, 0, 99), (-1, 0, 99), (1, 0, 2), (-1, 0, 1), (1, 9, 3)]
)
@pytest.mark.parametrize("name", REFERENCES)
def test_a_rows_influence_is_the_derivative_by_its_weight(monkeypatch, name, direction, digits, stretch):
    monkeypatch.setattr("evalreport.metrics.curves.STRETCH", stretch)
    rng = np.random.default_rng(0)
    y, w = rng.random(24) < 0.4, rng.gamma(2, size=24)
    p = (direction * y + rng.normal(size=24)).round(digits)
    ranked, influences = place(*sort_sides(Ranking(p, y, w), keep_rows=True)), np.zeros(24)
    for side, of_rows in Curve(ranked.histogram).influences(ranked):
        influences[side.rows] += of_rows[name]
    value = REFERENCES[name](y, p, sample_weight=w)
    slopes = [(REFERENCES[name](y, p, sample_weight=w + 1e-6 * nudge) - value) / 1e-6 for nudge in np.eye(24)]
    assert influences * np.sqrt(1 - 1 / np.where(y, y.sum(), 24 - y.sum())) == pytest.approx(slopes, abs=1e-6)


def test_the_histograms_of_parts_add_up():
    rng = np.random.default_rng(0)
    y, p = rng.random(9000) < 0.4, rng.random(9000).round(4)
    whole = place(*sort_sides(Ranking(p, y, None), keep_rows=False)).histogram
    parts = (sort_sides(Ranking(p[part], y[part], None), keep_rows=False) for part in (slice(70), slice(70, None)))
    first, second = (place(*sides, whole.cuts).histogram for sides in parts)
    assert Curve(first + second).values == Curve(whole).values
