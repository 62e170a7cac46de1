"""Which of many classes a table or a chart shows."""

from collections.abc import Sequence
from itertools import chain
from math import inf

from evalreport.result import Result


def classes(result: Result, models: Sequence[str], among: Sequence[str], most: int) -> list[str]:
    """All in their order if they are few; else by turns the lowest F1 and the widest gap between these models."""
    if len(among) <= most:
        return list(among)
    metric = "f1" if any(result.estimate(model, "f1", cls=among[0]) for model in models) else "average_precision"
    scores = {}
    for cls in among:
        estimates = (result.estimate(model, metric, cls=cls) for model in models)
        scores[cls] = [estimate["value"] for estimate in estimates if estimate and estimate["value"] is not None]
    held = {cls["name"] for cls in result.classes if cls["rows"]}
    worst = sorted(among, key=lambda cls: min(scores[cls], default=inf) if cls in held else inf)
    changed = sorted(worst, key=lambda cls: min(scores[cls], default=0) - max(scores[cls], default=0))
    chosen = list(dict.fromkeys(chain.from_iterable(zip(worst, changed, strict=True))))[:most]
    return [cls for cls in worst if cls in chosen]
