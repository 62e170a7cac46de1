"""A ranking's charts, and the warning about unjudged documents."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from evalreport.config.schema import Config
from evalreport.findings import finding
from evalreport.metrics.tally import Tally
from evalreport.result import ByK, ChartData, Finding, Gains, Result
from evalreport.rows import Array, Output
from evalreport.tasks.batch import Batch
from evalreport.tasks.items.task import ItemTask
from evalreport.tasks.ranking.decoding import main_metric
from evalreport.tasks.ranking.metrics import ALWAYS, CHARTED, CHARTED_K, CURVES, PRIMARY
from evalreport.tasks.task import Overview

_GAIN_EDGES = np.linspace(-1, 1, 21).round(1)
_JUDGED = "judged@10"
_NOTICEABLE = 0.02  # of the first ten documents


def _while_lists_last(curves: list[ByK]) -> list[ByK]:
    """Once no model finds more, NDCG falls only because the ideal list goes on."""
    recalls = (curve for curve in curves if curve["label"] == "Recall@k")
    last = max([10, *(curve["k"][curve["values"].index(curve["values"][-1])] for curve in recalls)])
    return [
        curve | {"k": curve["k"][:end], "values": curve["values"][:end]}
        for curve in curves
        for end in [bisect_right(curve["k"], last)]
    ]


class RankedQueries(ItemTask):
    primaries = (PRIMARY,)
    shown = tuple(name for name in ALWAYS if name != _JUDGED)
    curves, charted_k = CURVES, CHARTED_K

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.unit_metric = main_metric(config)

    def at_k(self, curve: str, k: int, output: Output) -> Array:
        return output.values[CHARTED[curve, k]]

    def tally(self, batch: Batch) -> list[Tally]:
        tallies, baseline = super().tally(batch), batch.rows.outputs[batch.job.baseline]
        for training in batch.job.charted - {batch.job.baseline}:
            gains = -self.severity(batch.rows, batch.rows.outputs[training], baseline)
            bins = np.searchsorted(_GAIN_EDGES[1:-1], gains, "right")
            tallies[training].extras["gains"] = batch.count(bins, len(_GAIN_EDGES) - 1, gains != 0)
        return tallies

    def charts(self, overview: Overview) -> ChartData:
        gains = [
            Gains(model=model, edges=_GAIN_EDGES.tolist(), shares=(weights / tally.total("weight")).tolist())
            for model, tally in overview.tallies.items()
            if (weights := tally.extras.get("gains")) is not None
        ]
        return ChartData(by_k=_while_lists_last(super().charts(overview)["by_k"]), gains=gains)

    def findings(self, result: Result) -> Iterator[Finding]:
        baseline = result.estimate(result.baseline, _JUDGED)
        for model in result.models:
            change = result.comparison(model["name"], _JUDGED)
            if baseline and change and change["outcome"] in ("worse", None) and (change["gain"] or 0) < -_NOTICEABLE:
                reference = 1 - (baseline["value"] or 0)
                share = reference - (change["gain"] or 0)
                yield finding("unjudged", [model["name"]], metric=_JUDGED, share=share, reference=reference)
