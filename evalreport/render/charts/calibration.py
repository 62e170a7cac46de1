"""Whether probabilities mean what they say."""

import numpy as np

from evalreport.render import theme
from evalreport.render.charts import marks
from evalreport.render.charts.binary import square
from evalreport.render.charts.chart import Words, chart, model_keys, once, values_in_words
from evalreport.render.charts.scale import unit
from evalreport.render.charts.sheet import Sheet
from evalreport.result import Result

_FEW_ROWS = 20


@chart(lambda result: once(result.charts.get("calibration")))
def calibration(sheet: Sheet, result: Result) -> Words:
    bins = {found["model"]: found for found in result.charts["calibration"]}
    titles = ("Predicted probability", "Share that is positive")
    if result.task == "multiclass":
        titles = ("Confidence in the answer", "Share that is right")
    plot = sheet.plot(unit(titles[0]), unit(titles[1]), square(sheet), columns=True)
    plot.guide([0, 1], [0, 1])
    looks, series, any_thin = theme.looks(result), {}, False
    for model, found in bins.items():
        x, y = np.array(found["predicted"]), np.array(found["observed"])
        # A bin of a few rows lands almost anywhere, so the line does not follow it.
        thin = np.array(found["shares"]) * result.rows < _FEW_ROWS - 1e-6
        series[model] = x[~thin], y[~thin]
        if looks[model].featured:
            any_thin |= bool(thin.any())
            plot.add(marks.points(*series[model], looks[model], size=3.8), f"{model}: bins")
            plot.add(marks.points(x[thin], y[thin], looks[model], size=3.4, hollow=True), f"{model}: small bins")
    plot.lines(series, looks)
    sheet.legend(model_keys(result, bins))
    if any_thin:
        sheet.note(f"Hollow: fewer than {_FEW_ROWS} rows.")
    return Words(
        "Calibration",
        "On the diagonal, 0.8 comes true 8 times in 10; this matters when scores are used as probabilities.",
        f"{titles[1]} against {titles[0].lower()}. {values_in_words(result, 'ece', bins)}",
    )
