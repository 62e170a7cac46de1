"""The slices that the search found and confirmed, and what it looked at."""

from collections.abc import Iterator
from dataclasses import replace

from evalreport import numerals
from evalreport.conditions import in_words
from evalreport.render import cells, losses, words
from evalreport.render.blocks import Block, Cell, Code, Column, Fact, Facts, Table, Text
from evalreport.render.sections.changes import broken_rows
from evalreport.result import Discovered, Result, Search, SkipCause
from evalreport.text import capital, listed

PRINTED = 2  # findings whose broken rows are in the PDF
DETAILED = 6
NAMED_COLUMNS = 40
SKIPPED: dict[SkipCause, str] = {
    "id": "ids or values that hardly repeat",
    "text": "free text",
    "several_values": "several values for one {unit}",
    "no_split": "no value or range sets enough {units} apart",
}


def blocks(result: Result) -> Iterator[Block]:
    if not (search := result.search):
        return
    if result.discovered:
        yield _overview(result, search)
    else:
        yield Text(losses.nothing_found(result, search))
    for place, found in enumerate(result.discovered[:DETAILED]):
        where = f"where {words.clip(in_words(found['conditions']), 160)}"
        if (changes := found["changes"]) and changes["worst"]:
            whose = f"{words.quoted_names(result)[found['model']]} {where}"
            table = broken_rows(result, changes, changes["worst"], changes["broke"], whose)
            yield table if place < PRINTED else replace(table, printed=0)
        if found["watch"]:
            yield Code(f"To watch and gate the {words.units(result)} {where}, add to the config", found["watch"])
    yield Facts(list(_scope(result, search)))


def _overview(result: Result, search: Search) -> Table:
    names, metric, units = words.short_names(result, 24), search["metric"], words.units(result)
    write = losses.discovered_digits(result)
    lone, several = len(result.models) == 1, len(search["models"]) > 1
    with_changes = any(found["changes"] for found in result.discovered)

    def row(found: Discovered) -> list[Cell]:
        changes, interval = found["changes"], write.interval(found["low"], found["high"], signed=True)
        broken = cells.count_cell(changes["broke"], f"{changes['fixed']:,} fixed") if changes else Cell("")
        return [
            Cell(words.clip(in_words(found["conditions"]), 200), names[found["model"]] if several else ""),
            cells.count_cell(found["n"], cells.percent(found["n"], result.rows)),
            cells.number_cell(found["reference"], write),
            cells.number_cell(found["value"], write),
            Cell(write.change(found["difference"]), interval, flag="worse", value=found["difference"]),
            *([broken] if with_changes else []),
        ]

    model = search["models"][0]
    if lone:
        compared = [Column("Elsewhere"), Column("There")]
    else:
        compared = [Column(names[result.baseline], model=result.baseline)]
        compared.append(Column("Challenger") if several else Column(names[model], model=model))
    return Table(
        f"Where {words.term(result, metric)} is worse than {'elsewhere' if lone else 'the baseline’s'}",
        f"Each slice was picked on one half of the {units} and confirmed on the other. The surest comes first.",
        [
            Column("Where", numeric=False),
            cells.size_column(result),
            *compared,
            Column("Difference" if lone else "Change", f"{numerals.number(result.level or 0.95, 'share')} interval"),
            *([Column("Broken")] if with_changes else []),
        ],
        list(map(row, result.discovered)),
        footnotes=[
            f"Values are the confirming half’s, since the half that picked a slice overstates it. Counts are of all its"
            f" {units}. {words.direction_sentence(result, metric)}".strip()
        ],
    )


def _scope(result: Result, search: Search) -> Iterator[Fact]:
    def named(columns: list[str]) -> str:
        return listed((words.clip(column, 40) for column in columns), NAMED_COLUMNS)

    if search["columns"]:
        sample = " A sample was searched, and the whole other half confirmed." if search["sampled"] else ""
        yield Fact("Searched", f"{named(search['columns'])}: alone, and up to three together.{sample}")
    causes = {cause: [name for name, own in search["skipped"].items() if own == cause] for cause in SKIPPED}
    gaps = {"unit": result.unit, "units": words.units(result)}
    if skipped := [f"{named(names)} ({SKIPPED[cause].format(**gaps)})" for cause, names in causes.items() if names]:
        yield Fact("Skipped", f"{'; '.join(skipped)}.")
    if search["metric"] != result.primary:
        label, primary = (words.term(result, metric) for metric in (search["metric"], result.primary))
        yield Fact("Metric", f"{capital(label)}, since {primary} cannot be tested in a slice.")
    if 0 < len(search["models"]) < len(result.models) - 1:
        models = listed(words.quoted_names(result)[model] for model in search["models"])
        yield Fact("Models", f"Only the best {len(search['models'])} challengers: {models}.")
