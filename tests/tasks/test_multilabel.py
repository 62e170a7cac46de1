import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from tests.made_up import assert_values, evaluate, overall_metrics

CLASSES, COLUMNS = ["a", "b", "c"], {"label": "y_{class}", "score": "p_{class}"}


def made_up(rows=400):
    rng = np.random.default_rng(0)
    y = (rng.random((rows, 3)) < [0.5, 0.2, 0.1]).astype(int)
    p, w = expit(2 * y - 1 + rng.normal(size=y.shape)).round(2), rng.gamma(2, size=rows)
    columns = {
        f"{kind}_{name}": values[:, k] for kind, values in (("y", y), ("p", p)) for k, name in enumerate(CLASSES)
    }
    return y, p, pd.DataFrame(columns | {"w": w})


@pytest.mark.parametrize("weight", [None, "w"])
def test_every_metric_matches_scikit_learn(weight):
    y, p, frame = made_up()
    thresholds = {"c": 0.7, "a": 0.4, "b": 0.5}
    config = {"classes": CLASSES, "columns": COLUMNS | {"weight": weight}, "threshold": thresholds}
    result = evaluate("multilabel", {"m": frame}, **config)
    d, k = (p >= [0.4, 0.5, 0.7]).astype(int), {"sample_weight": frame.w.to_numpy() if weight else None}
    specificity = sk.recall_score(1 - y, 1 - d, average=None, **k)
    by_class = {
        "precision": lambda mean: sk.precision_score(y, d, average=mean, **k),
        "recall": lambda mean: sk.recall_score(y, d, average=mean, **k),
        "specificity": lambda mean: sk.recall_score(1 - y, 1 - d, average=mean, **k),
        "f1": lambda mean: sk.f1_score(y, d, average=mean, **k),
        "jaccard": lambda mean: sk.jaccard_score(y, d, average=mean, **k),
        "roc_auc": lambda mean: sk.roc_auc_score(y, p, average=mean, **k),
        "average_precision": lambda mean: sk.average_precision_score(y, p, average=mean, **k),
    }
    expected = {"subset_accuracy": sk.accuracy_score(y, d, **k), "hamming_loss": sk.hamming_loss(y, d, **k)}
    for name, score in by_class.items():
        expected |= {f"{name}_{mean}": score(mean) for mean in ("macro", "micro", "weighted")}
        for cls, value in zip(CLASSES, score(None), strict=True):
            assert_values(result, "m", {name: value}, cls=cls)
    # A class counts by its positives here too, as in every weighted mean.
    expected["specificity_weighted"] = np.average(specificity, weights=np.average(y, 0, k["sample_weight"]))
    assert expected.keys() == overall_metrics(result)
    assert_values(result, "m", expected)
    assert result.thresholds == {"m": thresholds}


def test_a_rule_is_solved_for_each_class():
    y, p, frame = made_up()
    config = {"classes": CLASSES, "columns": COLUMNS, "threshold": {"maximize": "f1", "fit_on": "all"}}
    result = evaluate("multilabel", {"m": frame}, **config)
    for k, name in enumerate(CLASSES):
        precision, recall, _ = sk.precision_recall_curve(y[:, k], p[:, k])
        best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))
        assert_values(result, "m", {"f1": best}, cls=name)
        assert sk.f1_score(y[:, k], p[:, k] >= result.thresholds["m"][name]) == pytest.approx(best)
