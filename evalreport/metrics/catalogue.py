"""Which metrics each task has."""

from evalreport.metrics import scores
from evalreport.metrics.classes import multiclass_metrics, multilabel_metrics
from evalreport.metrics.decisions import decision_metrics
from evalreport.metrics.measures import measure_metric
from evalreport.metrics.metric import Metric, Options
from evalreport.metrics.regression import regression_metrics

__all__ = ["TASK_METRICS", "Metric", "Options", "catalogue"]


def binary_metrics(options: Options) -> list[Metric]:
    ranking = [scores.ROC_AUC, scores.AVERAGE_PRECISION, scores.KS]
    return [*decision_metrics(options), *ranking, scores.LOG_LOSS, scores.BRIER, scores.ECE]


TASK_METRICS = {
    "binary": binary_metrics,
    "multiclass": multiclass_metrics,
    "multilabel": multilabel_metrics,
    "regression": regression_metrics,
}


def catalogue(task: str, options: Options) -> dict[str, Metric]:
    """The task's metrics by name, in display order, then the measures."""
    measures = [measure_metric(column, summary) for column, summary in options.measures]
    return {metric.name: metric for metric in [*TASK_METRICS[task](options), *measures]}
