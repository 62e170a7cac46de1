"""Settles what is to be computed, and refuses what the models' columns cannot give, before the work starts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from evalreport.config import Config
from evalreport.config.metric_checks import metric_options
from evalreport.config.schema import Gate, Source
from evalreport.errors import InputError
from evalreport.metrics.catalogue import PSI, Metric, catalogue
from evalreport.metrics.classes import MANY_CLASSES
from evalreport.predictions import Predictions
from evalreport.spellings import value_key
from evalreport.task_spec import TaskSpec
from evalreport.tasks.batch import Job
from evalreport.tasks.functions import custom_functions
from evalreport.tasks.task import Task, task_of

_LACKS = {
    "decisions": "it makes no decisions. Give it a `threshold` or a `prediction` column",
    "scores": "it has no scores. Name their column under `columns`",
    "probabilities": "it has no probabilities. Name their column under `columns`",
    "confidence": "it has no probabilities. Name their column under `columns`",
    "nothing": "its file lacks that column",
}


@dataclass(frozen=True)
class Plan:
    spec: TaskSpec
    task: Task
    predictions: Predictions
    metrics: Mapping[str, Metric]
    able_models: Mapping[str, tuple[int, ...]]  # for each metric, the positions of the models that can give it
    trainings: tuple[range, ...]  # for each model, the positions of its outputs
    baseline: int
    primary: str
    shown: tuple[str, ...]
    unsliced: frozenset[str]  # metrics that are not given for slices
    level: float | None
    job: Job
    class_values_left_out: int = 0  # those within slices, if they would be too many
    certain: frozenset[str] = frozenset()  # the models that give some probability of exactly 0 or 1
    best: int | None = None  # of many models, the one that the others are compared with, if not the best on these rows

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.predictions.models]

    @property
    def slice_counts(self) -> list[int]:
        """For each entry of `slices`."""
        return [len(slicing.values) for slicing in self.predictions.slicings]


def make_plan(config: Config, predictions: Predictions) -> Plan:
    task, models, options = task_of(config), predictions.models, metric_options(config)
    metrics = task.adapted(catalogue(config.task, options), predictions)
    functions = custom_functions(config)
    for function in functions:
        metric = metrics[function.metric]
        metrics[metric.name] = replace(metric, meaning=function.meaning or f"Computed by the function {function}.")
    metrics |= {PSI.name: PSI} if config.main_set else {}
    able = [task.can_give(model) | {"outputs", "nothing"} for model in models]
    able_models = {
        name: tuple(i for i, needs in enumerate(able) if metric.needs in needs) for name, metric in metrics.items()
    }
    common = [name for name in task.primaries if len(able_models[name]) == len(models)]
    primary = config.primary or (common or task.primaries)[0]

    names = [model.name for model in models]
    baseline = names.index(config.baseline) if config.baseline in names else 0
    fairness = [name for name, metric in metrics.items() if metric.rates]

    def lacking(where: str, use: str, name: str, involved: Collection[str]) -> list[str]:
        need = metrics[name].needs
        return [
            f'{where}: {use} is {name}, which the model "{model}" cannot give: {_LACKS[need]}, '
            "or choose another metric."
            for model, gives in zip(names, able, strict=True)
            if need not in gives and model in involved
        ]

    problems = task.problems(config, predictions)
    problems += lacking(config.where("primary"), "the primary metric", primary, names)
    for index, gate in enumerate(config.gates):
        compared = [] if gate.bounds_value or gate.against else [names[baseline]]
        involved = {*gated_models(gate, names, names[baseline]), *compared}
        problems += lacking(config.where("gates", index), "this gate's metric", gate.metric, involved)
    if fairness and not able_models[fairness[0]]:
        problems += lacking(config.where("fairness"), "one of its metrics", fairness[0], names[:1])
    if problems := problems + _without_candidate(config, names):
        raise InputError("\n\n".join(problems))

    ends = list(accumulate(len(model.repeats) or 1 for model in models))
    trainings = tuple(map(range, [0, *ends], ends))
    extras = [name for name, metric in metrics.items() if metric.needs in ("outputs", "nothing") or name == "cost"]
    extras += task.also_shown(predictions)
    gated = [gate.metric for gate in config.gates if not metrics[gate.metric].per_class]
    # Page 1 has room for the first four, and a cost or a latency that the config asks for belongs there.
    shown = dict.fromkeys([primary, *(config.metrics or [*gated, *task.shown[:2], *extras, *task.shown, *fairness])])
    metrics = {name: metric for name, metric in metrics.items() if able_models[name] and metric is not PSI}
    of_classes = {name for name, metric in metrics.items() if metric.per_class}.difference(config.named_metrics)
    exact = config.intervals is not None and is_independent(predictions) and ends[-1] == len(models)
    terms = [
        {name: term for metric in metrics.values() if metric.needs in needs for name, term in metric.terms.items()}
        for needs in able
    ]
    return Plan(
        spec=config.spec,
        task=task,
        predictions=predictions,
        metrics=metrics,
        able_models=able_models,
        trainings=trainings,
        baseline=baseline,
        primary=primary,
        shown=tuple(name for name in shown if name in metrics),
        unsliced=frozenset(of_classes if len(predictions.classes) > MANY_CLASSES else ()).union(fairness),
        level=config.intervals,
        job=Job(
            options=options,
            classes=len(predictions.classes),
            intervals=config.intervals is not None,
            metrics=frozenset(metrics),
            terms=tuple(own for own, of_model in zip(terms, trainings, strict=True) for _ in of_model),
            exact_tests=frozenset(metric.test for metric in metrics.values() if metric.test and exact),
            baseline=trainings[baseline][0],
            charted=frozenset(of_model[0] for of_model in trainings if is_main(config, predictions)),
            groupings={
                slicing.columns: (entry, len(slicing.values))
                for entry, slicing in enumerate(predictions.slicings)
                if slicing.columns in options.fairness
            },
            functions=functions,
            class_names=predictions.classes,
        ),
    )


def is_main(config: Config, predictions: Predictions) -> bool:
    """Whether these are the rows that charts show: all there are, or the main one of several sets."""
    return not config.sets or value_key(config.main_set or "") == value_key(predictions.test_set or "")


def is_independent(predictions: Predictions) -> bool:
    return not predictions.weighted and predictions.groups is None


def gated_models(gate: Gate, names: list[str], baseline: str) -> list[str]:
    if gate.models is not None:
        return gate.models
    return [name for name in names if name != baseline or len(names) == 1 or gate.against]


def _without_candidate(config: Config, names: list[str]) -> list[str]:
    """Where the files say which models there are, a gate would judge the baseline if that is all that is left."""
    only_baseline = isinstance(config.models, Source) and names == [config.baseline]
    if not only_baseline or all(gate.models for gate in config.gates):
        return []
    return [
        f'{config.where("models")}: only the baseline, "{config.baseline}", was found, so the gates have no candidate.'
        "\nWrite the candidate's predictions. To judge the baseline alone, name it under each gate's `models`."
    ]
