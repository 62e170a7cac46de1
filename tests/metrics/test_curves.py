import numpy as np
import pytest
from sklearn import metrics as sk

from evalreport.metrics.curves import Curve
from evalreport.metrics.ladder import place
from evalreport.metrics.sorting import Ranking, sort_sides


def ks(y, p, sample_weight):
    fpr, tpr, _ = sk.roc_curve(y, p, sample_weight=sample_weight)
    return np.abs(tpr - fpr).max()


REFERENCES = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score, "ks": ks}


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("name", REFERENCES)
def test_a_rows_pull_is_the_derivative_by_its_weight(name, direction):
    rng = np.random.default_rng(0)
    y, w = rng.random(24) < 0.4, rng.gamma(2, size=24)
    p = (direction * y + rng.normal(size=24)).round()
    ranked = place(*sort_sides(Ranking(p, y, w), keep_rows=True))
    pulls = Curve(ranked.ladder).pulls(ranked, name)
    value = REFERENCES[name](y, p, sample_weight=w)
    for side, pull in zip((ranked.negatives, ranked.positives), pulls, strict=True):
        slopes = [
            (REFERENCES[name](y, p, sample_weight=w + 1e-6 * np.eye(24)[row]) - value) / 1e-6 for row in side.rows
        ]
        assert pull * np.sqrt(1 - 1 / len(side)) == pytest.approx(slopes, abs=1e-6)


def test_the_ladders_of_parts_add_up():
    rng = np.random.default_rng(0)
    y, p = rng.random(9000) < 0.4, rng.random(9000).round(4)
    whole = place(*sort_sides(Ranking(p, y, None), keep_rows=False)).ladder
    parts = (sort_sides(Ranking(p[part], y[part], None), keep_rows=False) for part in (slice(70), slice(70, None)))
    first, second = (place(*sides, whole.rungs).ladder for sides in parts)
    assert Curve(first + second).values == Curve(whole).values
