"""What a worker does with one partition's rows, and with what the partitions give together.

Ranks take three passes: sketch the positives, count all rows on the cuts chosen from the sketches, and tally.
Quantiles add one, and so do a task's second histograms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.engine.dask.bins import Sketch, choose_cuts, error_bound, sketch, without_empty_cuts
from evalreport.engine.dask.workers import weighed
from evalreport.engine.scopes import ScopeTally, own_blocks, scope_rankings, scope_rows, tally_scope, with_weight
from evalreport.metrics.metric import Array
from evalreport.metrics.rank_histogram import CutPoints, RankHistogram, place
from evalreport.metrics.sorting import Ranking, sort_sides
from evalreport.metrics.tally import Tally, added
from evalreport.rows import Rows
from evalreport.stats.blocks import BLOCKS
from evalreport.tasks.batch import Batch, Job, Key
from evalreport.tasks.ranks import quantile_shares
from evalreport.tasks.task import Task

Place = tuple[int, Key]  # a scope, and one of its rankings


@dataclass(frozen=True)
class Stage:
    """As many scopes and rankings as a worker should hold the histograms of at once."""

    task: Task
    job: Job
    sizes: list[int]  # how many slices each slicing has
    scopes: range
    keys: tuple[Key, ...]
    bins: int

    def rows(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        return zip(self.scopes, scope_rows(rows, self.sizes, self.scopes), strict=True)

    def rankings(self, scope: int, scoped: Rows) -> Iterator[tuple[Place, Callable[[], Ranking]]]:
        """None for a scope without rows here."""
        rankings = scope_rankings(self.task, self.job, weighing) if len(weighing := with_weight(scoped)) else {}
        return (((scope, key), rankings[key]) for key in self.keys if key in rankings)


@dataclass(frozen=True)
class Outline:
    """What must be known of whole scopes before their rows can be counted."""

    sketches: dict[Place, Sketch]
    few: dict[int, Array | None]

    def __add__(self, other: "Outline") -> "Outline":
        few = {scope: _few_of_both(units, other.few[scope]) for scope, units in self.few.items()}
        return Outline(added(self.sketches, other.sketches), few)


@dataclass(frozen=True)
class Counted:
    histograms: dict[Place, RankHistogram]
    few: dict[int, Array | None]
    errors: dict[int, float]  # by scope


weighed(Sketch, Outline, Counted, CutPoints, RankHistogram, Tally, ScopeTally)


def _few_of_both(first: Array | None, second: Array | None) -> Array | None:
    both = None if first is None or second is None else np.union1d(first, second)
    return None if both is None or len(both) > BLOCKS else both


def outline(stage: Stage, rows: Rows) -> Outline:
    found = Outline({}, {})
    for scope, scoped in stage.rows(rows):
        found.few[scope] = own_blocks(stage.job, scoped)
        found.sketches.update({at: sketch(ranking(), stage.bins) for at, ranking in stage.rankings(scope, scoped)})
    return found


def look_closer(stage: Stage, rows: Rows, whole: Outline) -> dict[tuple[Place, float], Sketch]:
    """With many rows, a quantile's whole interval lies within one bin."""
    return {
        (at, share): sketch(ranking(), stage.bins, whole.sketches[at].around(share))
        for scope, scoped in stage.rows(rows)
        for at, ranking in stage.rankings(scope, scoped)
        if not whole.sketches[at].whole
        for share in quantile_shares(stage.job, at[1])
    }


def cuts(stage: Stage, whole: Outline, closer: Mapping[tuple[Place, float], Sketch]) -> dict[Place, CutPoints]:
    def near(at: Place) -> list[Sketch]:
        return [closer[at, share] for share in quantile_shares(stage.job, at[1]) if (at, share) in closer]

    return {at: choose_cuts(overall, near(at)) for at, overall in whole.sketches.items()}


def count(stage: Stage, rows: Rows, chosen: Mapping[Place, CutPoints]) -> dict[Place, RankHistogram]:
    return {
        at: place(*sort_sides(ranking(), keep_rows=False), chosen[at]).histogram
        for scope, scoped in stage.rows(rows)
        for at, ranking in stage.rankings(scope, scoped)
    }


def settle(stage: Stage, whole: Outline, histograms: Mapping[Place, RankHistogram]) -> Counted:
    errors = dict.fromkeys(whole.few, 0.0)
    for scope, key in whole.sketches:
        histogram = histograms[scope, key]
        errors[scope] = max(errors[scope], error_bound(histogram), stage.task.binning_error(stage.job, histogram))
    return Counted({at: without_empty_cuts(histogram) for at, histogram in histograms.items()}, whole.few, errors)


def count_again(
    stage: Stage, second: Callable[[Batch], dict[Key, RankHistogram]], rows: Rows, *counted: Counted
) -> dict[Place, RankHistogram]:
    histograms, found = _by_scope(stage, counted), {}
    for scope, scoped in stage.rows(rows):
        if len(scoped := with_weight(scoped)):
            batch = Batch(stage.job, scoped, None, scope_rankings(stage.task, stage.job, scoped), histograms.pop(scope))
            found.update({(scope, key): histogram for key, histogram in second(batch).items()})
    return found


def _by_scope(stage: Stage, counted: Sequence[Counted]) -> dict[int, dict[Key, RankHistogram]]:
    histograms: dict[int, dict[Key, RankHistogram]] = {scope: {} for scope in stage.scopes}
    for some in counted:
        for (scope, key), histogram in some.histograms.items():
            # A copy, so that what is cached on it does not pile up in the worker's memory.
            histograms[scope][key] = replace(histogram)
    return histograms


def tally(stage: Stage, rows: Rows, *counted: Counted) -> dict[int, ScopeTally]:
    histograms = _by_scope(stage, counted)
    return {
        scope: tally_scope(stage.task, stage.job, scope, scoped, counted[0].few[scope], histograms.pop(scope))
        for scope, scoped in stage.rows(rows)
    }
