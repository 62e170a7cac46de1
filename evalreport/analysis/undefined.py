"""Whether a model or the truth leaves a value undefined. If it is the model, a perfect one would have the value."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalreport.engine.plan import Plan
from evalreport.engine.rowset import RowSet
from evalreport.findings import finding
from evalreport.result import Finding, Result
from evalreport.rows import Rows
from evalreport.stats.sample import LeftOut


def undefined_by_models(plan: Plan, rows: RowSet, result: Result, metrics: Sequence[str]) -> Iterator[Finding]:
    """On all rows. It tallies them again, but only where one of these metrics is undefined."""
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
