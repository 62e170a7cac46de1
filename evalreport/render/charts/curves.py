"""The curves of single classes, each against the rest."""

from evalreport.render import picking, theme
from evalreport.render.charts.binary import precision_recall_plot, roc_plot
from evalreport.render.charts.chart import Variants, Words, always, chart, values_in_words
from evalreport.render.charts.sheet import Sheet
from evalreport.result import Result

_MOST_CURVES = 6


def _curve_variants(result: Result) -> Variants:
    curves = result.charts.get("curves", []) if result.task != "binary" else []
    among = list(dict.fromkeys(curve["class"] for curve in curves if curve["class"] is not None))
    return [{"cls": cls} for cls in picking.classes(result, theme.featured(result), among, _MOST_CURVES)]


@chart("classes", _curve_variants, slim=always)
def class_curve(sheet: Sheet, result: Result, cls: str, curve: str = "precision_recall") -> Words:
    """`curve="roc"` gives the ROC curve."""
    curves = [found for found in result.charts["curves"] if found["class"] == cls]
    if not curves or curve not in ("precision_recall", "roc"):
        raise ValueError(f"The result has no {curve!r} curve for the class {cls!r}.")
    among = list({found["class"] or "": None for found in result.charts["curves"]})
    sheet.heading(f"Class {cls}" if cls.isdigit() else cls, among)
    if curve == "roc":
        title, corner, metric, models = "ROC curve", "left", "roc_auc", roc_plot(sheet, result, curves)
    else:
        # At the lowest threshold every row is flagged, so precision is the class's share.
        models = precision_recall_plot(sheet, result, curves, curves[0]["precision"][-1])
        title, corner, metric = "Precision against recall", "right", "average_precision"
    return Words(
        f"{title}, by class",
        f"One class against the rest: nearer the top {corner} is better, and markers are the models’ own answers.",
        f"{title} for the class {cls}. {values_in_words(result, metric, models, cls)}",
    )
