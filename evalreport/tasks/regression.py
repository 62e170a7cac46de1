"""Each row has a number to predict."""

from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.metrics.ladder import Ladder, Ranked
from evalreport.metrics.metric import Array
from evalreport.metrics.regression import ROW_LOSSES, truth_variance
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.predictions import Output, Rows
from evalreport.result import Trivial
from evalreport.tasks.batch import TRUTH, Batch, Key, Rankings
from evalreport.tasks.ranks import quantile_tally
from evalreport.tasks.residuals import charts, residual_tallies
from evalreport.tasks.task import Overview, Task

BY_TRUTH, BY_PREDICTION = "ranks by truth", "ranks by prediction"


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


def _crossed(ranked: Ranked, other_ranks: Array) -> Ladder:
    """Its ladder, with each rung's sum of the other column's ranks in place of its hits."""
    side = ranked.positives
    running = np.append(0, np.cumsum(other_ranks.take(side.rows) * (1 if side.weights is None else side.weights)))
    return replace(ranked.ladder, hits=np.diff(running[np.append(ranked.first, len(side))]))


def crossed_ladders(batch: Batch) -> dict[Key, Ladder]:
    """Where the rows are only a part of a slice, `Batch.ladders` must also hold these, added up over all parts."""
    ladders: dict[Key, Ladder] = {}
    truth = batch.rank((TRUTH, "value"), keep_rows=True)
    truth_ranks = _ranks(truth)
    for run in range(len(batch.rows.outputs)):
        predicted = batch.rank((run, "value"), keep_rows=True)
        ladders[run, BY_TRUTH] = _crossed(truth, _ranks(predicted))
        ladders[run, BY_PREDICTION] = _crossed(predicted, truth_ranks)
    return ladders


def _rank_shifts(batch: Batch, key: Key, ranked: Ranked, other: Ladder, other_ranks: Array) -> Array:
    """Each block's pull on Spearman's correlation through the ranks of the rows above its own."""
    if batch.blocks is None:
        return np.zeros(batch.block_count)
    side, hits, own = ranked.positives, ranked.ladder.hits, ranked.ladder.mid_ranks()
    own_squares, other_squares = (hits * own**2).sum(), (other.hits * other.mid_ranks() ** 2).sum()
    if not own_squares * other_squares:
        return np.zeros(batch.block_count)
    others = (_crossed(ranked, other_ranks) if batch.ladders is None else batch.ladders[key]).hits
    slopes = others - hits * own * ((own * others).sum() / own_squares)
    pulls = ranked.of_positives(np.cumsum(slopes[::-1])[::-1] - slopes / 2)
    scale = np.sqrt(own_squares * other_squares) * ranked.ladder.sides[1]
    weighted = pulls if side.weights is None else pulls * side.weights
    shifts: Array = np.bincount(batch.blocks.take(side.rows), weighted, batch.block_count) / scale
    return shifts


def _spearman_tally(batch: Batch, run: int, truth: Ranked, truth_ranks: Array, predicted: Ranked) -> Tally:
    ranks = _ranks(predicted)
    shifts = _rank_shifts(batch, (run, BY_TRUTH), truth, predicted.ladder, ranks)
    shifts += _rank_shifts(batch, (run, BY_PREDICTION), predicted, truth.ladder, truth_ranks)
    return Tally({"ranks": _moments(batch, truth_ranks, ranks)}, {"rank_shift": 0.0}, {"rank_shift": shifts})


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
        tally += _spearman_tally(batch, run, ranked_truth, truth_ranks, ranked)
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
