"""Outputs that look like a mistake: the same file twice, a leak, columns that disagree, or a value left undefined."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from evalreport.analysis.thresholds import Policy
from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.findings import finding
from evalreport.label_sets import is_sets
from evalreport.metrics.metric import Array
from evalreport.result import Finding, Result
from evalreport.rows import Output, Rows
from evalreport.stats.sample import LeftOut

# Outputs that differ nearly always do so in their first rows, which saves reading the rest.
FIRST_ROWS = 1000
SAMPLED_ROWS = 100_000  # of each part, to estimate a share
# On fewer rows, a good model may well be perfect.
ROWS_FOR_PERFECT_NUMBERS, ROWS_FOR_PERFECT_DECISIONS = 10, 100


@dataclass(frozen=True)
class _Signs:
    """What some rows show of each output. Those of different rows add up."""

    first_equal: list[int]  # the first output that equals it, which may be itself
    copies_truth: Array
    truth_varies: bool
    contradictions: Array  # (output, 2): the decisions that go against its scores, and all that were looked at

    def __add__(self, other: "_Signs") -> "_Signs":
        both = list(zip(self.first_equal, other.first_equal, strict=True))
        return _Signs(
            [both.index(pair) for pair in both],
            self.copies_truth & other.copies_truth,
            self.truth_varies or other.truth_varies,
            self.contradictions + other.contradictions,
        )


def mix_ups(plan: Plan, rows: RowSet, policies: Sequence[Policy]) -> Iterator[Finding]:
    """`rows` have their decisions, so one file under two thresholds is two models."""
    by_column = [
        policy.decided_by == "prediction"
        for policy, trainings in zip(policies, plan.trainings, strict=True)
        for _ in trainings
    ]
    signs = rows.reduce(partial(_signs, by_column), add)

    twins = defaultdict(list)
    for name, trainings in zip(plan.names, plan.trainings, strict=True):
        twins[tuple(signs.first_equal[training] for training in trainings)].append(name)
    yield from (finding("identical", names) for names in twins.values() if len(names) > 1)

    for model, trainings in zip(plan.predictions.models, plan.trainings, strict=True):
        only_decides = bool(plan.predictions.classes) and "scores" not in model.gives
        enough = plan.predictions.rows >= (ROWS_FOR_PERFECT_DECISIONS if only_decides else ROWS_FOR_PERFECT_NUMBERS)
        if enough and signs.truth_varies and signs.copies_truth[trainings].any():
            yield finding("leak", [model.name])
        against, looked_at = signs.contradictions[trainings].sum(axis=0).tolist()
        if against > looked_at / 2:
            yield finding("contradiction", [model.name], share=against / looked_at)


def _signs(by_column: Sequence[bool], rows: Rows) -> _Signs:
    head, sample = rows.take(slice(FIRST_ROWS)), rows.take(slice(None, None, len(rows) // SAMPLED_ROWS + 1))
    copies = [
        _copies_truth(head.truth, start) and _copies_truth(rows.truth, whole)
        for start, whole in zip(head.outputs, rows.outputs, strict=True)
    ]
    contradictions = [
        _contradictions(output) if own_column else (0, 0)
        for output, own_column in zip(sample.outputs, by_column, strict=True)
    ]
    truth_varies = bool((sample.truth != sample.truth[:1]).any())
    return _Signs(_first_equal(rows, head), np.array(copies), truth_varies, np.array(contradictions))


def _answers(output: Output) -> list[Array]:
    return [values for values in (output.scores, output.predicted) if values is not None]


def _checksum(answers: Array) -> int:
    return zlib.crc32(b"".join(answers) if is_sets(answers) else answers.astype(np.float64).tobytes())


def _first_equal(rows: Rows, head: Rows) -> list[int]:
    def equal(one: int, other: int) -> bool:
        return all(map(np.array_equal, _answers(rows.outputs[one]), _answers(rows.outputs[other])))

    starting_alike: dict[object, list[int]] = defaultdict(list)
    firsts = []
    for training, start in enumerate(head.outputs):
        alike = starting_alike[tuple(map(_checksum, _answers(start)))]
        firsts.append(next((earlier for earlier in alike if equal(earlier, training)), training))
        if firsts[-1] == training:
            alike.append(training)
    return firsts


def _copies_truth(truth: Array, output: Output) -> bool:
    if output.scores is None:
        return output.predicted is not None and np.array_equal(output.predicted, truth)
    if output.scores.shape == truth.shape:
        return np.array_equal(output.scores, truth)
    return all(np.array_equal(scores, truth == cls) for cls, scores in enumerate(output.scores.T))


def _contradictions(output: Output) -> tuple[int, int]:
    scores, predicted = output.scores, output.predicted
    if scores is None or predicted is None:
        return 0, 0
    if scores.shape != predicted.shape:  # one class of several
        valid = np.flatnonzero(predicted < scores.shape[1])
        return int(np.count_nonzero(scores[valid, predicted[valid]] < scores.max(axis=1)[valid])), len(predicted)
    columns = zip(scores.reshape(len(scores), -1).T, predicted.reshape(len(scores), -1).T, strict=True)
    return sum(_against_any_threshold(*column) for column in columns), predicted.size


def _against_any_threshold(scores: Array, predicted: Array) -> int:
    """A model may have used any threshold, but under none do its positives have the lower scores."""
    if predicted.all() or not predicted.any():
        return 0
    of_positives, of_negatives = np.median(scores[predicted]), np.median(scores[~predicted])
    if of_positives >= of_negatives:
        return 0
    # Where the two overlap least, so that columns that are simply reversed count in full.
    cut = np.quantile(scores, predicted.mean())
    return int(np.count_nonzero((scores > cut) != predicted))


def undefined_by_models(plan: Plan, rows: RowSet, result: Result, metrics: Sequence[str]) -> Iterator[Finding]:
    """It is the model's doing if a perfect one would have the value. Only an undefined value costs that tally."""
    undefined = defaultdict(list)
    for row in result.estimate_rows:
        if row["value"] is None and row["slice"] is None and row["metric"] in metrics:
            undefined[row["model"], row["metric"]].append(row)
    if not undefined:
        return
    perfect = next(rows.apply(_predicting_the_truth).tallies(plan)).tallies
    for (model, name), estimates in undefined.items():
        metric, tally = plan.metrics[name], perfect[plan.trainings[plan.names.index(model)][0]]
        with np.errstate(all="ignore"):
            values = metric.formula(LeftOut([tally], np.arange(0))).ravel()
        defined = dict(zip(plan.predictions.classes if metric.per_class else [None], np.isfinite(values), strict=True))
        if own := [row for row in estimates if defined[row["class"]]]:
            classes = [row["class"] for row in own if row["class"] is not None]
            kind = "undefined_by_model_in_classes" if classes else "undefined_by_model"
            yield finding(
                kind, [model], metric=name, label=metric.label, classes=classes, why=own[0]["undefined"] or ""
            )


def _predicting_the_truth(rows: Rows) -> Rows:
    outputs = (output if output.predicted is None else replace(output, predicted=rows.truth) for output in rows.outputs)
    return replace(rows, outputs=tuple(outputs))
