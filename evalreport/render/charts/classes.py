"""Results class by class. Of many classes, those that matter: the worst and the most changed."""

from collections.abc import Sequence
from itertools import chain
from math import inf

from evalreport.render import numbers, theme
from evalreport.render.charts import forest
from evalreport.render.charts.binary import precision_recall_plot, roc_plot
from evalreport.render.charts.chart import (
    Variants,
    Words,
    chart,
    interval_words,
    label,
    listed,
    model_keys,
    value,
    values_in_words,
)
from evalreport.render.charts.forest import Row
from evalreport.render.charts.sheet import LINE, Sheet
from evalreport.result import Result

_MOST_ROWS = 12
_MOST_CURVES = 4


def _that_matter(result: Result, among: Sequence[str], most: int) -> list[str]:
    """All classes if they are few; else by turns the lowest F1 and the largest change in it."""
    if len(among) <= most:
        return list(among)
    models = theme.featured(result)
    metric = "f1" if any(result.estimate(model, "f1", cls=among[0]) for model in models) else "average_precision"
    held = {cls["name"] for cls in result.classes if cls["rows"]}
    scores = {
        c: [v for model in models if (v := value(result, model, metric, c)) is not None] for c in among if c in held
    }
    worst = sorted(scores, key=lambda cls: sum(scores[cls]) / len(scores[cls]) if scores[cls] else inf)
    changed = sorted(scores, key=lambda cls: min(scores[cls], default=0) - max(scores[cls], default=0))
    by_turns = chain.from_iterable(zip(worst, changed if len(models) > 1 else worst, strict=True))
    chosen = list(dict.fromkeys(by_turns))[:most]
    return [cls for cls in worst if cls in chosen]


def _class_variants(result: Result) -> Variants:
    if result.task not in ("multiclass", "multilabel"):
        return []
    first, models = result.classes[0]["name"], theme.featured(result)
    present = [
        metric
        for metric in ("f1", "precision", "recall", "average_precision", "roc_auc")
        if any(result.estimate(model, metric, cls=first) for model in models)
    ]
    return [{"metric": metric} for metric in present[:3]]


@chart(_class_variants)
def classes(sheet: Sheet, result: Result, metric: str) -> Words:
    sizes = {cls["name"]: cls["rows"] for cls in result.classes}
    shown, looks = _that_matter(result, list(sizes), _MOST_ROWS), theme.looks(result)
    models = [model for model in theme.featured(result) if result.estimate(model, metric, cls=shown[0])]
    if not models:
        raise ValueError(f"The result has no {metric!r} for each class.")
    rows = [
        Row(c, [forest.point(result.estimate(m, metric, cls=c), looks[m]) for m in models], [numbers.count(sizes[c])])
        for c in shown
    ]
    layout = forest.columns(sheet, rows, ["weight" if result.evidence["weighted"] else "rows"])
    sheet.text(layout.left, sheet.y + LINE / 2, label(result, metric), bold=True)
    sheet.y += LINE + 1
    forest.forest(sheet, rows, forest.scale_for(rows, "", "share"), layout)
    sheet.legend(model_keys(result, models, line=False))
    if len(shown) < len(sizes):
        which = "worst and most changed" if len(models) > 1 else "worst"
        sheet.note(f"The {len(shown)} {which} of {numbers.count(len(sizes))} classes.")
    known = [
        (p.value, row.label, m) for row in rows for p, m in zip(row.points, models, strict=True) if p.value is not None
    ]
    lowest = [f"{cls} {score:.2f} ({model})" for score, cls, model in sorted(known)[:3]]
    return Words(
        f"{label(result, metric)} by class",
        f"An average can hide a class that a model fails on: look for points far to the left.{interval_words(result)}",
        f"{label(result, metric)} of each model in {len(shown)} classes. The lowest: {listed(lowest)}.",
    )


def _curve_variants(result: Result) -> Variants:
    curves = result.charts.get("curves", []) if result.task != "binary" else []
    among = list(dict.fromkeys(curve["class"] for curve in curves if curve["class"] is not None))
    return [{"cls": cls} for cls in _that_matter(result, among, _MOST_CURVES)]


@chart(_curve_variants)
def class_curve(sheet: Sheet, result: Result, cls: str, curve: str = "precision_recall") -> Words:
    """`curve="roc"` gives the ROC curve."""
    curves = [found for found in result.charts["curves"] if found["class"] == cls]
    if not curves or curve not in ("precision_recall", "roc"):
        raise ValueError(f"The result has no {curve!r} curve for the class {cls!r}.")
    sheet.heading(cls, list({found["class"] or "": None for found in result.charts["curves"]}))
    if curve == "roc":
        title, corner, metric, models = "ROC curve", "left", "roc_auc", roc_plot(sheet, result, curves)
    else:
        # At the lowest threshold every row is flagged, so precision is the class's share.
        models = precision_recall_plot(sheet, result, curves, curves[0]["precision"][-1])
        title, corner, metric = "Precision against recall", "right", "average_precision"
    return Words(
        f"{title}, by class",
        f"One class against the rest: nearer the top {corner} is better, and a marker is the model's actual answers.",
        f"{title} for the class {cls}. {values_in_words(result, metric, models, cls)}",
    )
