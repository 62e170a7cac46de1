"""Estimates and comparisons as table cells, and the tables that several sections build from them."""

from collections.abc import Iterable, Sequence

from evalreport import numerals
from evalreport.numerals import Digits
from evalreport.render import words
from evalreport.render.addresses import Place, address
from evalreport.render.blocks import Cell, Column, Table
from evalreport.render.digits import digits
from evalreport.render.remembered import remembered
from evalreport.render.shortening import shorten
from evalreport.result import Comparison, Estimate, Result, Slice
from evalreport.text import capital, listed

APPROXIMATE = "≈"
GUESS = "Blind guess"  # the trivial model, for a reader who does not know that term
SIDE_BY_SIDE = 4  # models as columns across a page
OTHER_MODELS = "The other models are in metrics.csv."
_ABSENT = f"{numerals.UNDEFINED} The model lacks what this metric needs: scores, probabilities or a threshold."


def estimate_cell(result: Result, place: Place, *, flagged: bool = False) -> Cell:
    """The value over its interval, `flagged` only if the evidence supports a difference from the baseline."""
    estimate = result.estimate(*place)
    if estimate is None or (value := estimate["value"]) is None:
        return Cell("undefined" if estimate else numerals.UNDEFINED, place=place)
    write = digits(result, *place[1:])
    flag = _flag(result.comparison(*place)) if flagged else None
    return Cell(write(value), interval_note(estimate, write), flag=flag, value=value, place=place)


def interval_note(estimate: Estimate, write: Digits) -> str:
    interval = write.interval(estimate["low"], estimate["high"])
    return f"{APPROXIMATE} {interval}" if interval and estimate["approximate"] else interval


def change_cell(result: Result, place: Place) -> Cell:
    comparison = result.comparison(*place)
    if comparison is None or (difference := comparison["difference"]) is None:
        return Cell(numerals.UNDEFINED)
    write = digits(result, *place[1:])
    interval = write.interval(comparison["low"], comparison["high"], signed=True)
    return Cell(write.change(difference), interval, flag=_flag(comparison), value=difference)


def outcome_word(comparison: Comparison | None) -> str:
    """Nothing if it was not tested."""
    if comparison is None or comparison["outcome"] is None or comparison["difference"] is None:
        return ""
    return _flag(comparison) or "unclear"


def number_cell(value: float | None, write: Digits) -> Cell:
    return Cell(write(value), value=value)


def count_cell(value: float, note: str = "") -> Cell:
    return Cell(numerals.count(value), note, value=value)


def model_cell(result: Result, model: str) -> Cell:
    """To name a row."""
    return Cell(words.short_names(result)[model], _role(result, model), model=model, view=address(model))


def marked_name(result: Result, model: str, limit: int) -> Cell:
    """Within a row."""
    return Cell(words.short_names(result, limit)[model], model=model)


def model_column(result: Result, model: str, limit: int) -> Column:
    return Column(words.short_names(result, limit)[model], _role(result, model), model=model)


def size_column(result: Result) -> Column:
    return Column(capital(words.units(result)))


def guess(result: Result) -> str:
    """What a model that ignores its input does; empty if the task has no such model."""
    return words.clip(result.trivial["description"], 48)


def percent(part: float, whole: float) -> str:
    """With one decimal, so that shares line up, or more where that would read as none or all."""
    if not whole:
        return numerals.UNDEFINED
    return numerals.share(part / whole) if 0 < min(part, whole - part) < whole / 1000 else f"{part / whole:.1%}"


def share_of_positives(result: Result) -> float:
    negatives, positives = (info["rows"] for info in result.classes)
    return positives / (positives + negatives or 1)


@remembered
def class_names(result: Result, limit: int = 60) -> dict[str, str]:
    return shorten((info["name"] for info in result.classes), limit, words.columns)


def model_rows(result: Result, models: Sequence[str], metrics: Sequence[str]) -> list[list[Cell]]:
    """A row for each model, with a cell for each metric."""
    return [
        [model_cell(result, model), *(estimate_cell(result, (model, m, None, None), flagged=True) for m in metrics)]
        for model in models
    ]


def side_by_side(
    result: Result,
    title: str,
    hint: str,
    heads: Sequence[Column],
    lines: Iterable[tuple[Sequence[Cell], str, Slice | None]],
    models: Sequence[str],
    with_change: bool = True,
) -> Table:
    """Each of the `lines` is its first cells, a metric and a slice.

    The baseline comes first among `models`. The second gets a column for its change, and the others a flag.
    """
    shown, changed = models[:SIDE_BY_SIDE], models[1:2] if with_change else []
    rows = [
        [
            *first,
            *(estimate_cell(result, (model, metric, where, None), flagged=model not in changed) for model in shown),
            *(change_cell(result, (model, metric, where, None)) for model in changed),
        ]
        for first, metric, where in lines
    ]
    columns = [model_column(result, model, 14 if len(shown) > 2 else 20) for model in shown]
    columns += [Column("Change", f"of {columns[1].title}" if len(shown) > 2 else "")] if changed else []
    others = [OTHER_MODELS] if len(models) > len(shown) else []
    return Table(title, hint, [*heads, *columns], rows, footnotes=footnotes(result, rows) + others)


def footnotes(result: Result, rows: Iterable[Iterable[Cell]]) -> list[str]:
    """Why values of a table are undefined or absent, and what an approximate interval is."""
    estimates = [result.estimate(*cell.place) for row in rows for cell in row if cell.place]
    undefined, notes = [row for row in estimates if row and row["value"] is None], []
    names = words.quoted_names(result)
    for reason in list(dict.fromkeys(row["undefined"] for row in undefined))[:6]:
        alike = [row for row in undefined if row["undefined"] == reason]
        metrics = listed(dict.fromkeys(words.term(result, row["metric"]) for row in alike))
        models = listed(dict.fromkeys(names[row["model"]] for row in alike), 3)
        notes.append(words.sentence(f"Undefined {metrics} of {models}: {reason or ''}"))
    if None in estimates:
        notes.append(_ABSENT)
    if any(row and row["approximate"] and row["low"] is not None for row in estimates):
        notes.append(f"{APPROXIMATE} An approximate interval: it may miss the true value more often than it says.")
    return notes


def _flag(comparison: Comparison | None) -> str | None:
    return comparison["outcome"] if comparison and comparison["outcome"] in ("better", "worse") else None


def _role(result: Result, model: str) -> str:
    return "baseline" if model == result.baseline and len(result.models) > 1 else ""
