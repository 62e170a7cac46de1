"""Turns every model's scores into decisions, by its fixed threshold or by its rule."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add
from typing import Literal

import numpy as np

from evalreport.analysis import rules
from evalreport.config.schema import Config, Costs, Rule
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import LocalRows, RowSet
from evalreport.engine.scopes import with_weight
from evalreport.findings import finding
from evalreport.metrics.decisions import decision_metrics
from evalreport.metrics.metric import Array, Metric
from evalreport.metrics.sorting import Ranking
from evalreport.predictions import Model
from evalreport.result import Finding
from evalreport.rows import Output, Rows
from evalreport.spellings import value_key
from evalreport.stats.blocks import FOLDS
from evalreport.tasks.batch import map_over
from evalreport.tasks.classification.scoring import in_threshold_units
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Policy:
    """How one model decides."""

    decided_by: Literal["prediction", "top", "fixed", "folds", "validation", "all"] | None
    thresholds: list[float | None] = field(default_factory=list)  # to deploy: one, or one for each class
    rule: str | None = None
    # A rule's, on the scores as they are: (fold, class) for each training.
    cuts: list[Array] = field(default_factory=list)
    unmet: Mapping[int, str] = field(default_factory=dict)  # by class (0 in a binary task): why it has no threshold
    fitted_on: str | None = None  # a test set, which lends it to others

    def saw(self, test_set: str | None) -> bool:
        """Whether these rows had a part in choosing the threshold."""
        return self.decided_by in ("folds", "all") or (test_set is not None and self.fitted_on == test_set)


def lent_policies(config: Config, sets: Sequence[tuple[Plan, RowSet]]) -> list[dict[str, Policy]]:
    """For each test set, by model: the thresholds that a rule fits on one set for the others.

    That is the set that it names, or else the main one, since that threshold is the one to be deployed.
    """
    lent: list[dict[str, Policy]] = [{} for _ in sets]
    first, names = sets[0][0], [value_key(plan.predictions.test_set or "") for plan, _ in sets]
    for model, trainings in zip(first.predictions.models, first.trainings, strict=True):
        if not isinstance(rule := first.task.threshold(model), Rule) or model.validation is not None:
            continue
        if source := rule.fitting_set or config.main_set:
            plan, rows = sets[names.index(value_key(source))]
            policy = _fitted(plan, model, rule, "validation", rows.apply(partial(_with_costs, config.costs)), trainings)
            for of_set in lent if rule.fitting_set else lent[1:]:
                of_set[model.name] = replace(policy, fitted_on=plan.predictions.test_set)
    return lent


def decide(plan: Plan, rows: RowSet, costs: Costs | None, lent: Mapping[str, Policy]) -> tuple[RowSet, list[Policy]]:
    """The rows with every output's decisions and both costs filled in."""
    rows = rows.apply(partial(_with_costs, costs))
    models = zip(plan.predictions.models, plan.trainings, strict=True)
    policies = [_policy(plan, model, trainings, rows, costs, lent.get(model.name)) for model, trainings in models]
    by_output = [
        (policy, repeat)
        for policy, trainings in zip(policies, plan.trainings, strict=True)
        for repeat in range(len(trainings))
    ]
    return rows.apply(partial(_with_decisions, plan.task, by_output)), policies


def _with_costs(costs: Costs | None, rows: Rows) -> Rows:
    flat = {name: np.broadcast_to(float(cost), len(rows)) for name, cost in costs or () if not isinstance(cost, str)}
    return replace(rows, costs={**rows.costs, **flat})


def _with_decisions(task: Task, policies: list[tuple[Policy, int]], rows: Rows) -> Rows:
    def decisions(output: Output, policy: Policy, repeat: int) -> Array | None:
        if not policy.cuts or output.scores is None:
            return task.decide(output, np.array(policy.thresholds) if policy.thresholds else None)
        cuts = policy.cuts[repeat] if output.scores.ndim == 2 else policy.cuts[repeat][:, 0]
        decided: Array = output.scores >= cuts[_fold(rows) if len(cuts) > 1 else slice(1)]
        return decided

    def with_own(training: int) -> Output:
        predicted = decisions(rows.outputs[training], *policies[training])
        # A label that nobody knows is False. Where the decision is too, nothing later takes it for a mistake.
        known = predicted if predicted is None or rows.known is None else predicted & rows.known
        return replace(rows.outputs[training], predicted=known)

    return replace(rows, outputs=tuple(map_over(rows, with_own, range(len(rows.outputs)))))


def _fold(rows: Rows) -> Array:
    assert rows.units is not None
    return rows.units % FOLDS


def _policy(
    plan: Plan, model: Model, trainings: range, rows: RowSet, costs: Costs | None, lent: Policy | None
) -> Policy:
    if (threshold := plan.task.threshold(model)) is None:
        return Policy(plan.task.decided_by(model))
    if not isinstance(threshold, Rule):
        classes = plan.predictions.classes if plan.spec.decides_each_class else ("",)
        return Policy("fixed", [threshold[name] if isinstance(threshold, Mapping) else threshold for name in classes])
    if model.validation is not None:
        validation = LocalRows(_with_costs(costs, model.validation))
        return _fitted(plan, model, threshold, "validation", validation, range(len(trainings)))
    return lent or _fitted(plan, model, threshold, "all" if threshold.fit_on == "all" else "folds", rows, trainings)


def about_rules(plan: Plan, policies: Sequence[Policy]) -> Iterator[Finding]:
    """Where a rule gives no threshold, or the threshold as reported would not give the results beside it."""
    for model, policy in zip(plan.predictions.models, policies, strict=True):
        why = next(iter(policy.unmet.values()), None)
        if why and len(policy.thresholds) > 1:
            classes = [plan.predictions.classes[position] for position in policy.unmet]
            yield finding("unmet_rule_in_classes", [model.name], why=why, classes=classes)
        elif why:
            yield finding("unmet_rule", [model.name], why=why)
        elif policy.cuts and model.scale == "logit" and not plan.spec.decides_each_class:
            cut = float(np.quantile(policy.cuts[0], 0.5, method="lower"))
            if (policy.thresholds[0] or 0) > 1 - 1e-13 and np.isfinite(cut):
                yield finding("threshold_near_1", [model.name], logit=cut)


def _fitted(
    plan: Plan, model: Model, rule: Rule, on: Literal["folds", "validation", "all"], rows: RowSet, trainings: range
) -> Policy:
    metrics = {metric.name: metric for metric in decision_metrics(plan.job.options)}
    classes = len(plan.predictions.classes) if plan.spec.decides_each_class else 1
    solved = [[_solve(rule, metrics, on, rows, training, cls) for cls in range(classes)] for training in trainings]
    words = rules.describe(rule, metrics)
    unmet = {
        cls: f"no threshold gives {words}: {whole.shortfall}"
        for of_training in solved
        for cls, (whole, _) in enumerate(of_training)
        if whole.shortfall
    }
    deployed = in_threshold_units(np.array([whole.lowest for whole, _ in solved[0]]), model.scale).tolist()
    cuts = [np.array([of_folds for _, of_folds in of_training]).T for of_training in solved]
    return Policy(on, [None if cls in unmet else cut for cls, cut in enumerate(deployed)], words, cuts, unmet)


def _ranking(training: int, cls: int, rows: Rows) -> Ranking:
    scores = rows.outputs[training].scores
    assert scores is not None
    column = (slice(None), cls) if scores.ndim == 2 else slice(None)
    return Ranking(scores[column], rows.truth[column], rows.weights, None if rows.known is None else rows.known[column])


def _steps(training: int, cls: int, candidates: Array, folds: int, rows: Rows) -> rules.Steps:
    rows = with_weight(rows if rows.known is None else rows.take(np.flatnonzero(rows.known[:, cls])))
    return rules.count_steps(
        _ranking(training, cls, rows), rows.costs, _fold(rows) if folds > 1 else None, folds, candidates
    )


def _solve(
    rule: Rule, metrics: Mapping[str, Metric], on: str, rows: RowSet, training: int, cls: int
) -> tuple[rules.Fit, list[float]]:
    """The fit on all rows, and the cut for the rows of each fold."""
    candidates = rows.positive_scores(partial(_ranking, training, cls))
    steps = rows.reduce(partial(_steps, training, cls, candidates, FOLDS if on == "folds" else 1), add)
    fit = partial(rules.fit, rule, metrics, candidates, steps)
    whole = fit()
    if on != "folds":
        return whole, [whole.lowest]
    if np.count_nonzero(steps.sums[0].any(axis=(1, 2))) < 2:
        whole = replace(whole, shortfall="all rows fall into one fold, which leaves none to fit it on")
    return whole, [fit(without=fold).midway for fold in range(FOLDS)]
