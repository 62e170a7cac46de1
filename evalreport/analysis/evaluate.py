"""From aligned predictions to a Result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.analysis import slices
from evalreport.analysis.changes import changed_rows
from evalreport.analysis.estimates import Tables, tabulate
from evalreport.analysis.gates import check_gates
from evalreport.analysis.notes import notes
from evalreport.analysis.plan import Plan, make_plan
from evalreport.analysis.rowset import RowSet
from evalreport.analysis.scopes import ScopeTally, scope_names
from evalreport.analysis.thresholds import Policy, decide
from evalreport.analysis.verdict import frontiers, leaders, verdict
from evalreport.config import Config
from evalreport.errors import InputError
from evalreport.metrics.metric import Metric
from evalreport.predictions import Model, Predictions
from evalreport.result import (
    ChartData,
    ClassInfo,
    Evidence,
    MetricInfo,
    ModelInfo,
    Provenance,
    Result,
    Slice,
    SliceInfo,
)
from evalreport.tasks.task import Overview

CLASSES_WITH_CURVES = 12
# In regression, a row counts as wrong if its error is more than this many times the baseline's mean.
LARGE_ERROR = 2


def analyse(config: Config, predictions: Predictions, rows: RowSet, provenance: Provenance) -> Result:
    """Everything but the history."""
    plan = make_plan(config, predictions)
    rows, policies = decide(plan, rows, config.costs)
    tables, overall, slice_infos = _measure(config, plan, rows, policies)

    first_trainings = {name: overall.tallies[runs[0]] for name, runs in zip(plan.names, plan.runs, strict=True)}
    overview = Overview(first_trainings, predictions.classes, plan.metrics, _notable_classes(plan, tables))
    baseline = first_trainings[plan.names[plan.baseline]]
    tolerance = None if predictions.classes else float(LARGE_ERROR * plan.metrics["mae"].formula(_totals(baseline)))
    deciding = [
        i
        for i, model in enumerate(predictions.models)
        if "decisions" in plan.task.can_give(model) and not policies[i].unmet
    ]
    changes, changed = changed_rows(plan, rows, deciding, slice_infos, tolerance)

    result = Result(
        task=config.task,
        title=config.title or config.name,
        description=config.description,
        period=config.period or provenance["time"],
        rows=predictions.rows,
        baseline=plan.names[plan.baseline],
        primary=plan.primary,
        level=plan.level,
        settings=_settings(config, predictions),
        models=[_model_info(model, policy) for model, policy in zip(predictions.models, policies, strict=True)],
        classes=_classes(plan, overview),
        metrics={name: _metric_info(metric) for name, metric in plan.metrics.items()},
        shown=list(plan.shown),
        verdict="described",
        leaders=None if plan.level is None else leaders(plan.names, plan.primary, tables.comparisons),
        thresholds=_thresholds(plan, policies),
        gates=[],
        notes=[],
        estimate_rows=tables.estimates,
        comparison_rows=tables.comparisons,
        trivial=plan.task.trivial(overview),
        slices=slice_infos,
        regressions=slices.regressions(plan.primary, tables.comparisons),
        changes=changes,
        changed_rows=changed,
        repeats=tables.repeats,
        folds=[],
        frontiers={},
        charts=plan.task.charts(overview) | _invalid_answers(predictions, with_text=bool(config.examples)),
        evidence=Evidence(
            matched_by=predictions.matched_by,
            weighted=predictions.weighted,
            groups=predictions.groups,
            unlabelled=predictions.unlabelled,
            dropped=predictions.dropped,
            rank_error=rows.rank_error,
        ),
        provenance=provenance,
    )
    result = replace(
        result,
        gates=check_gates(config.gates, result),
        notes=notes(result, policies, predictions.notes),
        folds=slices.fold_spreads(result),
        frontiers=frontiers(result),
    )
    return replace(result, verdict=verdict(result))


def _measure(
    config: Config, plan: Plan, rows: RowSet, policies: Sequence[Policy]
) -> tuple[Tables, ScopeTally, list[SliceInfo]]:
    """Lets go of each slice's tallies as soon as its rows of the tables are made."""
    scopes = zip(scope_names(plan.predictions), rows.tallies(plan), strict=True)
    _, overall = next(scopes)
    if not overall.tallies:
        raise InputError(f"{config.where('columns')}: every row's weight is 0.\nName another column as `weight`.")
    infos = []

    def each() -> Iterator[tuple[Slice | None, ScopeTally]]:
        yield None, overall
        for name, scope in scopes:
            assert name
            infos.append(slices.slice_info(plan, name, scope))
            yield name, scope

    return tabulate(plan, policies, each()), overall, infos


def _totals(tally: Any) -> dict[str, Any]:
    return {name: tally.total(name) for name in tally.sums}


def _notable_classes(plan: Plan, tables: Tables) -> list[int]:
    """The worst and the most changed, in turn."""
    classes = plan.predictions.classes
    if len(classes) <= CLASSES_WITH_CURVES:
        return list(range(len(classes)))
    metric, place = "f1" if "f1" in plan.metrics else "average_precision", {name: i for i, name in enumerate(classes)}
    values = [(row["value"], row["class"]) for row in tables.estimates if row["metric"] == metric and not row["slice"]]
    changes = [
        (row["gain"], row["class"]) for row in tables.comparisons if row["metric"] == metric and not row["slice"]
    ]
    worst = list(dict.fromkeys(name for _, name in sorted(pair for pair in values if pair[0] is not None)))
    changed = list(dict.fromkeys(name for _, name in sorted((-abs(gain), name) for gain, name in changes if gain)))
    chosen = list(dict.fromkeys(changed[: CLASSES_WITH_CURVES // 2] + worst))[:CLASSES_WITH_CURVES]
    return sorted(place[name] for name in chosen if name is not None)


def _settings(config: Config, predictions: Predictions) -> dict[str, Any]:
    settings: dict[str, Any] = {"costs": config.costs and dict(config.costs)}
    if config.task == "binary":
        settings |= {"positive": predictions.classes[1], "beta": config.beta}
    if config.task == "multiclass":
        settings["top_k"] = config.top_k
    if config.task in ("binary", "multiclass"):
        settings["calibration_bins"] = config.calibration_bins
    return settings


def _model_info(model: Model, policy: Policy) -> ModelInfo:
    return ModelInfo(
        name=model.name,
        about=dict(model.about),
        scores=model.scale if "scores" in model.gives else None,
        decided_by=policy.decided_by,
        rule=policy.rule,
        repeats=list(model.repeats),
        dropped=model.dropped,
    )


def _metric_info(metric: Metric) -> MetricInfo:
    return MetricInfo(
        label=metric.label,
        meaning=metric.meaning,
        direction=metric.direction,
        kind=metric.kind,
        per_class=metric.per_class,
        measure=metric.needs == "nothing",
    )


def _classes(plan: Plan, overview: Overview) -> list[ClassInfo]:
    if not overview.classes:
        return []
    support = overview.truth.total("support")
    if plan.task_name == "binary":
        support = np.array([overview.truth.total("weight") - support, support])
    return [ClassInfo(name=name, rows=rows) for name, rows in zip(overview.classes, support.tolist(), strict=True)]


def _thresholds(plan: Plan, policies: Sequence[Policy]) -> dict[str, float | dict[str, float | None] | None]:
    found: dict[str, float | dict[str, float | None] | None] = {}
    for model, policy in zip(plan.predictions.models, policies, strict=True):
        by_class = plan.task_name == "multilabel" and not isinstance(model.threshold, float | int | None)
        if policy.thresholds:
            of_classes = dict(zip(plan.predictions.classes, policy.thresholds, strict=False))
            found[model.name] = of_classes if by_class else policy.thresholds[0]
    return found


def _invalid_answers(predictions: Predictions, with_text: bool) -> ChartData:
    answers = [(model.name, text, count) for model in predictions.models for text, count in model.invalid]
    if not answers:
        return {}
    return {
        "invalid": [
            {"model": name, "text": text if with_text else None, "count": count} for name, text, count in answers
        ]
    }
