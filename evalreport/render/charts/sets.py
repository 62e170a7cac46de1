"""The test sets side by side."""

from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from evalreport.render import theme, words
from evalreport.render.charts import gains
from evalreport.render.charts.chart import Words, axis_title, chart, interval_words, model_heading, model_keys, once
from evalreport.render.charts.forest import Row, forest, point, value_axis
from evalreport.render.charts.parts import footer
from evalreport.render.priority import focus
from evalreport.result import Result, Slice
from evalreport.text import listed

_MOST_SETS = 16


@chart("sets", lambda result: once(result.sets))
def sets(ax: Axes, result: Result, metric: str | None = None) -> Words:
    metric, looks, models = metric or result.primary, theme.looks(result), theme.featured(result)
    places, notes = _places(result, focus(result), metric)
    rows = [
        _named(result, Row("", [point(result, result.estimate(m, metric, where), looks[m]) for m in models]), where)
        for where in places
    ]
    value_axis(ax, rows, result.metrics[metric]["kind"], axis_title(result, metric))
    forest(ax, rows)
    footer(ax, model_keys(ax, result, marked=models), notes=notes)
    return Words(
        f"{words.label(result, metric)} by set",
        f"Compare the models within a set, since some sets are harder than others.{interval_words(result)}",
        f"{listed([f'{row.label}: {listed(p.text for p in row.points)}' for row in rows], 6)}.",
    )


@chart("sets", lambda result: once(result.sets and len(result.models) > 1))
def set_changes(ax: Axes, result: Result, model: str | None = None, metric: str | None = None) -> Words:
    others = [name for name in theme.ranked(result) if name != result.baseline]
    metric, model = metric or result.primary, model or min(others, key=lambda name: name != focus(result))
    places, notes = _places(result, model, metric)
    rows = [_named(result, gains.change_row(result, model, metric, where), where) for where in places]
    rows = [replace(row, numbers=row.numbers[:1]) for row in rows]
    model_heading(ax, result, model, up=17)
    gains.change_forest(ax, result, metric, rows, ("change",))
    explained, hint = gains.explained(rows)
    footer(ax, notes=notes + explained)
    return Words(
        f"Change in {words.term(result, metric)} by set",
        f"A gain on one set need not hold on another.{interval_words(result)}{hint}",
        f"{model} minus {result.baseline}: {listed([f'{row.label} {row.numbers[0]}' for row in rows], 6)}.",
    )


def _places(result: Result, model: str, metric: str) -> tuple[list[Slice | None], list[str]]:
    """With a note if there is no room for all. Then it is those that give most cause for concern."""
    first: Slice | None = None if result.is_mean_over_sets else result.set_slices[0]
    others = [where for where in result.set_slices if where != first]
    if len(others) <= _MOST_SETS:
        return [first, *others], []
    others.sort(key=partial(gains.merit, result, model, metric))
    return [first, *others[:_MOST_SETS]], [f"The worst {_MOST_SETS} of {len(others)} sets."]


def _named(result: Result, row: Row, where: Slice | None) -> Row:
    name = words.set_name(result, where)
    return replace(row, label=name or "Mean", bold=name == (result.sets and result.sets["main"]))
