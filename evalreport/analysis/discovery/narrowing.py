"""The plan and the rows for one metric of one or two models."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from evalreport.engine.plan import Plan
from evalreport.rows import Rows

USUAL_LEVEL = 0.95  # a finding needs a test, also under `intervals: false`


def narrowed(plan: Plan, names: Sequence[str], metric: str) -> Plan:
    """The first name is the baseline's. The models keep their order, as `outputs_of` keeps their outputs'."""
    kept = sorted(map(plan.names.index, names))
    ends = list(accumulate(len(plan.trainings[model]) for model in kept))
    trainings, baseline = tuple(map(range, [0, *ends], ends)), kept.index(plan.names.index(names[0]))
    job = replace(
        plan.job,
        metrics=frozenset([metric]),
        terms=tuple(plan.job.terms[training] for model in kept for training in plan.trainings[model]),
        intervals=True,
        exact_tests=plan.job.exact_tests & {plan.metrics[metric].test},
        baseline=trainings[baseline][0],
        charted=frozenset(),
        is_slice=True,
        groupings={},
        functions=tuple(function for function in plan.job.functions if function.metric == metric),
    )
    return replace(
        plan,
        predictions=replace(plan.predictions, models=tuple(plan.predictions.models[at] for at in kept), slicings=()),
        metrics={metric: plan.metrics[metric]},
        able_models={metric: tuple(range(len(kept)))},
        trainings=trainings,
        baseline=baseline,
        primary=metric,
        level=plan.level or USUAL_LEVEL,
        job=job,
    )


def outputs_of(names: Collection[str], rows: Rows) -> Rows:
    return replace(rows, outputs=tuple(output for output in rows.outputs if output.model in names), slices=())
