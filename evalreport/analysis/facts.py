"""What a Result says about its models, metrics and classes, and the blind guess, beside its two tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np

from evalreport.analysis.estimates import Tables
from evalreport.analysis.thresholds import Policy
from evalreport.config import Config
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.engine.scopes import with_weight
from evalreport.findings import finding
from evalreport.metrics.metric import Metric
from evalreport.metrics.tally import Tally
from evalreport.picking import worst_and_most_changed
from evalreport.predictions import Model, Predictions
from evalreport.result import ChartData, ClassInfo, Finding, InvalidAnswer, MetricInfo, ModelInfo, Trivial
from evalreport.rows import Rows
from evalreport.stats.paired import best_first
from evalreport.tasks.batch import Batch, Job
from evalreport.tasks.task import BlindGuess, Overview, number

CLASSES_WITH_CURVES = 12
CHALLENGERS_WITH_CHARTS = 50
_CHANGE_VALUES = ("beta", "top_k", "calibration_bins")


def notable_classes(plan: Plan, tables: Tables) -> list[int]:
    classes = plan.predictions.classes
    return sorted(map(classes.index, worst_and_most_changed(classes, tables.estimates, CLASSES_WITH_CURVES)))


def charted_models(plan: Plan, tables: Tables) -> list[str]:
    """The baseline and the best others, in their order."""
    rows = (row for row in tables.estimates if row["metric"] == plan.primary and row["slice"] is None)
    values = {row["model"]: row["value"] for row in rows}
    baseline, direction = plan.names[plan.baseline], plan.metrics[plan.primary].direction
    others = [name for name in plan.names if name != baseline]
    best = best_first(direction, [values[name] for name in others])[:CHALLENGERS_WITH_CHARTS]
    kept = {baseline, *(others[at] for at in best)}
    return [name for name in plan.names if name in kept]


def left_out(plan: Plan) -> Iterator[Finding]:
    if plan.class_values_left_out:
        yield finding("class_values_left_out", total=plan.class_values_left_out)
    if len(plan.names) > 1 + CHALLENGERS_WITH_CHARTS:
        yield finding("charts_of_best", best=CHALLENGERS_WITH_CHARTS)


def settings(config: Config, predictions: Predictions) -> dict[str, Any]:
    values = {"positive": predictions.positive} | {key: getattr(config, key) for key in _CHANGE_VALUES}
    shared = {key: value for key, value in values.items() if key in config.spec.keys}
    return {"costs": config.costs and dict(config.costs)} | shared | config.task_settings


def model_info(model: Model, policy: Policy) -> ModelInfo:
    info = ModelInfo(
        name=model.name,
        about=dict(model.about),
        scores=model.scale if "scores" in model.gives else None,
        decided_by=policy.decided_by,
        rule=policy.rule,
        repeats=list(model.repeats),
        dropped=model.dropped,
        dropped_in=list(model.dropped_in),
    )
    return info | {"fitted_on": policy.fitted_on} if policy.fitted_on else info


def metric_infos(plan: Plan) -> dict[str, MetricInfo]:
    infos = {name: metric_info(metric) for name, metric in plan.metrics.items()}
    for function in plan.job.functions:
        infos[function.metric]["function"] = function.origin
    for metric in (metric for metric in plan.metrics.values() if metric.groups):
        infos[metric.name]["groups"] = list(metric.groups)
    return infos


def metric_info(metric: Metric) -> MetricInfo:
    return MetricInfo(
        label=metric.label,
        meaning=metric.meaning,
        direction=metric.direction,
        kind=metric.kind,
        per_class=metric.per_class,
        measure=metric.needs == "nothing",
    )


def class_infos(plan: Plan, overview: Overview) -> list[ClassInfo]:
    weights = plan.task.class_weights(overview.truth)
    return [ClassInfo(name=name, rows=rows) for name, rows in zip(overview.classes, weights, strict=True)]


def thresholds(plan: Plan, policies: Sequence[Policy]) -> dict[str, float | dict[str, float | None] | None]:
    found: dict[str, float | dict[str, float | None] | None] = {}
    for model, policy in zip(plan.predictions.models, policies, strict=True):
        by_class = plan.spec.decides_each_class and not isinstance(model.threshold, float | int | None)
        if policy.thresholds:
            of_classes = dict(zip(plan.predictions.classes, policy.thresholds, strict=False))
            found[model.name] = of_classes if by_class else policy.thresholds[0]
    return found


def invalid_answers(predictions: Predictions, with_text: bool) -> ChartData:
    answers = [
        InvalidAnswer(model=model.name, text=text if with_text else None, count=count)
        for model in predictions.models
        for text, count in model.invalid
    ]
    return {"invalid": answers} if answers else {}


def blind_guess(plan: Plan, rows: RowSet, overview: Overview) -> Trivial:
    """What a model that ignores its input would score."""
    if not (guess := plan.task.blind_guess(overview)):
        return Trivial(description="", values={})
    metrics = [metric for metric in plan.metrics.values() if not metric.per_class and metric.needs != "nothing"]
    terms = {name: term for metric in metrics for name, term in metric.terms.items()}
    tally = rows.reduce(partial(_tally_of_guess, replace(plan.job, terms=(terms,)), guess), add)
    totals = {name: tally.total(name) for name in tally.sums}
    with np.errstate(all="ignore"):
        values = {m.name: number((m.chance or m.formula)(totals)) for m in metrics if m.chance or m.basis == "sums"}
    found = Trivial(description=guess.description, values=values)
    return found | {"costs": guess.costs} if guess.costs else found


def _tally_of_guess(job: Job, guess: BlindGuess, rows: Rows) -> Tally:
    if not len(rows := with_weight(guess.rows(rows.take(slice(None))))):
        return Tally()
    batch = Batch(job, rows, None, {})
    return Tally({"weight": batch.add()}) + guess.sums(batch, rows.outputs[0]) + batch.term_tally(0)
