"""Tallies of quantiles, which need the rows in order."""

from functools import partial

import numpy as np

from evalreport.metrics.measures import measure_name, quantile_of
from evalreport.metrics.metric import Array
from evalreport.metrics.rank_histogram import RankHistogram
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.rows import Rows
from evalreport.tasks.batch import Batch, Job, Key, Rankings


def quantile_tally(batch: Batch, name: str, values: Array, histogram: RankHistogram, share: float) -> Tally:
    """A quantile moves with the share of rows below it, by the slope of the quantile function there."""
    quantiles = partial(histogram.quantiles, weighted=batch.rows.weights is not None)
    value = float(quantiles(share))
    if batch.blocks is None:
        return Tally(fixed={name: value})
    noise = np.sqrt(share * (1 - share) / histogram.counts[1])
    shares = np.clip(share + noise * np.sinh(np.linspace(-5, 5, 101)), 0, 1)
    near = np.clip([share - 2 * noise, share + 2 * noise], 0, 1)
    scores = histogram.cuts.scores
    lower, upper = (
        histogram.hits[: np.searchsorted(scores, value, side)].sum() / histogram.sides[1] for side in ("left", "right")
    )
    # The last bound keeps a cluster's narrow bins from passing for ties.
    tied = upper - lower > max(noise, 2.5 / histogram.counts[1], 1e-3)
    rise = np.ptp(quantiles(near))
    if tied:
        # The quantile then stays put or jumps a whole step, which is twice what a slope would suggest.
        at = int(np.searchsorted(scores, value))
        rise = 2 * rise or (np.diff(scores[max(at - 1, 0) : at + 2]).min() / 10 if len(scores) > 1 else 0)
    slope = rise / max(np.ptp(near), 1e-12)
    # A row that ties with the quantile counts as far below it as keeps the share exact.
    tie = np.clip((share - lower) / (upper - lower), 0, 1) if upper > lower else 0
    below = (values < value) + tie * (values == value)
    influences = batch.add(lower + tie * (upper - lower) - below) * slope / histogram.sides[1]
    shape = {
        "offsets": (shares - share) * slope,
        "moves": quantiles(shares) - value,
        "slope": slope,
        "share": share,
        "tied": float(tied),
    }
    return Tally(
        fixed={name: value} | {f"{name} {part}": np.asarray(v) for part, v in shape.items()},
        influences={name: influences},
    )


def measure_rankings(rows: Rows, job: Job) -> Rankings:
    columns = {column for column, summary in job.options.measures if quantile_of(summary) is not None}
    return {
        (training, f"measure {column}"): partial(Ranking, output.measures[column], None, rows.weights)
        for training, output in enumerate(rows.outputs)
        for column in sorted(columns & output.measures.keys())
    }


def quantile_shares(job: Job, key: Key) -> list[float]:
    """The quantiles of a ranking that are metrics."""
    if key[1] == "distance":
        return [0.5]
    shares = (quantile_of(summary) for column, summary in job.options.measures if key[1] == f"measure {column}")
    return [share for share in shares if share is not None]


def measure_tally(batch: Batch, training: int) -> Tally:
    tally, measures = Tally(), batch.rows.outputs[training].measures
    histograms: dict[str, RankHistogram] = {}
    for column, summary in batch.job.options.measures:
        name, share = measure_name(column, summary), quantile_of(summary)
        if column not in measures or share is None:
            continue
        if column not in histograms:
            histograms[column] = batch.rank((training, f"measure {column}"), keep_rows=False).histogram
        tally += quantile_tally(batch, name, measures[column], histograms[column], share)
    return tally
