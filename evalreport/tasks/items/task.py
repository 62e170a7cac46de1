"""A unit is won or lost by its main value, and metrics with a parameter are drawn against it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np

from evalreport.metrics.metric import Metric
from evalreport.metrics.tally import Tally
from evalreport.predictions import Predictions
from evalreport.result import ByK, ChartData
from evalreport.rows import Array, Output, Rows
from evalreport.stats.moments import Moments
from evalreport.tasks.batch import Batch
from evalreport.tasks.task import Overview, Task

_ROUNDING = 12  # decimals: a mean of samples depends on their order in its last digits


class ItemTask(Task):
    better = 1  # -1 where a lower value is better
    curves: tuple[str, ...]  # the labels of the metrics that are drawn against k
    charted_k: tuple[int, ...]

    def at_k(self, curve: str, k: int, output: Output) -> Array:
        """Each unit's value, NaN where it has none."""
        raise NotImplementedError

    def adapted(self, metrics: Mapping[str, Metric], predictions: Predictions) -> dict[str, Metric]:
        """Every plain mean, also a measure's, gets the standard error and the test that the field's tools give."""
        return {name: replace(m, test="paired_t") if name in m.terms else m for name, m in metrics.items()}

    def columns(self, rows: Rows, output: Output, classes: Sequence[str]) -> dict[str, Array]:
        return {**output.values, "score": np.asarray(output.predicted)}

    def tally(self, batch: Batch) -> list[Tally]:
        job, rows = batch.job, batch.rows
        tallies = [Tally() for _ in rows.outputs]
        weights = 1 if rows.weights is None else rows.weights
        for training, curve in product(job.charted, self.curves):
            values = (self.at_k(curve, k, rows.outputs[training]) for k in self.charted_k)
            tallies[training].extras[curve] = np.array([np.sum(of_units * weights) for of_units in values])
        for name, term in job.terms[0].items() if "paired_t" in job.exact_tests else ():
            tallies[0].extras[f"{name} moments"] = Moments.of([term(rows, output) for output in rows.outputs])
        return tallies

    def charts(self, overview: Overview) -> ChartData:
        found = []
        for (model, tally), curve in product(overview.tallies.items(), self.curves):
            means = tally.extras[curve] / tally.total("weight")
            if len(ks := list(compress(self.charted_k, np.isfinite(means)))) > 1:
                found.append(ByK(model=model, label=curve, k=ks, values=means[np.isfinite(means)].tolist()))
        return ChartData(by_k=found)

    def mistakes(self, rows: Rows, output: Output, tolerance: float) -> Array:
        loss: Array = np.round(-self.better * np.asarray(output.predicted), _ROUNDING)
        return loss

    def severity(self, rows: Rows, output: Output, baseline: Output) -> Array:
        loss: Array = self.better * (np.asarray(baseline.predicted) - np.asarray(output.predicted))
        return loss
