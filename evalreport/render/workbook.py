"""`report.xlsx`: page 1 on the first sheet, then a sheet for each table of the result."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any

import xlsxwriter

from evalreport.render import gates, sentences, words
from evalreport.render.opening import opening, overflow
from evalreport.render.priority import table_order
from evalreport.result import Result, slice_text

# Excel holds ten times as many, but a sheet this long already takes some seconds to write and to open.
MOST_ROWS = 100_000
_NUMBER_FORMATS = {"share": "0.00%", "index": "0.0000", "count": "#,##0", "amount": "General"}
# The columns that are in the unit of their row's metric.
_JUDGED = ("value", "low", "high", "reference", "floor", "ceiling", "margin")
_IN_METRIC_UNITS = {*_JUDGED, "se", "mean", "sd", "difference", "gain", "gain_low", "gain_high"}
_SAMPLED = 200  # rows that set the columns' widths

Row = Mapping[str, Any]


def to_xlsx(result: Result) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": result.title, "created": datetime.fromisoformat(result.provenance["time"])})
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
        formats["head"] = book.add_format({"bold": True, "bottom": 1, "bg_color": "#f3f5f6"})
        summary, cut = book.add_worksheet("Summary"), []
        for name, rows in _tables(result).items():
            remaining = iter(rows)
            if first := list(islice(remaining, MOST_ROWS)):
                _write_table(book.add_worksheet(name), first, result, formats)
            if next(remaining, None) is not None:
                cut.append(name)
        _write_summary(book, summary, result, cut, formats)
    return file.getvalue()


def _tables(result: Result) -> dict[str, Iterable[Row]]:
    """By the name of their sheet. An empty one gets none."""
    return {
        "Gates": (_gate(result, gate) for gate in gates.worst_first(result)),
        "Metrics": (row for row in result.estimate_rows if row["slice"] is None and row["class"] is None),
        "Classes": (row for row in result.estimate_rows if row["slice"] is None and row["class"] is not None),
        "Slices": (row for row in result.estimate_rows if row["slice"] is not None),
        "Comparisons": result.comparison_rows,
        "Worse slices": result.worse_slices,
        "Changes": ({key: changes[key] for key in ("model", "fixed", "broke")} for changes in result.changes),
        "Changed rows": _changed_rows(result),
        "Thresholds": _thresholds(result),
        "Confusion": _confusion(result),
        "Repeats": _repeats(result),
        "Folds": result.folds,
        "History": _history(result),
        "Models": (
            {"model": model["name"], "dropped": model["dropped"], **_about(model["about"])} for model in result.models
        ),
        "Glossary": (
            {"metric": name, "label": words.label(result, name), "meaning": words.gloss(result, name)}
            for name in result.metrics
        ),
        "Inputs": result.provenance["files"],
    }


def _gate(result: Result, gate: Any) -> Row:
    """Counted from 1, and with the rule in words in place of the config's keys."""
    place = {key: gate[key] for key in ("model", "metric", "slice", "class", "outcome")}
    found = ("judges", *_JUDGED, "binding", "rows_needed", "reason")
    return {"gate": gate["gate"] + 1, **place, "rule": gates.rule(result, gate), **{key: gate[key] for key in found}}


def _about(facts: Mapping[str, str]) -> Row:
    return {f"about.{key}": value for key, value in facts.items()}


def _changed_rows(result: Result) -> Iterator[Row]:
    for part in result.changed_rows() if result.changed_rows else ():
        yield from chain.from_iterable(batch.to_pylist() for batch in part.to_batches(4096))


def _thresholds(result: Result) -> Iterator[Row]:
    for model, cuts in result.thresholds.items():
        for cls, cut in cuts.items() if isinstance(cuts, dict) else [(None, cuts)]:
            yield {"model": model, "class": cls, "threshold": cut}


def _confusion(result: Result) -> Iterator[Row]:
    names = [*(info["name"] for info in result.classes), "(no class)"]
    for matrix in result.charts.get("confusion", []):
        for truth, predicted, count in zip(matrix["truth"], matrix["predicted"], matrix["counts"], strict=True):
            yield {"model": matrix["model"], "truth": names[truth], "predicted": names[predicted], "count": count}


def _repeats(result: Result) -> Iterator[Row]:
    names = {model["name"]: model["repeats"] for model in result.models}
    for row in result.repeats:
        for repeat, value in zip(names[row["model"]], row["values"], strict=True):
            yield {"model": row["model"], "repeat": repeat, "metric": row["metric"], "value": value}


def _history(result: Result) -> Iterator[Row]:
    for trend in result.history["trends"] if result.history else ():
        for period, *numbers in zip(trend["periods"], trend["values"], trend["lows"], trend["highs"], strict=True):
            named = dict(zip(("value", "low", "high"), numbers, strict=True))
            yield {"period": period, "model": trend["model"], "metric": trend["metric"], **named}


def _write_table(sheet: Any, rows: Sequence[Row], result: Result, formats: Mapping[str, Any]) -> None:
    """Columns that are empty throughout are left out."""
    keys = dict.fromkeys(chain.from_iterable(rows))
    columns = [key for key in keys if any(row.get(key) is not None for row in rows)]
    for place, key in enumerate(columns):
        sheet.write_string(0, place, key, formats["head"])
        texts = (_plain(row.get(key)) for row in rows[:_SAMPLED])
        widest = max((words.columns(text) for text in texts if isinstance(text, str)), default=0)
        sheet.set_column(place, place, min(max(widest + 2, len(key) + 4, 11), 70))
    for number, row in enumerate(rows, 1):
        metric = result.metrics.get(row.get("metric", ""))
        in_units = formats[metric["kind"]] if metric else None
        for place, key in enumerate(columns):
            _write(sheet, number, place, row.get(key), in_units if key in _IN_METRIC_UNITS else None)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)


def _plain(value: Any) -> Any:
    return slice_text(value) if isinstance(value, dict) else value


def _write(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    """By the value's own type: the library's `write` would make a formula of "=1+1" and a link of a URL."""
    value = _plain(value)
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float):
        if math.isfinite(value):
            sheet.write_number(row, column, value, style)
    elif value is not None:
        sheet.write_string(row, column, str(value), style)


def _write_summary(book: Any, sheet: Any, result: Result, cut: Sequence[str], formats: Mapping[str, Any]) -> None:
    page = opening(result)
    label = book.add_format({"bold": True, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.hide_gridlines(2)
    sheet.set_column(0, max(len(result.shown) + 1, 5), 24)
    sheet.write_string(0, 0, page.title, book.add_format({"bold": True, "font_size": 16}))
    sheet.write_string(1, 0, f"{page.models} · {page.date}")
    lines = [
        (page.verdict, page.reason),
        *((fact.label, fact.text) for fact in (*page.cautions, *page.facts)),
        *(("Note", text) for text in (*page.warnings, *(text.text for text in overflow(result) if text.warning))),
        *(("Cut short", f"The sheet {name} holds only its first {MOST_ROWS:,} rows.") for name in cut),
    ]
    for row, (title, text) in enumerate(lines, 3):
        sheet.write_string(row, 0, title, label)
        sheet.merge_range(row, 1, row, 5, "", wrapped)
        sheet.write_string(row, 1, text, wrapped)
        sheet.set_row(row, 15 * math.ceil(words.columns(text) / 115) + 3)  # merged cells do not grow by themselves

    top = len(lines) + 4
    for place, title in enumerate(["Model", "Verdict", *(words.label(result, metric) for metric in result.shown)]):
        sheet.write_string(top, place, title, formats["head"])
    for row, model in enumerate(table_order(result, len(result.models)), top + 1):
        own = sentences.VERDICTS[result.verdicts[model]][0] if model in result.verdicts else None
        _write(sheet, row, 0, model)
        _write(sheet, row, 1, own or ("(baseline)" if model == result.baseline else None))
        for place, metric in enumerate(result.shown, 2):
            estimate = result.estimate(model, metric)
            _write(sheet, row, place, estimate and estimate["value"], formats[result.metrics[metric]["kind"]])
