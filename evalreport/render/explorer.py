"""What the HTML's explorer shows: a view for each model on all rows, in each slice and for each class.

Every text is written here. The page's script only picks among them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import inf
from operator import itemgetter
from typing import Any

from evalreport import numerals
from evalreport.numerals import Digits
from evalreport.render import cells, gates, theme, words
from evalreport.render.addresses import address, scope_address
from evalreport.render.blocks import Cell, Table
from evalreport.render.digits import digits
from evalreport.render.layout import on_a_phone
from evalreport.render.priority import baseline_and_notable, best_first, focus
from evalreport.render.reason import finding
from evalreport.render.sections import changes, classes, slices
from evalreport.render.sections.gates import table as gate_table
from evalreport.result import ChangeCount, Changes, ClassChanges, Comparison, Estimate, GateResult, Result, Slice
from evalreport.text import plural

# These keep the page near 2 MB, and quick to write, however large the run.
MOST_VALUES = 75_000
MOST_TABLES = 2_500
MOST_TABLE_LETTERS = 600_000
MOST_FINDINGS = 300  # views that come before all others
GATES_IN_A_VIEW = 20

View = tuple[str, str]  # a model, and the address of a scope
Line = list[int | str]


@dataclass(frozen=True)
class Scope:
    """Some of the rows."""

    kind: str  # all, slice or class
    label: str
    note: str
    slice: Slice | None = None
    cls: str | None = None


def explorer(result: Result, sections: Collection[str]) -> dict[str, Any] | None:
    """It keeps to the report's `sections`: a report without `changes`, say, names no row here either."""
    if not {"metrics", "slices", "classes"} & set(sections):
        return None
    scopes = _scopes(result, sections)
    held = _metrics_to_hold(result, scopes)
    values = _values(result, scopes, held)
    names, short, models = words.short_names(result), words.short_names(result, 24), best_first(result)
    places = {model: place for place, model in enumerate(models)}
    details, main = _details(result, scopes, list(held), sections), _main_metrics(result)
    return {
        "start": address(focus(result), result.primary),
        "interval": words.interval_name(result) if result.level else "",
        "models": [
            {
                "address": address(model),
                "label": names[model],
                "short": short[model],
                "values": values[model],
                # For each scope: 0 if it has no metrics here, 1 if only the main ones, 2 if all.
                "held": "".join(str(_extent(held.get((model, key)), result)) for key in scopes),
                "details": details[model],
            }
            for model in models
        ],
        "metrics": [
            {
                "name": metric,
                "label": words.label(result, metric),
                "direction": words.direction(result, metric),
                "meaning": words.gloss(result, metric),
                "main": metric in main,
                "perClass": result.metrics[metric]["per_class"],
                "ranking": [places[model] for model in theme.ranked(result, metric)],
            }
            for metric in dict.fromkeys([*result.shown, *result.metrics])
            if any(metric in of_model for of_model in values.values())
        ],
        "scopes": [{"address": key, "kind": s.kind, "label": s.label, "note": s.note} for key, s in scopes.items()],
    }


def _scopes(result: Result, sections: Collection[str]) -> dict[str, Scope]:
    sets = result.slices[: len(result.set_slices)]
    scopes = [Scope("all", words.all_rows(result), words.counted(result, result.rows))]
    for info in [*(sets if "sets" in sections else []), *(result.true_slices if "slices" in sections else [])]:
        note = ", ".join([words.counted(result, info["n"]), *slices.remarks(info)])
        scopes.append(Scope("slice", words.slice_name(info["slice"]), note, info["slice"]))
    if "classes" in sections and classes.has_class_results(result):
        names = cells.class_names(result)
        for cls in result.classes:
            rows = cls["rows"]
            size = f"weight {numerals.count(rows)}" if result.evidence["weighted"] else plural(rows, "row")
            scopes.append(Scope("class", names[cls["name"]], size, cls=cls["name"]))
        # A class within a slice has a view only if a gate is about it.
        for gate in gates.worst_first(result)[:MOST_FINDINGS] if "slices" in sections else []:
            if gate["slice"] and gate["class"] is not None:
                label = f"{names[gate['class']]}, {words.slice_name(gate['slice'])}"
                scopes.append(Scope("class", label, "", gate["slice"], gate["class"]))
    return {scope_address(scope.slice, scope.cls): scope for scope in scopes}


def _most_telling_first(result: Result, scopes: Mapping[str, Scope]) -> tuple[list[View], list[View]]:
    """The views of the findings and of all rows; and the others, model by model."""
    models = baseline_and_notable(result)
    open_or_failed = [gate for gate in gates.worst_first(result) if gate["outcome"] != "pass"]
    findings: list[GateResult | Comparison] = [*open_or_failed[:MOST_FINDINGS], *result.worse_slices[:MOST_FINDINGS]]
    first = [
        (model, key)
        for row in findings
        if (key := scope_address(row["slice"], row["class"])) in scopes
        for model in (row["model"], result.baseline)
    ]
    return [*first, *((model, "") for model in models)], list(product(models, scopes))


def _main_metrics(result: Result) -> set[str]:
    return {*result.shown, *classes.METRICS, *(gate["metric"] for gate in result.gates)}


def _metrics_to_hold(result: Result, scopes: Mapping[str, Scope]) -> dict[View, Sequence[str]]:
    """All metrics for the first views. The others get the main ones, and then all, for as long as there is room."""
    main, (first, others) = _main_metrics(result), _most_telling_first(result, scopes)
    every = {flag: [m for m, info in result.metrics.items() if info["per_class"] == flag] for flag in (False, True)}
    few = {flag: [metric for metric in metrics if metric in main] for flag, metrics in every.items()}
    held: dict[View, Sequence[str]] = {}
    room = MOST_VALUES
    for some, metrics in ((first, every), (others, few), (others, every)):
        for view in some:
            wanted = metrics[scopes[view[1]].cls is not None]
            more = len(wanted) - len(held.get(view, ()))
            if more > room:
                break
            if more > 0:
                held[view], room = wanted, room - more
    return held


def _extent(metrics: Sequence[str] | None, result: Result) -> int:
    if not metrics:
        return 0
    per_class = result.metrics[metrics[0]]["per_class"]
    return 2 if len(metrics) == sum(info["per_class"] == per_class for info in result.metrics.values()) else 1


def _values(
    result: Result, scopes: Mapping[str, Scope], held: Mapping[View, Sequence[str]]
) -> dict[str, dict[str, list[Line]]]:
    """For each model and metric, a line for each scope, the worst first: its position, then the `_texts`."""
    positions = {key: at for at, key in enumerate(scopes)}
    writer = cache(lambda metric, key: digits(result, metric, scopes[key].slice, scopes[key].cls))
    found: dict[tuple[str, str], list[tuple[tuple[int, float], Line]]] = defaultdict(list)
    for (model, key), metrics in held.items():
        scope = scopes[key]
        for metric in metrics:
            if estimate := result.estimate(*(place := (model, metric, scope.slice, scope.cls))):
                comparison = result.comparison(*place)
                texts = _texts(result, estimate, comparison, writer(metric, key))
                found[model, metric].append((_concern(result, estimate, comparison), [positions[key], *texts]))
    values: dict[str, dict[str, list[Line]]] = {model["name"]: {} for model in result.models}
    for (model, metric), lines in found.items():
        values[model][metric] = [line for _, line in sorted(lines, key=itemgetter(0))]
    return values


def _concern(result: Result, estimate: Estimate, comparison: Comparison | None) -> tuple[int, float]:
    """Lowest for the losses with the strongest evidence or, with nothing to compare with, for the worst values."""
    if estimate["value"] is None:
        return 2, inf
    if comparison is None or comparison["gain"] is None:
        return 1, -theme.badness(result, estimate)
    width = (comparison["gain_high"] or 0) - (comparison["gain_low"] or 0)
    return 0 if comparison["outcome"] == "worse" else 1, comparison["gain"] / (width or 1)


def _texts(result: Result, estimate: Estimate, change: Comparison | None, write: Digits) -> list[str]:
    """The value and its interval; if it is compared, the change, its interval and the finding."""
    if estimate["value"] is None:
        texts = ["undefined", estimate["undefined"] or ""]
    else:
        texts = [write(estimate["value"]), cells.interval_note(estimate, write)]
    if change is None:
        return texts
    interval = write.interval(change["low"], change["high"], signed=True)
    return [*texts, write.change(change["difference"]), interval, finding(result, change)]


def _details(
    result: Result, scopes: Mapping[str, Scope], views: Sequence[View], sections: Collection[str]
) -> dict[str, dict[int, dict[str, Any]]]:
    """For each model, by the position of the scope: its gates, its mix-ups and its changed rows."""
    positions = {key: at for at, key in enumerate(scopes)}
    gated = _gates_by_view(result) if "gates" in sections else {}
    changed = dict(_changes_by_view(result)) if "changes" in sections else {}
    training, (better, worse) = words.in_first_training(result), words.change_verbs(result)
    details: dict[str, dict[int, dict[str, Any]]] = {model["name"]: {} for model in result.models}
    tables_left, letters_left = MOST_TABLES, MOST_TABLE_LETTERS
    for view in views:
        (model, key), tables = view, dict[str, Table]()
        scope, room = scopes[key], tables_left > 0 and letters_left > 0
        detail: dict[str, Any] = {}
        if listed := gated.get(view):
            detail["gates"] = "Its gates here are in result.json."
            if room:
                tables["gates"] = gate_table(result, listed[:GATES_IN_A_VIEW], len(listed), "Gates")
        if scope.cls is not None and not scope.slice and model in classes.confusions(result):
            detail["confusions"] = "What this class is taken for is in result.json."
            if room:
                tables["confusions"] = classes.taken_for(result, model, scope.cls)
        if view in changed:
            of_model, count = changed[view]
            broke, fixed = words.counted(result, count["broke"]), numerals.count(count["fixed"])
            detail["changed"] = f"Against the baseline, it {worse} {broke} here and {better} {fixed}{training}."
            if count["broke"]:
                detail["broken"] = "changed_rows.csv lists them."
            if room and count.get("worst"):
                tables["broken"] = changes.broken_rows(result, of_model, count["worst"], count["broke"], "this model")
        tables_left -= len(tables)
        letters_left -= sum(len(c.text) + len(c.note) for table in tables.values() for row in table.rows for c in row)
        if detail:
            details[model][positions[key]] = detail | {name: _plain(table) for name, table in tables.items()}
    return details


def _gates_by_view(result: Result) -> dict[View, list[GateResult]]:
    """The view of all rows has all of a model's gates."""
    found = defaultdict(list)
    for gate in gates.worst_first(result):
        for key in {"", scope_address(gate["slice"], gate["class"])}:
            found[gate["model"], key].append(gate)
    return found


def _changes_by_view(result: Result) -> Iterator[tuple[View, tuple[Changes, Changes | ChangeCount | ClassChanges]]]:
    for of_model in result.changes:
        model = of_model["model"]
        yield (model, ""), (of_model, of_model)
        for count in of_model["slices"]:
            yield (model, scope_address(count["slice"], None)), (of_model, count)
        for of_class in of_model.get("classes", []):
            yield (model, scope_address(None, of_class["class"])), (of_model, of_class)


def _plain(table: Table) -> dict[str, Any]:
    return {
        "title": table.title,
        "hint": table.hint,
        "layout": on_a_phone(table),
        "columns": [{"text": column.title, "note": column.note, "numeric": column.numeric} for column in table.columns],
        "rows": [list(map(_plain_cell, row)) for row in table.rows],
        "footnote": f"{table.left_out:,} more in {table.rest}." if table.left_out else "",
    }


def _plain_cell(cell: Cell) -> dict[str, Any]:
    fields = {"note": cell.note, "outcome": cell.outcome, "view": cell.view, "long": cell.is_long}
    return {"text": cell.text} | {name: value for name, value in fields.items() if value}
