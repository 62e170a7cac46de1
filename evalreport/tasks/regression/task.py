"""A regression's tallies and blind guess."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evalreport.metrics.metric import Array
from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.result import ChartData
from evalreport.rows import Output, Rows
from evalreport.stats.tails import tail_of
from evalreport.tasks.batch import TRUTH, Batch, Job, Key, Rankings
from evalreport.tasks.ranks import quantile_tally
from evalreport.tasks.regression import residuals
from evalreport.tasks.regression.correlation import crossed_histograms, mid_ranks, moments, spearman_tally
from evalreport.tasks.task import BlindGuess, Overview, Task, with_constant

# A row counts as wrong if its error is more than this many times the baseline's mean.
LARGE_ERROR = 2
# Ranking an output takes about 70 bytes a row.
MOST_ROWS_TO_RANK_TWO_AT_ONCE = 4_000_000


def _predicted(output: Output) -> Array:
    assert output.predicted is not None
    return output.predicted


def _distance(rows: Rows, output: Output) -> Array:
    distance: Array = np.abs(_predicted(output) - rows.truth)
    return distance


def _middle(histogram: RankHistogram) -> float:
    return float(histogram.quantiles(0.5, weighted=True))


def _sums(truth_middle: float, predicted_middle: float, batch: Batch, output: Output) -> Tally:
    a, b = batch.rows.truth - truth_middle, _predicted(output) - predicted_middle
    return Tally({"values": moments(batch, a, b), "errors": moments(batch, a, b - a)})


def _each_output(batch: Batch, work: Callable[[int], Tally]) -> list[Tally]:
    trainings = range(len(batch.rows.outputs))
    return list(
        batch.each(work, trainings) if len(batch.rows) <= MOST_ROWS_TO_RANK_TWO_AT_ONCE else map(work, trainings)
    )


def _correlations(batch: Batch) -> tuple[RankHistogram, list[Tally]]:
    """The truth's histogram, and each output's tallies that need its values in order."""
    truth = batch.rank((TRUTH, "value"), keep_rows=True)
    truth_ranks, truth_middle = mid_ranks(truth), _middle(truth.histogram)

    def of_output(training: int) -> Tally:
        ranked = batch.rank((training, "value"), keep_rows=True)
        tally = batch.by_chunks(partial(_sums, truth_middle, _middle(ranked.histogram)), batch.rows.outputs[training])
        tally.fixed.update(truth_middle=truth_middle, predicted_span=ranked.histogram.span)
        return tally + spearman_tally(batch, training, truth, truth_ranks, ranked)

    return truth.histogram, _each_output(batch, of_output)


def _errors(batch: Batch, training: int) -> Tally:
    distances = batch.rank((training, "distance"), keep_rows=False).histogram
    fixed = {
        "max_error": distances.span[1],
        "squared_error tail": tail_of(distances).squared(),
        "usual_error": float(distances.quantiles(0.995, weighted=True)),
    }
    median = quantile_tally(batch, "median_ae", _distance(batch.rows, batch.rows.outputs[training]), distances, 0.5)
    return Tally(fixed=fixed) + median


class Regression(Task):
    primaries = ("rmse",)
    shown = ("rmse", "mae", "r2", "bias", "median_ae", "mape", "spearman")
    may_be_a_series = True

    def rankings(self, rows: Rows) -> Rankings:
        found: Rankings = {(TRUTH, "value"): partial(Ranking, rows.truth, None, rows.weights)}
        for training, output in enumerate(rows.outputs):
            found[training, "value"] = partial(Ranking, _predicted(output), None, rows.weights)
            found[training, "distance"] = partial(lambda out: Ranking(_distance(rows, out), None, rows.weights), output)
        return found

    def second_histograms(self, job: Job) -> Callable[[Batch], dict[Key, RankHistogram]]:
        return crossed_histograms

    def tally(self, batch: Batch) -> list[Tally]:
        truth, tallies = _correlations(batch)
        errors = _each_output(batch, partial(_errors, batch))
        tallies = [first + second for first, second in zip(tallies, errors, strict=True)]
        return residuals.residual_tallies(batch, truth, tallies) if batch.job.charted else tallies

    def charts(self, overview: Overview) -> ChartData:
        return residuals.charts(overview)

    def blind_guess(self, overview: Overview) -> BlindGuess:
        tally = overview.truth
        middle = tally.fixed["truth_middle"]
        mean = middle + tally.total("values")[0] / tally.total("weight")
        return BlindGuess(
            "always predicting the mean",
            partial(with_constant, predicted=np.array(mean)),
            lambda batch, output: batch.by_chunks(partial(_sums, middle, mean), output),
        )

    def tolerance(self, baseline: Tally) -> float:
        return float(LARGE_ERROR * baseline.total("absolute_error") / baseline.total("weight"))

    def mistakes(self, rows: Rows, output: Output, tolerance: float) -> Array:
        return _distance(rows, output) > tolerance

    def severity(self, rows: Rows, output: Output, baseline: Output) -> Array:
        growth: Array = _distance(rows, output) - _distance(rows, baseline)
        return growth
