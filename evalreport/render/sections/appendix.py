"""What an auditor needs: facts about the models, the method, and the inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from evalreport import numerals
from evalreport.render import cells, words
from evalreport.render.blocks import Block, Cell, Code, Column, Fact, Facts, Table, Text
from evalreport.render.priority import table_order
from evalreport.render.shortening import shorten
from evalreport.result import Comparison, Estimate, Result
from evalreport.text import capital, listed

FACT_COLUMNS = 6
PRINTED = 12


def about(result: Result) -> Iterator[Block]:
    models = table_order(result, PRINTED)
    if any(model["about"] for model in result.models):
        yield from _facts(result, models)
    if any(words.columns(model) > 24 for model in models):
        yield Table(
            "The models’ full names",
            "Long names are shortened elsewhere in this report.",
            [Column("Model", numeric=False)],
            [[replace(cells.model_cell(result, model), text=model)] for model in models],
            printed=PRINTED,
            rest="result.json",
        )


def _facts(result: Result, models: list[str]) -> Iterator[Table | Text]:
    facts, names = {model["name"]: model["about"] for model in result.models}, words.short_names(result)
    keys = list(dict.fromkeys(key for known in facts.values() for key in known))
    differing = [key for key in keys if len({known.get(key) for known in facts.values()}) > 1]

    @cache
    def short(key: str, limit: int) -> dict[str, str]:
        return shorten((known[key] for known in facts.values() if key in known), limit)

    def cell(model: str, key: str, limit: int) -> Cell:
        value = facts[model].get(key)
        text = numerals.UNDEFINED if value is None else short(key, limit)[value]
        return Cell(text, strong=value != facts[result.baseline].get(key))

    hint = "Bold values differ from the baseline’s: if the results differ too, look here first for the cause."
    if len(models) <= cells.SIDE_BY_SIDE:
        yield Table(
            "Facts about the models",
            hint if len(models) > 1 else "As the config gives them.",
            [Column("Fact", numeric=False), *(Column(names[model], numeric=False, model=model) for model in models)],
            [
                [Cell(words.clip(key, 60)), *(cell(model, key, 160) for model in models)]
                for key in dict.fromkeys(differing + keys)
            ],
            printed=20,
            rest="result.json",
        )
        return
    shown, further = differing[:FACT_COLUMNS], differing[FACT_COLUMNS:]
    if shown:
        yield Table(
            "What differs between the models",
            hint,
            [Column("Model", numeric=False), *(Column(words.clip(key, 30), numeric=False) for key in shown)],
            [[cells.model_cell(result, m), *(cell(m, key, 60) for key in shown)] for m in models],
            printed=PRINTED,
            rest="result.json",
            footnotes=[f"Also differing, in result.json: {listed(further, 12)}."] if further else [],
        )
    if same := [f"{key} {words.clip(facts[result.baseline][key], 60)}" for key in keys if key not in differing]:
        yield Text(f"The same for all: {listed(same, 12)}.")


def method(result: Result) -> Iterator[Block]:
    matched = words.sentence(f"matched by {result.evidence['matched_by']}")
    facts = [Fact(capital(words.units(result)), matched + _weighting(result))]
    if result.sets:
        facts.append(Fact("Test sets", _sets(result)))
    if result.level:
        facts += [Fact("Intervals", _intervals(result)), *_methods(result, "Interval methods", result.estimate_rows)]
    else:
        facts.append(Fact("Intervals", "None were computed, so no difference was tested."))
    if result.level and len(result.models) > 1:
        facts += [Fact("Comparisons", _comparisons(result)), *_methods(result, "Tests", result.comparison_rows)]
    rough = dict.fromkeys(row["metric"] for row in result.estimate_rows if row["approximate"] and not row["slice"])
    if rough:
        metrics = listed((words.term(result, metric) for metric in rough), 10)
        facts.append(Fact("Approximate", f"Intervals of {metrics} may miss the true value more often than they say."))
    if error := result.evidence["rank_error"]:
        facts.append(Fact("Ranks", f"Metrics of ranks may differ from exact by up to {numerals.number(error)}."))
    yield Facts(facts)


def _sets(result: Result) -> str:
    text = f"Each is measured alone, and their {words.units(result)} are never pooled."
    if main := words.set_name(result, None):
        return f"{text} Whatever names no set is about {words.quote(main)}."
    return f"{text} Their values are averaged at equal weights, as independent samples, and their counts are added."


def _weighting(result: Result) -> str:
    text, units = "", words.units(result)
    if result.evidence["weighted"]:
        text += f" Every value uses the {units}’ weights, and counts are sums of weights."
    if result.evidence["groups"]:
        text += f" {capital(units)} of one group are not independent, so intervals and tests treat a group as one."
    return text


def _methods(result: Result, label: str, rows: Sequence[Estimate] | Sequence[Comparison]) -> Iterator[Fact]:
    """Of the metrics that the report prints. Precision and recall: Wilson. Log loss: jackknife."""
    fairness = (metric for metric, info in result.metrics.items() if "groups" in info)
    used = dict.fromkeys((row["method"], row["metric"]) for row in rows)
    served: dict[str, list[str]] = {}
    for metric in dict.fromkeys([*result.shown, *(gate["metric"] for gate in result.gates), *fairness]):
        for method in (method for method, of in used if method and of == metric):
            served.setdefault(method, []).append(words.term(result, metric))
    if served:
        yield Fact(label, " ".join(words.sentence(f"{listed(terms)}: {how}") for how, terms in served.items()))


def _intervals(result: Result) -> str:
    units = words.units(result)
    if words.in_first_training(result):
        covers = (
            f"the choice of test {units} and the spread between trainings. "
            f"Values are means over the trainings; curves, changed {units} and any thresholds are those of the first"
        )
    else:
        covers = f"the choice of test {units}, not the luck of training or a later change in the data"
    return f"Each {words.interval_name(result)} covers {covers}."


def _comparisons(result: Result) -> str:
    tried = "models, slices or classes" if result.classes else "models or slices"
    return (
        f"Models are compared on the same {words.units(result)}. “Better” and “worse” allow, by Holm’s method, for the "
        f"number of {tried} tried on a metric. Intervals do not, so one can exclude zero while the finding is unclear."
        " The p-values are in result.json."
    )


def provenance(result: Result) -> Iterator[Block]:
    record = result.provenance
    versions = ", ".join(f"{name}\u00a0{version}" for name, version in record["versions"].items())
    commit = [Fact("Commit", record["commit"])] if record["commit"] else []
    # First, since before a sign-off it can run over a page.
    yield Code("The config", record["config"].strip("\n"))
    ran = [f"{info['label']}: {info['function']}." for info in result.metrics.values() if "function" in info]
    code = [Fact("Own metrics", " ".join(ran))] if ran else []
    yield Facts([Fact("Run", words.date(record["time"])), *commit, *code, Fact("Software", versions)])
    yield Table(
        "Input files",
        "Under each name is its SHA-256 hash: a file with the same hash is the same file.",
        [Column("File", numeric=False), Column("Rows"), Column("Bytes")],
        [
            [
                Cell(file["name"], file["sha256"] or ""),
                cells.count_cell(file["rows"]),
                Cell("in memory") if file["bytes"] is None else cells.count_cell(file["bytes"]),
            ]
            for file in record["files"][:300]
        ],
        printed=8,
        total=len(record["files"]),
        rest="result.json",
    )
