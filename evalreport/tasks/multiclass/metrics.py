"""Metrics of one class among several: agreement over all of them, and each against the rest."""

import numpy as np

from evalreport.metrics import decisions, scores
from evalreport.metrics.classes import average, family, macro_evidence
from evalreport.metrics.decisions import F1, PRECISION, RECALL, TP, flagged, positives
from evalreport.metrics.metric import Array, Metric, Options, Totals, constant, mean_of, ratio


def _right(t: Totals) -> Array:
    right: Array = t["cells"][..., TP].sum(axis=-1)
    return right


def _margins(t: Totals) -> tuple[Array, Array]:
    """The weight of each class in the truth and in the predictions. Invalid answers form one more class."""
    invalid = t["invalid"][..., None]
    return np.concatenate([positives(t), 0 * invalid], axis=-1), np.concatenate([flagged(t), invalid], axis=-1)


def _unlike_pairs(first: Array, second: Array) -> Array:
    """Written without squaring the total, so that a single class gives exactly 0 with any weights."""
    pairs: Array = (first * (second.sum(axis=-1, keepdims=True) - second)).sum(axis=-1)
    return pairs


def _agreement_beyond_chance(t: Totals) -> Array:
    truth, predicted = _margins(t)
    beyond: Array = _right(t) * truth.sum(axis=-1) - (truth * predicted).sum(axis=-1)
    return beyond


def mcc(t: Totals) -> Array:
    truth, predicted = _margins(t)
    spread = np.sqrt(_unlike_pairs(truth, truth)) * np.sqrt(_unlike_pairs(predicted, predicted))
    return ratio(_agreement_beyond_chance(t), spread)


def kappa(t: Totals) -> Array:
    return ratio(_agreement_beyond_chance(t), _unlike_pairs(*_margins(t)))


def kappa_quadratic(t: Totals) -> Array:
    """A tally that leaves out some classes has the "places" of the others."""
    truth, predicted = _margins(t)
    places = np.broadcast_to(t.get("places", np.arange(truth.shape[-1])), truth.shape)
    # Measured from the commonest class, so that a single class gives exactly 0.
    place = places - np.take_along_axis(places, truth.argmax(axis=-1, keepdims=True), axis=-1)
    crossed = ratio((truth * place).sum(axis=-1) * (predicted * place).sum(axis=-1), t["weight"])
    return 1 - ratio(t["class_distance"], ((truth + predicted) * place**2).sum(axis=-1) - 2 * crossed)


def roc_auc_ovo(t: Totals) -> Array:
    """For each class, "outranked" sums over its rows and their "rivals" the share of a rival class that scores higher.

    The tally "outranking" is 0 but for a left-out block, whose rows were rivals to others too.
    """
    shares = ratio(t["outranked"], t["rivals"])
    mean: Array = ratio(np.nansum(shares, axis=-1), np.isfinite(shares).sum(axis=-1)) + t["outranking"]
    return mean


# fmt: off
def metrics(options: Options) -> list[Metric]:
    return [
        Metric("accuracy", "Accuracy", decisions.ACCURACY,
               lambda t: ratio(_right(t), positives(t).sum(axis=-1)), "rate", test="mcnemar"),
        Metric("balanced_accuracy", "Balanced accuracy", "Recall, averaged so that every class counts the same.",
               average(RECALL, lambda support: support > 0), "average", evidence=macro_evidence),
        Metric("mcc", "Matthews correlation", decisions.MCC, mcc, "average", kind="index",
               undefined=decisions.CONSTANT),
        Metric("kappa", "Cohen’s kappa", decisions.KAPPA, kappa, "average", kind="index",
               undefined=decisions.ONE_SHARED_CLASS),
        Metric("kappa_quadratic", "Quadratic kappa", "Kappa for ordered classes: far misses count more than near ones.",
               kappa_quadratic, "average", kind="index", undefined=decisions.ONE_SHARED_CLASS),
        Metric("top_k_accuracy", f"Top-{options.top_k} accuracy",
               f"The share of rows whose true class is among the {options.top_k} with the highest scores.",
               mean_of("top_k"), "rate", "scores"),
        scores.LOG_LOSS,
        scores.BRIER,
        scores.ECE,
        Metric("roc_auc_ovo", "ROC AUC (pairs of classes)", "How well scores tell two classes apart, over all pairs.",
               roc_auc_ovo, "average", "scores", undefined=decisions.ONE_CLASS, evidence=macro_evidence,
               basis="ranks", chance=constant(0.5, lambda t: (t["support"] > 0).sum(axis=-1) - 1)),
        Metric("invalid", "Invalid answers", "The share of answers that are none of the classes. They count as wrong.",
               mean_of("invalid"), "rate", direction="lower"),
        *(member for metric in (PRECISION, RECALL, F1) for member in family(metric, micro=True)),
        *(member for metric in (scores.ROC_AUC, scores.AVERAGE_PRECISION) for member in family(metric, micro=False)),
    ]
# fmt: on
