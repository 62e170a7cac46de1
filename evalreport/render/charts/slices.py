"""The slices where a model does worst."""

from dataclasses import replace
from math import inf

from matplotlib.axes import Axes

from evalreport import numerals
from evalreport.render import words
from evalreport.render.charts import gains
from evalreport.render.charts.chart import Variants, Words, axis_title, chart, interval_words, model_heading, of_model
from evalreport.render.charts.forest import forest, value_axis
from evalreport.render.charts.parts import GUIDE, footer
from evalreport.render.priority import focus, notable_first
from evalreport.render.words import all_rows, slice_name, term
from evalreport.result import Result, Slice, SliceInfo
from evalreport.text import listed

_MOST_SLICES = 12


def _slice_variants(result: Result) -> Variants:
    """The model that page 1 is about, and the next that gives cause to look."""
    models = notable_first(result) if result.true_slices else []
    return [{"model": model} for model in models if model != result.baseline or model == focus(result)][:2]


@chart("slices", _slice_variants)
def slices(ax: Axes, result: Result, model: str, metric: str | None = None) -> Words:
    """For the baseline or an only model, values in place of changes."""
    of_model(result.estimate_rows, model)
    metric, compared = metric or result.primary, model != result.baseline
    build = gains.change_row if compared else gains.value_row
    info, shown = result.metrics[metric], _worst_first(result, model, metric)[:_MOST_SLICES]
    rows = []
    for where, size in ((None, result.rows), *((held["slice"], held["n"]) for held in shown)):
        row, name = build(result, model, metric, where), slice_name(where) if where else all_rows(result)
        rows.append(replace(row, label=name, numbers=(row.numbers[0], numerals.count(size)), bold=where is None))
    model_heading(ax, result, model, up=17)
    if compared:
        gains.change_forest(ax, result, metric, rows, ("change", words.units(result)))
    else:
        value_axis(ax, rows, info["kind"], axis_title(result, metric))
        forest(ax, rows, heads=("value", words.units(result)))
        if (whole := rows[0].points[0].value) is not None:
            ax.axvline(whole, **GUIDE)
    notes, hint = gains.explained(rows)
    if len(shown) < len(result.true_slices):
        notes.insert(0, f"The worst {len(shown)} of {len(result.true_slices)} slices.")
    footer(ax, notes=notes)
    what = f"{info['label']} of {model}" + (f" minus that of {result.baseline}" if compared else "")
    return Words(
        f"Change in {term(result, metric)} by slice" if compared else f"{info['label']} by slice",
        f"The slices that give most cause for concern come first.{interval_words(result)}{hint}",
        f"{what}, worst first: {listed([f'{row.label} {row.numbers[0]}' for row in rows[1:]], 6)}.",
    )


def _worst_first(result: Result, model: str, metric: str) -> list[SliceInfo]:
    """Losses go by their evidence, as in the report's text, or slices of a few rows would always lead."""
    losses = [row["slice"] for row in result.regressions if (row["model"], row["metric"]) == (model, metric)]
    fetch = result.estimate if model == result.baseline else result.comparison

    def badness(where: Slice) -> tuple[float, float]:
        return losses.index(where) if where in losses else inf, gains.merit(result, model, metric, where)

    held = [info for info in result.true_slices if fetch(model, metric, info["slice"])]
    return sorted(held, key=lambda info: badness(info["slice"]))
