"""A scored task's tallies."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.config.schema import Config
from evalreport.metrics.metric import Metric
from evalreport.metrics.sorting import Ranking
from evalreport.metrics.tally import Tally
from evalreport.predictions import Predictions
from evalreport.rows import Array, Output, Rows
from evalreport.tasks.batch import Batch, Rankings
from evalreport.tasks.items.task import ItemTask
from evalreport.tasks.ranks import quantile_tally
from evalreport.tasks.scored.decoding import BEYOND_0_TO_1, NO_MARK
from evalreport.tasks.scored.metrics import named_passes, passes


class Scored(ItemTask):
    primaries = shown = ("mean",)
    unit_metric = "mean"
    curves = ("pass@k", "pass^k")
    charted_k = (1, 2, 3, 4, 5, 6, 8, 10, 16, 20, 32, 50, 64, 100, 128, 200, 256)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.better = 1 if config.task_settings["better"] == "higher" else -1

    def adapted(self, metrics: Mapping[str, Metric], predictions: Predictions) -> dict[str, Metric]:
        """A mean of right and wrong answers is a rate."""
        mean = metrics["mean"]
        if not predictions.counted.get(BEYOND_0_TO_1):
            mean = replace(mean, interval="bounded", sure_from=0)
            mean = mean if predictions.counted.get(NO_MARK) else replace(mean, kind="share")
        return super().adapted({**metrics, "mean": mean}, predictions)

    def also_shown(self, predictions: Predictions) -> list[str]:
        return [*named_passes(self.named_metrics), *(["median"] if predictions.counted.get(NO_MARK) else [])]

    def rankings(self, rows: Rows) -> Rankings:
        return {
            (training, "score"): partial(Ranking, np.asarray(output.predicted), None, rows.weights)
            for training, output in enumerate(rows.outputs)
        }

    def tally(self, batch: Batch) -> list[Tally]:
        def median(training: int) -> Tally:
            histogram = batch.rank((training, "score"), keep_rows=False).histogram
            return quantile_tally(batch, "median", np.asarray(batch.rows.outputs[training].predicted), histogram, 0.5)

        return [tally + median(training) for training, tally in enumerate(super().tally(batch))]

    def at_k(self, curve: str, k: int, output: Output) -> Array:
        samples = output.values["samples"]
        fewest = samples.min(initial=np.inf, where=samples > 0)
        return passes(curve == "pass^k", k, output) if 1 < fewest >= k else np.array(np.nan)
