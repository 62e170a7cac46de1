"""Each row has a number to predict."""

from functools import partial

import numpy as np

from evalreport.metrics.ladder import Ladder, Ranked
from evalreport.metrics.metric import Array
from evalreport.metrics.regression import ROW_LOSSES, truth_variance
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.predictions import Output, Rows
from evalreport.result import Trivial
from evalreport.tasks.batch import TRUTH, Batch, Rankings
from evalreport.tasks.ranks import quantile_tally
from evalreport.tasks.residuals import charts, residual_tallies
from evalreport.tasks.task import Overview, Task


def _predicted(output: Output) -> Array:
    assert output.predicted is not None
    return output.predicted


def _distance(rows: Rows, output: Output) -> Array:
    distance: Array = np.abs(_predicted(output) - rows.truth)
    return distance


def rankings(rows: Rows) -> Rankings:
    found: Rankings = {(TRUTH, "value"): partial(Ranking, rows.truth, None, rows.weights)}
    for run, output in enumerate(rows.outputs):
        found[run, "value"] = partial(Ranking, _predicted(output), None, rows.weights)
        found[run, "distance"] = partial(lambda out: Ranking(_distance(rows, out), None, rows.weights), output)
    return found


def _ranks(ranked: Ranked) -> Array:
    ranks = np.empty(len(ranked.positives))
    ranks[ranked.positives.rows] = ranked.of_positives(ranked.ladder.mid_ranks())
    return ranks


def _rank_shifts(batch: Batch, ranked: Ranked, own: Array, other: Array, moments: Array) -> Array:
    """Each block's pull on Spearman's correlation through the ranks of the rows above its own."""
    _, _, own_squares, other_squares, products = moments
    if not own_squares * other_squares or batch.blocks is None:
        return np.zeros(batch.block_count)
    side = ranked.positives
    weights = 1 if side.weights is None else side.weights
    slopes = (other - own * (products / own_squares)).take(side.rows) * weights
    running = np.append(0, np.cumsum(slopes))
    edges = running[np.append(ranked.first, len(side))]
    pulls = ranked.of_positives(running[-1] - (edges[:-1] + edges[1:]) / 2) * weights
    scale = np.sqrt(own_squares * other_squares) * ranked.ladder.sides[1]
    shifts: Array = np.bincount(batch.blocks.take(side.rows), pulls, batch.block_count) / scale
    return shifts


def _spearman_tally(batch: Batch, truth: Ranked, truth_ranks: Array, predicted: Ranked) -> Tally:
    ranks = _ranks(predicted)
    sums = _moments(batch, truth_ranks, ranks)
    moments = sums.sum(axis=0)
    shifts = _rank_shifts(batch, truth, truth_ranks, ranks, moments)
    shifts += _rank_shifts(batch, predicted, ranks, truth_ranks, moments[[1, 0, 3, 2, 4]])
    return Tally({"ranks": sums}, {"rank_shift": 0.0}, {"rank_shift": shifts})


def _middle(ladder: Ladder) -> float:
    return float(ladder.quantiles(0.5, weighted=True))


def _moments(batch: Batch, a: Array, b: Array) -> Array:
    return np.column_stack([batch.add(a), batch.add(b), batch.add(a * a), batch.add(b * b), batch.add(a * b)])


def _sums(truth_middle: float, predicted_middle: float, batch: Batch, output: Output) -> Tally:
    truth, predicted = batch.rows.truth, _predicted(output)
    a, b = truth - truth_middle, predicted - predicted_middle
    sums = {name: batch.add(loss(truth, predicted)) for name, loss in ROW_LOSSES.items()}
    return Tally(sums | {"values": _moments(batch, a, b), "errors": _moments(batch, a, b - a)})


def tally(batch: Batch) -> list[Tally]:
    ranked_truth = batch.rank((TRUTH, "value"), keep_rows=True)
    truth, truth_ranks = ranked_truth.ladder, _ranks(ranked_truth)
    truth_middle = _middle(truth)
    # Rounding may leave a constant's mean a hair off, but never its distance from the middle.
    offsets = truth.rungs.scores - truth_middle
    mean_offset = np.average(offsets, weights=truth.hits)
    facts = {"truth_deviation": np.average(np.abs(offsets - mean_offset), weights=truth.hits)}

    def of_output(run: int) -> Tally:
        output = batch.rows.outputs[run]
        ranked = batch.rank((run, "value"), keep_rows=True)
        tally = batch.by_chunks(partial(_sums, truth_middle, _middle(ranked.ladder)), output)
        tally += _spearman_tally(batch, ranked_truth, truth_ranks, ranked)
        distances = batch.rank((run, "distance"), keep_rows=False).ladder
        tally.fixed.update(facts, max_error=distances.span[1], predicted_span=ranked.ladder.span)
        tally.fixed["usual_error"] = float(distances.quantiles(0.995, weighted=True))
        return tally + quantile_tally(batch, "median_ae", _distance(batch.rows, output), distances, 0.5)

    tallies = list(batch.each(of_output, range(len(batch.rows.outputs))))
    return residual_tallies(batch, truth, tallies) if batch.job.charted else tallies


def trivial(overview: Overview) -> Trivial:
    tally = overview.truth
    variance = float(truth_variance({name: tally.total(name) for name in ("values", "weight")}))
    values: dict[str, float | None] = {"mse": variance, "rmse": variance**0.5, "bias": 0.0}
    values["mae"] = float(tally.fixed["truth_deviation"])
    if variance > 0:
        values |= {"r2": 0.0, "explained_variance": 0.0}
    return Trivial(description="always predicting the mean", values=values)


TASK = Task(
    primaries=("rmse",),
    shown=("rmse", "mae", "r2", "bias", "median_ae", "mape", "spearman"),
    can_give=lambda _: {"decisions"},
    decide=lambda output, _: output.predicted,
    rankings=rankings,
    tally=tally,
    charts=charts,
    trivial=trivial,
    mistakes=lambda rows, output, tolerance: _distance(rows, output) > tolerance,
    severity=lambda rows, output, baseline: _distance(rows, output) - _distance(rows, baseline),
)
