"""Keeps a job's work and its result in bounds. Each of models, classes and slices has its limit, but they multiply."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.align.facts import survey
from evalreport.align.parts import Part
from evalreport.align.roles import Use
from evalreport.config import Config
from evalreport.engine.plan import Plan
from evalreport.errors import InputError

MOST_CLASS_VALUES_IN_SLICES = 100_000
MAX_RESULT_VALUES = 2_000_000
# A training's tally of one class takes about 20 kB while it is worked on, and is made again in each slice.
MAX_CLASS_TALLIES, MAX_CLASS_TALLIES_IN_SLICES = 250_000, 5_000_000
_PAIRS = "pairs of a model and a class"


def check_so_far(config: Config, parts: Sequence[Part]) -> None:
    """The first labels already show the least number of classes, so further files need not be read."""
    first, named = parts[0], len(config.models) if isinstance(config.models, dict) else 0
    labels = first.columns.get(Use("label")) if first.reading.is_truth or not config.truth else None
    trainings = [part.training for part in parts if part.training.model]
    if labels and (count := max(len(trainings), named)) * len(labels.values or ()) > MAX_CLASS_TALLIES:
        try:
            classes = len(first.reading.decoding.classes(config, survey([first])))
        except InputError:
            return  # the other files may settle it
        sizes = {"trainings" if any(training.repeat for training in trainings) else "models": count, "classes": classes}
        _check(config, sizes, _PAIRS, count * classes, MAX_CLASS_TALLIES)


def within_bounds(config: Config, plans: Sequence[Plan]) -> Sequence[Plan]:
    """The plans of all test sets, with less to store if there would be too much. Refuses what is too large even so."""
    plans = _without_too_many_class_values(config, plans)
    trainings, classes = plans[0].trainings[-1].stop, plans[0].job.classes
    slices = sum(1 + sum(plan.slice_counts) for plan in plans) - 1
    sizes = {
        "models" if trainings == len(plans[0].trainings) else "trainings": trainings,
        "classes": classes if classes > 2 else 0,
        "sets and slices" if config.sets else "slices": slices,
    }
    _check(config, sizes, _PAIRS, trainings * classes * len(plans), MAX_CLASS_TALLIES)
    _check(config, sizes, "combinations", trainings * classes * slices, MAX_CLASS_TALLIES_IN_SLICES)
    _check(config, sizes, "values", sum(map(_values, plans)), MAX_RESULT_VALUES)
    return plans


def _check(config: Config, sizes: dict[str, int], name: str, size: int, limit: int) -> None:
    """`sizes` begin with the models."""
    if size > limit:
        job = " × ".join(f"{count:,} {noun}" for noun, count in sizes.items() if count > 1)
        raise InputError(
            f"{config.where()}: {job} make {size:,} {name}, and the limit is {limit:,}.\n"
            f"Compare fewer {next(iter(sizes))} in one run{', or use fewer slices' if config.slices else ''}."
        )


def _without_too_many_class_values(config: Config, plans: Sequence[Plan]) -> Sequence[Plan]:
    """No gate needs those within slices: it judges each class on all rows, or an average in each slice."""
    plan, slices = plans[0], sum(sum(plan.slice_counts) for plan in plans)
    per_class = (name for name, metric in plan.metrics.items() if metric.per_class)
    counts = {name: len(plan.able_models[name]) * plan.job.classes * slices for name in per_class}
    total, stored = sum(counts.values()), sum(count for name, count in counts.items() if name not in plan.unsliced)
    asked_for = not counts.keys().isdisjoint(config.metrics or ())
    if (stored if asked_for else total) <= MOST_CLASS_VALUES_IN_SLICES:
        return plans
    return [replace(plan, unsliced=plan.unsliced.union(counts), class_values_left_out=total) for plan in plans]


def _values(plan: Plan) -> int:
    """Each training's are computed, though only their mean is stored."""
    scopes = 1 + sum(plan.slice_counts)
    return sum(
        len(plan.trainings[model])
        * (plan.job.classes if metric.per_class else 1)
        * (1 if name in plan.unsliced else scopes)
        for name, metric in plan.metrics.items()
        for model in plan.able_models[name]
    )
