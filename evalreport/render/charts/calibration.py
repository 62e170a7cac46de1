"""Whether probabilities mean what they say."""

import numpy as np

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.binary import square
from evalreport.render.charts.chart import Words, chart, model_keys, once, values_in_words
from evalreport.render.charts.scale import unit
from evalreport.render.charts.sheet import Sheet
from evalreport.result import Calibration, Result

_FEW_ROWS = 20


@chart("calibration", lambda result: once(result.charts.get("calibration")))
def calibration(sheet: Sheet, result: Result) -> Words:
    bins = {found["model"]: found for found in result.charts["calibration"]}
    titles = ("Predicted probability", "Share that is positive")
    if result.task == "multiclass":
        titles = ("Confidence in the answer", "Share that is right")
    plot = sheet.plot(unit(titles[0]), unit(titles[1]), min(square(sheet), 124), columns=True)
    plot.guide([0, 1], [0, 1])
    looks, least = theme.looks(result), min(_FEW_ROWS, result.rows // 4)
    series = {model: _pooled(found, least / result.rows) for model, found in bins.items()}
    plot.lines(series, looks)
    for model in (model for model in series if looks[model].featured):
        plot.add(marks.points(*series[model], looks[model], size=4), f"{model}: bins")
    sheet.legend(model_keys(result, bins))
    if any(len(series[model][0]) < len(found["shares"]) for model, found in bins.items()):
        sheet.note(f"Bins of under {least} rows are pooled with their neighbours.")
    return Words(
        "Calibration",
        "On the diagonal, 0.8 comes true 8 times in 10; this matters when scores are used as probabilities.",
        f"{titles[1]} against {titles[0].lower()}. {values_in_words(result, 'ece', bins)}",
    )


def _pooled(bins: Calibration, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Joins neighbours until each holds this share, since a bin of a few rows lands almost anywhere."""
    shares, starts, held = np.array(bins["shares"]), [0], 0.0
    for at, share in enumerate(shares):
        if min(held, shares[at:].sum()) >= least - 1e-12 and held:
            starts.append(at)
            held = 0
        held += share
    weights = np.add.reduceat(shares, starts)
    x, y = (np.add.reduceat(shares * values, starts) / weights for values in (bins["predicted"], bins["observed"]))
    return x, y
