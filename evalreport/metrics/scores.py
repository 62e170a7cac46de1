"""Metrics of scores: how well they rank the rows, and whether they can be read as probabilities."""

import numpy as np

from evalreport.metrics.decisions import ONE_CLASS
from evalreport.metrics.metric import SURE_MEAN, Array, Metric, Totals, constant, mean_of, ratio, tallied

EPSILON = float(np.finfo(np.float64).eps)


def surprise(probability_of_truth: Array) -> Array:
    """Each row's log loss, clipped alike whatever the file's type."""
    losses: Array = -np.log(np.clip(probability_of_truth, EPSILON, 1 - EPSILON))
    return losses


def calibration_bin(probabilities: Array, bins: int) -> Array:
    """Equal-width bins, closed on the right. The edges take the scores' type, so a float32 0.2 lies on its edge."""
    edges = (np.arange(bins + 1) / bins).astype(probabilities.dtype)
    edges[0], edges[-1] = -np.inf, np.inf
    # Multiplying is many times faster than searching. Nudged upward, it is right or one too high.
    guess: Array = np.minimum((probabilities * (bins + 1e-4)).astype(np.intp), bins - 1)
    guess -= probabilities <= edges.take(guess)
    return guess


def ece(t: Totals) -> Array:
    """The tally "reliability" holds, for each bin and for wrong and right, the weight and the summed probability."""
    bins = t["reliability"]
    gaps = bins[..., 1, 0] - bins[..., 0, 1] - bins[..., 1, 1]
    return ratio(np.abs(gaps).sum(axis=-1), t["weight"])


def _rows_of_class(t: Totals) -> Array:
    """The weight of the rows that could have it. In multilabel, "known" leaves out those where nobody knows."""
    weight = t["known"] if "known" in t else t["weight"]
    return weight if weight.ndim == t["support"].ndim else weight[..., None]


def rarer_side(t: Totals) -> Array:
    """The tally "support" holds the positives, of each class if there are several."""
    rarer: Array = np.minimum(t["support"], _rows_of_class(t) - t["support"])
    return rarer


# fmt: off
ROC_AUC = Metric(
    "roc_auc", "ROC AUC", "How often a positive row scores higher than a negative one. Guessing scores 0.5.",
    tallied("roc_auc"), "auc", "scores", undefined=ONE_CLASS, evidence=rarer_side,
    basis="ranks", chance=constant(0.5, rarer_side), test="delong",
)
GINI = Metric(
    "gini", "Gini", "Twice the ROC AUC, minus 1: a perfect ranking scores 1, and guessing 0.",
    lambda t: 2 * t["roc_auc"] - 1, "auc", "scores", kind="index", undefined=ONE_CLASS, evidence=rarer_side,
    basis="ranks", chance=constant(0, rarer_side), rescales=(ROC_AUC, 2, -1),
)
AVERAGE_PRECISION = Metric(
    "average_precision", "Average precision",
    "Precision averaged over all thresholds. Guessing scores the share of positives, so it suits rare ones.",
    tallied("average_precision"), "bounded", "scores", undefined=ONE_CLASS, evidence=lambda t: t["support"],
    basis="ranks", chance=lambda t: constant(1, rarer_side)(t) * t["support"] / _rows_of_class(t),
)
KS = Metric(
    "ks", "KS statistic", "The widest gap between recall and the false positive rate at any threshold.",
    tallied("ks"), "gap", "scores", undefined=ONE_CLASS, evidence=rarer_side, sure_from=np.inf,
    basis="ranks", chance=constant(0, rarer_side),
)
LOG_LOSS = Metric(
    "log_loss", "Log loss", "How surprised the model is by the truth. Confident mistakes cost the most.",
    mean_of("log_loss"), "log", "probabilities", "lower", "amount", sure_from=SURE_MEAN, loss="log_loss",
)
BRIER = Metric(
    "brier", "Brier score", "The mean squared gap between the predicted probabilities and what happened.",
    mean_of("brier"), "log", "probabilities", "lower", "amount", sure_from=SURE_MEAN,
)
ECE = Metric(
    "ece", "Calibration error", "How far the stated probabilities are, on average, from how often they come true.",
    ece, "gap", "confidence", "lower", sure_from=np.inf, chance=constant(0),
)
# fmt: on
