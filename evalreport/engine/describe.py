"""What `evalreport check` prints: how the config and its files were understood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.align.parts import Part
from evalreport.config.schema import Config, Rule
from evalreport.engine.scopes import count_classes
from evalreport.predictions import Model, Predictions
from evalreport.rows import Array, Rows
from evalreport.secrets import mask_secrets
from evalreport.tasks.task import task_of
from evalreport.text import plural_of, quoted

_MOST_MODELS = 50
_DECIDERS = {
    "prediction": "the prediction column decides",
    "top": "the highest decides",
    None: "without a `threshold` there are no decisions",
}


@dataclass(frozen=True)
class LabelSummary:
    """The rows of each class or, without classes, the range. Partitions' labels add up."""

    counts: Array
    low: float = 0
    high: float = 0

    def __add__(self, other: "LabelSummary") -> "LabelSummary":
        return LabelSummary(self.counts + other.counts, min(self.low, other.low), max(self.high, other.high))


def labels_of(classes: int, rows: Rows) -> LabelSummary:
    truth = rows.truth
    if not classes:
        return LabelSummary(np.zeros(0), truth.min(), truth.max())
    return LabelSummary(count_classes(truth, classes))


def describe(config: Config, sets: Sequence[tuple[Predictions, LabelSummary]], parts: Sequence[Part]) -> str:
    predictions = sets[0][0]
    facts = [("Task", config.task), *([("Gates", str(len(config.gates)))] if config.gates else [])]
    if config.sets:
        headline = f'"{predictions.test_set}"' if config.main_set else "their mean"
        facts.append(("Sets", f'{len(sets):,} by "{config.sets.column}"; the headline is {headline}'))
    for one, labels in sets:
        facts += [("", ""), ("Set", f'"{one.test_set}"')] if config.sets else []
        facts += _facts(config, one, labels)
    width = max(len(name) for name, _ in facts)
    lines = [f"{name:<{width}}  {text}".rstrip() for name, text in facts]
    first_parts = {part.training.model: part for part in reversed(parts)}
    if config.truth:
        lines += ["", f"Truth: {first_parts[''].table.name}", f"  {_columns(first_parts[''])}"]
    models = predictions.models
    for model in models[:_MOST_MODELS]:
        baseline = " (baseline)" if len(models) > 1 and model.name == (config.baseline or models[0].name) else ""
        part = first_parts[model.name]
        lines += ["", f"Model {model.name}{baseline}: {part.table.name}", f"  {_columns(part)}"]
        lines += [f"  {line}" for line in _model(config, model)]
    if len(models) > _MOST_MODELS:
        lines += ["", f"… and {len(models) - _MOST_MODELS:,} more models"]
    return mask_secrets("\n".join(lines))


def _facts(config: Config, predictions: Predictions, labels: LabelSummary) -> Iterator[tuple[str, str]]:
    yield plural_of(config.spec.unit).capitalize(), f"{predictions.rows:,}, matched by {predictions.matched_by}"
    if predictions.unlabelled or predictions.dropped:
        truth, output = config.spec.truth, config.spec.output
        yield "Left out", f"{predictions.unlabelled:,} without {truth}, {predictions.dropped:,} without a {output}"
    if not predictions.classes and config.spec.unit == "row":
        yield "Labels", f"from {labels.low:g} to {labels.high:g}"
    elif predictions.classes:
        names = predictions.classes
        shown = ", ".join(f'"{name}" ({count:,})' for name, count in zip(names[:12], labels.counts, strict=False))
        yield "Classes", shown + (f" and {len(names) - 12:,} more" if len(names) > 12 else "")
    if predictions.positive is not None:
        yield "Positive class", f'"{predictions.positive}", {labels.counts[1] / predictions.rows:.1%} of the rows'
    if predictions.groups is not None:
        yield "Groups", f"{predictions.groups:,}"
    for slicing in predictions.slicings:
        values = (" × ".join("(blank)" if value is None else value for value in one) for one in slicing.values)
        yield "Slices", f"{' × '.join(slicing.columns)}: {quoted(values, 8)}"
    yield from (("Note", found["text"]) for found in predictions.findings)


def _columns(part: Part) -> str:
    by_role: dict[str, list[str]] = {}
    for use, column in part.roles.items():
        if use in part.columns or use.role in ("id", "query", "model", "repeat"):
            by_role.setdefault(use.role, []).append(column)
    return "; ".join(f"{role} from {quoted(columns, 4)}" for role, columns in by_role.items())


def _model(config: Config, model: Model) -> Iterator[str]:
    if model.repeats:
        yield f"{len(model.repeats):,} repeats: {quoted(model.repeats)}"
    if "scores" in model.gives:
        kind = {"probability": "probabilities", "logit": "logits", "raw": "a ranking only"}[model.scale]
        yield f"scores are {kind}; {_decision(config, model)}"
    if model.dropped:
        yield f"{model.dropped:,} of those left out are missing here"


def _decision(config: Config, model: Model) -> str:
    task = task_of(config)
    threshold = task.threshold(model)
    if isinstance(threshold, Rule):
        goal = f"maximizes {threshold.maximize}" if threshold.maximize else f"minimizes {threshold.minimize}"
        named = {"folds": "the other folds", "all": "all rows"}
        in_set = threshold.fitting_set
        rows = f'the set "{in_set}"' if in_set else named.get(str(threshold.fit_on), threshold.fit_on)
        return f"the threshold {goal}, fitted on {rows}"
    if threshold is not None:
        return "each class has its own threshold" if isinstance(threshold, dict) else f"the threshold is {threshold:g}"
    return _DECIDERS[task.decided_by(model)]
