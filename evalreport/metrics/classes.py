"""Metrics of many classes: each class against the rest, averages of those, and agreement over all of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalreport.metrics import decisions, scores
from evalreport.metrics.decisions import F1, JACCARD, PRECISION, RECALL, SPECIFICITY, TP, flagged, positives
from evalreport.metrics.metric import Array, Formula, Metric, Options, Totals, mean_of, ratio, tallied

NO_CLASS = "it is undefined for every class that the truth holds"


def average(metric: Metric, weighting: Callable[[Array], Array]) -> Formula:
    """Runs over the classes that the truth holds, so that all models are averaged alike."""

    def formula(t: Totals) -> Array:
        values = metric.formula(t)
        if metric is PRECISION:
            # Were it left out, a model would gain by never predicting a hard class.
            values = np.nan_to_num(values)
        defined = ~np.isnan(values)
        weights = weighting(t["support"]) * defined
        return ratio((np.where(defined, values, 0) * weights).sum(axis=-1), weights.sum(axis=-1))

    return formula


def macro_evidence(t: Totals) -> Array:
    """The rows that a plain rate would need in order to be as precise as a mean over these classes."""
    support = t["support"]
    return ratio((support > 0).sum(axis=-1) ** 2, np.nansum(ratio(1.0, support), axis=-1))


def pooled(formula: Formula) -> Formula:
    return lambda t: formula({"cells": t["cells"].sum(axis=-2)})


def family(metric: Metric, micro: bool) -> list[Metric]:
    """A metric for each class, and its averages."""

    def variant(suffix: str, meaning: str, formula: Formula, evidence: Formula) -> Metric:
        name, label = f"{metric.name}_{suffix}", f"{metric.label} ({suffix})"
        return replace(metric, name=name, label=label, meaning=meaning, formula=formula, evidence=evidence)

    macro = variant(
        "macro",
        f"{metric.label}, averaged so that every class counts the same.",
        average(metric, lambda support: support > 0),
        macro_evidence,
    )
    weighted = variant(
        "weighted",
        f"{metric.label}, averaged so that a class counts by its rows.",
        average(metric, lambda support: support),
        lambda t: t["support"].sum(axis=-1),
    )
    # Average precision on two or three positives is biased upward by more than the jackknife sees.
    sure_from = 50 if metric is scores.AVERAGE_PRECISION else 0
    members = [replace(metric, per_class=True)]
    members += [
        replace(mean, interval="average", undefined=NO_CLASS, sure_from=sure_from) for mean in (macro, weighted)
    ]
    if micro:
        formula = pooled(metric.formula) if metric.needs == "decisions" else tallied(f"{metric.name}_micro")
        evidence = pooled(metric.evidence) if metric.interval == "rate" else weighted.evidence
        member = variant("micro", f"{metric.label} of all classes pooled.", formula, evidence)
        # One row gives several decisions, so the count of them says little: the blocks must tell.
        members.append(replace(member, interval="bounded"))
    return members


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
    truth, predicted = _margins(t)
    # Measured from the commonest class, so that a single class gives exactly 0.
    place = np.arange(truth.shape[-1]) - truth.argmax(axis=-1, keepdims=True)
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
def multiclass_metrics(options: Options) -> list[Metric]:
    return [
        Metric("accuracy", "Accuracy", decisions.ACCURACY,
               lambda t: ratio(_right(t), positives(t).sum(axis=-1)), "rate"),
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
               roc_auc_ovo, "average", "scores", undefined=decisions.ONE_CLASS, evidence=macro_evidence),
        Metric("invalid", "Invalid answers", "The share of answers that are none of the classes. They count as wrong.",
               mean_of("invalid"), "rate", direction="lower"),
        *(member for metric in (PRECISION, RECALL, F1) for member in family(metric, micro=True)),
        *(member for metric in (scores.ROC_AUC, scores.AVERAGE_PRECISION) for member in family(metric, micro=False)),
    ]


def multilabel_metrics(options: Options) -> list[Metric]:
    by_class = (PRECISION, RECALL, SPECIFICITY, F1, JACCARD, scores.ROC_AUC, scores.AVERAGE_PRECISION)
    every_cell = pooled(decisions.cells(0, 1, 2, 3))
    wrong_cells = pooled(decisions.cells(decisions.FP, decisions.FN))
    return [
        Metric("subset_accuracy", "Exact match", "The share of rows with every one of their labels right.",
               mean_of("right"), "rate"),
        Metric("hamming_loss", "Hamming loss", "The share of wrong decisions, over all rows and classes.",
               lambda t: ratio(wrong_cells(t), every_cell(t)), "bounded", direction="lower", evidence=every_cell),
        *(member for metric in by_class for member in family(metric, micro=True)),
        *([decisions.COST] if options.costs else []),
    ]
# fmt: on
