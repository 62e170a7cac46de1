"""Many models at once: their ranking, and the primary metric against their settings and their measures."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import inf, isfinite, log10

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalreport import numerals
from evalreport.render import theme
from evalreport.render.charts import parts
from evalreport.render.charts.chart import (
    Variants,
    Words,
    always,
    axis_title,
    chart,
    interval_words,
    model_keys,
    names,
    once,
    singled_out,
    value,
)
from evalreport.render.charts.figure import plan, room
from evalreport.render.charts.forest import Point, Row, forest, point, reach, scatter, value_axis
from evalreport.render.charts.labels import shortened
from evalreport.render.charts.ticks import limits, named_ticks, round_ticks
from evalreport.render.digits import digits
from evalreport.render.words import label, term
from evalreport.result import Result
from evalreport.text import listed

_MOST_MODELS, _ONE_COLUMN = 50, 18
_MOST_SETTINGS = 12
_MOST_NUMBERED = 9


def _ranking_variants(result: Result) -> Variants:
    """Page 1 already ranks two models. A long list stands as two halves, since a tall chart leaves a gap before it."""
    if len(result.models) > _ONE_COLUMN:
        return [{"half": "upper"}, {"half": "lower"}]
    return once(len(result.models) > 2 or result.repeats)


@chart("ranking", _ranking_variants)
def ranking(ax: Axes, result: Result, metric: str | None = None, half: str | None = None) -> Words:
    if half not in (None, "upper", "lower"):
        raise ValueError(f"The half of a ranking is 'upper' or 'lower', not {half!r}.")
    metric = metric or result.primary
    order, looks = theme.ranked(result, metric), theme.looks(result)
    shown = [model for at, model in enumerate(order) if at < _MOST_MODELS or model == result.baseline]
    leaders = result.leaders if metric == result.primary and len(order) > 1 else None
    repeats = {found["model"]: found["values"] for found in result.repeats if found["metric"] == metric}
    kind = result.metrics[metric]["kind"]
    write, rows = digits(result, metric), []
    for model in shown:
        leads = leaders is not None and model in leaders
        look = looks[model] if looks[model].featured or not leads else replace(looks[model], colour=theme.MUTED)
        found = point(result, result.estimate(model, metric), look, hollow=leaders is not None and not leads)
        rows.append(Row(model, [replace(found, repeats=repeats.get(model, ()))], [write(found.value)], bold=leads))
    value_axis(ax, rows, kind, axis_title(result, metric))
    every, middle = rows, (len(rows) + 1) // 2
    if half:
        first, last = (0, middle) if half == "upper" else (middle, len(rows))
        rows = rows[first:last]
        parts.heading(ax, f"Places {first + 1} to {last}" if len(shown) == len(order) else f"The {half} half", up=6)
    forest(ax, rows, beside=every, among=names(result), pitch=12 if repeats or len(rows) <= 12 else 10)
    notes, hint = [], f"The best model comes first.{interval_words(result)}"
    if leaders:
        notes.append("Bold, filled: " + ("the best." if len(leaders) == 1 else "cannot be told from the best."))
        paired = f"{result.unit} by {result.unit}"
        hint += f" Models are compared {paired}, so two can differ clearly though their lines overlap."
    if repeats:
        notes.append("Small dots: single trainings.")
    if len(shown) < len(order):
        notes.append(f"{len(order) - len(shown)} more models are not shown.")
    parts.footer(ax, notes=[] if half == "lower" else notes)
    return Words(
        f"Ranking by {term(result, metric)}",
        hint,
        f"{label(result, metric)}, best first: {listed([f'{row.label} {row.numbers[0]}' for row in rows], 8)}.",
    )


def _settings(result: Result, parameter: str) -> dict[str, str]:
    return {model["name"]: model["about"][parameter] for model in result.models if parameter in model["about"]}


def _as_numbers(settings: Mapping[str, str]) -> dict[str, float] | None:
    try:
        found = {model: float(text) for model, text in settings.items()}
    except ValueError:
        return None
    return found if all(map(isfinite, found.values())) else None


def _parameter_variants(result: Result) -> Variants:
    """Those that vary, but for words that each model has to itself, such as a commit: that is the ranking again."""
    variants = []
    for name in dict.fromkeys(key for model in result.models for key in model["about"]):
        settings = _settings(result, name)
        distinct = len(set(settings.values()))
        numeric = sum(bool(_as_numbers({model: text})) for model, text in settings.items())  # as in 2, 8 and null
        if distinct > 1 and len(settings) > 2 and (distinct < len(settings) or 2 * numeric > len(settings)):
            variants.append({"parameter": name})
    return variants


@chart("ranking", _parameter_variants, slim=always)
def parameter(ax: Axes, result: Result, parameter: str) -> Words:
    settings, metric = _settings(result, parameter), result.primary
    if not settings:
        raise ValueError(f"No model has {parameter!r} among its `about` facts.")
    by_setting: dict[str, list[str]] = {}
    for model in theme.ranked(result):
        if model in settings:
            by_setting.setdefault(settings[model], []).append(model)
    notes = []
    if amounts := _as_numbers(settings):
        tried = sorted(set(amounts.values()))
        _amount_axis(ax, tried, parameter, log_from=16, at=tried if len(tried) <= 8 else ())
        _scatter(ax, result, amounts, parameter, dodge=True)
    else:
        parts.heading(ax, parameter, up=6)
        points = _points(result, settings)
        rows = [Row(text, [points[model] for model in models]) for text, models in by_setting.items()][:_MOST_SETTINGS]
        value_axis(ax, rows, result.metrics[metric]["kind"], axis_title(result, metric))
        forest(ax, rows)
        if len(rows) < len(by_setting):
            notes.append(f"The best {len(rows)} of {len(by_setting)} values.")
    parts.footer(ax, model_keys(ax, result, marked=settings), notes)
    write = digits(result, metric)
    best = [f"{text}: {write(value(result, models[0], metric))}" for text, models in by_setting.items()]
    return Words(
        f"{label(result, metric)} by {parameter}",
        f"Each point is a model, whose other settings may differ too.{interval_words(result)}",
        f"The best {label(result, metric)} at each value of {parameter}: {listed(best, 8)}.",
    )


def _amount_axis(ax: Axes, amounts: Collection[float], title: str, log_from: float, at: Sequence[float] = ()) -> None:
    """Logarithmic for amounts such as learning rates, the largest of which is `log_from` times the least or more."""
    if min(amounts) > 0 and max(amounts) / min(amounts) >= log_from:
        low, high = limits(map(log10, amounts), pad=0.1)
        times = (1,) if high - low > 3 else (1, 3)
        at = at or [t * 10.0**power for power in range(int(low) - 1, int(high) + 1) for t in times]
        ax.set(xscale="log", xlim=(10**low, 10**high))
        title += ", log scale"
    else:
        ax.set_xlim(limits(amounts, pad=0.1))
    if at:
        named_ticks(ax.xaxis, {amount: numerals.number(amount) for amount in at})
    parts.axis_labels(ax, title)


def _points(result: Result, models: Collection[str], hollow: Sequence[str] = ()) -> dict[str, Point]:
    """Each model's primary metric. Of many, only the featured have intervals, which would hide the points."""
    points, looks = {}, theme.looks(result)
    for model in models:
        look = looks[model]
        if hollow and not look.featured and model not in hollow:
            look = replace(look, colour=theme.MUTED)
        found = point(result, result.estimate(model, result.primary), look, hollow=model in hollow)
        points[model] = found if look.featured or len(models) <= 12 else replace(found, low=None, high=None)
    return points


def _scatter(
    ax: Axes,
    result: Result,
    amounts: Mapping[str, float],
    name: str,
    *,
    dodge: bool = False,
    hollow: Sequence[str] = (),
) -> None:
    """Each model's primary metric, with its interval, at its amount. With `dodge`, equal amounts stand side by side."""
    points, kind = _points(result, amounts, hollow), result.metrics[result.primary]["kind"]
    plan(ax).height = min(room(ax) * 0.56, 120)
    ax.set_ylim(limits(reach([Row("", list(points.values()))]), kind))
    round_ticks(ax.yaxis, kind)
    parts.axis_labels(ax, ax.get_xlabel(), axis_title(result, result.primary))
    crowds, seen, placed = Counter(amounts.values()), Counter[float](), []
    to_fraction = ax.transScale + ax.transLimits
    for model, amount in sorted(amounts.items(), key=lambda pair: pair[1]):
        step = min(min(0.08, 0.4 / len(crowds)) / crowds[amount], 0.025) if dodge else 0
        aside = (seen[amount] - (crowds[amount] - 1) / 2) * step, 0
        x = to_fraction.inverted().transform(to_fraction.transform((amount, 0)) + aside)[0]
        placed.append((x, found := points[model]))
        seen[amount] += 1
        if found.value is not None:
            parts.tip(ax, x, found.value, found.text, f"{name}: {numerals.number(amount)}")
    scatter(ax, placed, upright=True)


def _measured(result: Result, measure: str) -> dict[str, float]:
    found = {model: value(result, model, measure) for model in names(result)}
    return {m: x for m, x in found.items() if x is not None and value(result, m, result.primary) is not None}


def _frontier_variants(result: Result) -> Variants:
    return [{"measure": m} for m in result.frontiers if m != result.primary and len(_measured(result, m)) > 1]


@chart("ranking", _frontier_variants)
def frontier(ax: Axes, result: Result, measure: str) -> Words:
    if measure not in result.frontiers:
        raise ValueError(f"The result has no measure {measure!r}. It has: {', '.join(result.frontiers)}.")
    amounts, looks = _measured(result, measure), theme.looks(result)
    higher = result.metrics[measure]["direction"] == "higher"
    best = sorted((m for m in result.frontiers[measure] if m in amounts), key=amounts.__getitem__, reverse=higher)
    _amount_axis(ax, amounts.values(), axis_title(result, measure), log_from=30)
    beaten = [model for model in amounts if model not in best]
    _scatter(ax, result, amounts, label(result, measure), hollow=beaten)
    corners = {model: (amounts[model], value(result, model, result.primary) or 0) for model in best}
    stairs = np.repeat(list(corners.values()), 2, axis=0).reshape(-1, 2)
    worst = ax.get_xlim()[0 if higher else 1]
    ax.plot([*stairs[:, 0], worst][1:], stairs[:, 1], color=theme.MUTED, linewidth=0.7, label="frontier")
    grey = [model for model in best if not looks[model].featured][:_MOST_NUMBERED]
    numbered = _number_points(ax, result, {model: corners[model] for model in grey})
    keys = model_keys(ax, result, marked=[model for model in amounts if model not in grey], hollow=beaten)
    parts.footer(ax, numbered + keys, ["Filled, on the line: no other model is better on both."])
    return Words(
        f"{label(result, result.primary)} against {term(result, measure)}",
        f"Choose among the models on the line: each of the others is beaten on both counts.{interval_words(result)}",
        f"{label(result, result.primary)} against {term(result, measure)}. Not beaten on both: {listed(best, 8)}.",
    )


def _number_points(ax: Axes, result: Result, spots: Mapping[str, tuple[float, float]]) -> list[Line2D]:
    """Numbers grey points on the side where a frontier has no others. Where two would collide, the order tells."""
    side = parts.shifted(ax, ax.transData, -3, 5 if result.metrics[result.primary]["direction"] == "higher" else -5)
    keys, last = [], (-inf, -inf)
    for number, (model, name) in enumerate(
        zip(spots, shortened([*spots], room(ax) - 26, names(result)), strict=True), 1
    ):
        x, y = (ax.transScale + ax.transLimits).transform(spots[model])
        if x - last[0] > 0.05 or abs(y - last[1]) > 0.09:
            ax.text(*spots[model], str(number), transform=side, ha="right", va="center")
            last = x, y
        keys.append(Line2D([], [], label=f"{number}  {name}", **parts.marker(singled_out(result, model), 4.2)))
    return keys
