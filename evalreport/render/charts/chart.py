"""What a chart is, and what most of them need from a Result."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalreport.render import theme, words
from evalreport.render.charts.figure import room
from evalreport.render.charts.labels import shortened
from evalreport.render.charts.parts import heading, line, marker
from evalreport.render.digits import digits
from evalreport.result import Result
from evalreport.text import listed

Variants = list[dict[str, str]]
_Row = TypeVar("_Row", bound=Mapping[str, Any])


@dataclass(frozen=True)
class Words:
    title: str
    hint: str
    alt: str


@dataclass(frozen=True)
class Chart:
    paint: Callable[..., Words]
    section: str | None
    variants: Callable[[Result], Variants]
    slim: Callable[[Result], bool]
    one_training: bool


def chart(
    section: str | None,
    variants: Callable[[Result], Variants],
    slim: Callable[[Result], bool] = lambda result: False,
    one_training: bool = False,
) -> Callable[[Callable[..., Words]], Chart]:
    """Makes `name(ax, result, **which)` a chart in this section of the report.

    `variants` gives each `which` that a report shows, and `slim` says whether three of them can stand side by side.
    With `one_training`, its title says that it shows only the first of a model's repeats.
    """
    return lambda paint: Chart(paint, section, variants, slim, one_training)


def always(result: Result) -> bool:
    return True


def once(present: object) -> Variants:
    return [{}] if present else []


def each_featured(result: Result, rows: Iterable[Mapping[str, Any]]) -> Variants:
    """A variant for each featured model that has any of these rows."""
    present = {row["model"] for row in rows}
    return [{"model": model} for model in theme.featured(result) if model in present]


def of_model(rows: Iterable[_Row], model: str) -> list[_Row]:
    if found := [row for row in rows if row["model"] == model]:
        return found
    raise ValueError(f"The result has no data for this chart of the model {model!r}.")


def names(result: Result) -> list[str]:
    return [model["name"] for model in result.models]


def model_heading(ax: Axes, result: Result, model: str, up: float = 20) -> theme.Look:
    heading(ax, model, names(result), theme.looks(result)[model], up)
    return singled_out(result, model)


def singled_out(result: Result, model: str) -> theme.Look:
    """A model's look where it has its own row or chart: one of the rest is too pale to stand alone."""
    look = theme.looks(result)[model]
    return look if look.featured else replace(look, colour=theme.MUTED, featured=True)


def model_keys(
    ax: Axes, result: Result, lined: Collection[str] = (), marked: Collection[str] = (), hollow: Collection[str] = ()
) -> list[Line2D]:
    """Legend entries for the featured among these models, and one for all the rest. An only model needs none."""
    looks, drawn = theme.looks(result), {*lined, *marked}
    shown = [model for model in theme.featured(result) if model in drawn]
    rest = [model for model in looks if model in drawn and model not in shown]
    labels = shortened([*shown, *rest[:1]], room(ax) - 26, looks)
    if len(rest) > 1:
        labels[-1] = f"{len(rest)} others"
    keys = []
    for model, label in zip([*shown, *rest[:1]], labels, strict=True):
        style = line(looks[model]) if model in lined else {}
        if model in marked and (model in shown or model not in lined):
            style = marker(looks[model], hollow=model in hollow) | style
        keys.append(Line2D([], [], label=label, **style))
    return keys if len(looks) > 1 else []


def value(result: Result, model: str, metric: str, cls: str | None = None) -> float | None:
    estimate = result.estimate(model, metric, cls=cls)
    return estimate["value"] if estimate else None


def axis_title(result: Result, metric: str) -> str:
    return f"{words.label(result, metric)}, {words.direction(result, metric) or 'higher is better'}"


def interval_words(result: Result) -> str:
    """The sentence that explains the lines through the points, if there are any."""
    return f" Lines through the points are {words.interval_name(result)}s." if result.level else ""


def values_in_words(result: Result, metric: str, models: Collection[str], cls: str | None = None) -> str:
    """ "ROC AUC: old 0.91 and new 0.93." for the featured among these models."""
    found = [e for m in theme.featured(result) if m in models and (e := result.estimate(m, metric, cls=cls))]
    if not found:
        return ""
    write = digits(result, metric, None, cls)
    parts = [f"{e['model']} {'undefined' if e['value'] is None else write(e['value'])}" for e in found]
    return f"{words.label(result, metric)}: {listed(parts, 8)}."
