"""What a task does with its rows. The engine, the alignment and the report are shared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Literal

import numpy as np

from evalreport.config.schema import Config, Threshold
from evalreport.metrics.metric import Array, Metric, Need, Term
from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.metrics.tally import Tally
from evalreport.predictions import Model, Predictions
from evalreport.result import ChartData, Finding, Result, Series
from evalreport.rows import Output, Rows
from evalreport.tasks.batch import Batch, Job, Key, Rankings


@dataclass(frozen=True)
class Overview:
    """All rows' tallies, from which charts are made."""

    tallies: Mapping[str, Tally]  # of each model's first training
    classes: Sequence[str]
    metrics: Mapping[str, Metric]
    notable: Sequence[int]  # the classes worth a curve

    @property
    def truth(self) -> Tally:
        """Any model's tally holds the facts about the truth."""
        return next(iter(self.tallies.values()))


@dataclass(frozen=True)
class BlindGuess:
    """A model that gives every row the same output."""

    description: str  # "always predicting the mean"
    rows: Callable[[Rows], Rows]  # these rows, or fewer that weigh the same, with that as their only output
    sums: Callable[[Batch, Output], Tally] = lambda batch, output: Tally()  # the task's own
    costs: list[float] | None = None  # per row, of always predicting each class


class Task:
    """How a task's rows are judged. One whose metrics all declare their terms needs only the first two fields."""

    primaries: tuple[str, ...]  # the default is the first that every model can give
    shown: tuple[str, ...]  # the main table
    unit_metric: str | None = None  # the one whose value for each unit `mistakes` compares, if it does
    may_be_a_series = False  # whether its rows are often forecasts of numbers, in the order of time

    def row_loss(self, metric: Metric) -> Term:
        """Each row's part in the metric's `loss`."""
        return metric.terms[metric.loss or ""]

    def __init__(self, config: Config) -> None:
        self.named_metrics = config.named_metrics

    def can_give(self, model: Model) -> set[Need]:
        return {"decisions"}

    def adapted(self, metrics: Mapping[str, Metric], predictions: Predictions) -> dict[str, Metric]:
        """The metrics as they suit these predictions."""
        return dict(metrics)

    def also_shown(self, predictions: Predictions) -> list[str]:
        return []

    def problems(self, config: Config, predictions: Predictions) -> list[str]:
        """What the config asks for and these predictions cannot give."""
        return []

    def threshold(self, model: Model) -> Threshold | None:
        """What cuts the model's scores, if anything does."""
        return None

    def decided_by(self, model: Model) -> Literal["prediction", "top"] | None:
        """Without a threshold."""
        return None

    def decide(self, output: Output, thresholds: Array | None) -> Array | None:
        return output.predicted

    def rankings(self, rows: Rows) -> Rankings:
        """What `tally` will ask its batch to rank."""
        return {}

    def second_histograms(self, job: Job) -> Callable[[Batch], dict[Key, RankHistogram]] | None:
        """Where a batch is a part of a slice: what else `tally` needs added up over all parts, once ranked."""
        return None

    def binning_error(self, job: Job, histogram: RankHistogram) -> float:
        """On a cluster: the most that ranking in bins moves the task's metrics, beyond what it moves an AUC by."""
        return 0

    def columns(self, rows: Rows, output: Output, classes: Sequence[str]) -> dict[str, Array]:
        """The truth and the output as a team's own function gets them. A matrix gives a column for each class."""
        roles = {"label": rows.truth, "prediction": output.predicted, "score": output.scores}
        found: dict[str, Array] = {}
        for role, data in (roles | {"confidence": output.confidence}).items():
            if data is not None:
                of_classes = {f"{role}_{name}": data[:, at] for at, name in enumerate(classes if data.ndim > 1 else ())}
                found |= of_classes or {role: data}
        return found

    def tally(self, batch: Batch) -> list[Tally]:
        """One for each output, with what the metrics need beyond their own terms."""
        return [Tally() for _ in batch.rows.outputs]

    def class_weights(self, tally: Tally) -> list[float]:
        return []

    def charts(self, overview: Overview) -> ChartData:
        return ChartData()

    def blind_guess(self, overview: Overview) -> BlindGuess | None:
        return None

    def findings(self, result: Result) -> Iterable[Finding]:
        return ()

    def tolerance(self, baseline: Tally) -> float | None:
        """The error that a row may have and still be right."""
        return None

    def mistakes(self, rows: Rows, output: Output, tolerance: float) -> Array:
        """Which rows an output gets wrong. Only their order between two outputs matters, so they may be degrees."""
        wrong: Array = rows.truth != output.predicted
        return wrong

    def severity(self, rows: Rows, output: Output, baseline: Output) -> Array | None:
        """How bad those mistakes are, if the output can tell."""
        return None


def task_of(config: Config) -> Task:
    task: Task = resolve_name(config.spec.evaluation)(config)
    return task


def series(values: Array) -> Series:
    return [None if value != value else value for value in np.asarray(values, np.float64).tolist()]


def number(value: float | Array) -> float | None:
    return float(value) if np.isfinite(value) else None


def with_constant(rows: Rows, predicted: Array, scores: Array | None = None, confidence: Array | None = None) -> Rows:
    """The rows with one output, the same for each."""

    def repeated(value: Array | None) -> Array | None:
        return None if value is None else np.broadcast_to(value, (len(rows), *value.shape))

    output = Output("", scores=repeated(scores), predicted=repeated(predicted), confidence=repeated(confidence))
    return replace(rows, outputs=(output,))
