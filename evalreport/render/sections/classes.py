"""Results by class. Of many classes, the worst and the most changed."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest

from evalreport import numerals, picking
from evalreport.render import cells, theme, words
from evalreport.render.addresses import address
from evalreport.render.blocks import Block, Cell, Column, Table
from evalreport.render.figures import figures
from evalreport.render.priority import focus
from evalreport.render.remembered import remembered
from evalreport.result import Result

PRINTED, LISTED, PAIRS, MIX_UPS = 12, 100, 6, 4
METRICS = ("precision", "recall", "f1")
_ONE_TRAINING = "These counts are of one training. The metrics are means over all trainings, so the two need not agree."

Confusions = dict[str, dict[int, dict[int, float]]]  # model → true class → another class → rows


def blocks(result: Result) -> Iterator[Block]:
    if not has_class_results(result):
        return
    yield from _per_class(result)
    yield from figures(result, "classes")
    yield from _confused_pairs(result)
    yield from _invalid_answers(result)


def has_class_results(result: Result) -> bool:
    return any(info["per_class"] for info in result.metrics.values())


@remembered
def confusions(result: Result) -> Confusions:
    found: Confusions = {}
    for matrix in result.charts.get("confusion", []):
        by_truth = found[matrix["model"]] = {}
        for truth, predicted, count in zip(matrix["truth"], matrix["predicted"], matrix["counts"], strict=True):
            if truth != predicted:
                by_truth.setdefault(truth, {})[predicted] = count
    return found


def taken_for(result: Result, model: str, cls: str) -> Table:
    """What the rows of one class are mistaken for, and what is mistaken for it."""
    found, names = confusions(result), cells.class_names(result)
    classes, models = list(names), [name for name in dict.fromkeys([result.baseline, model]) if name in found]
    at, rows = classes.index(cls), []
    missed = {other: (at, other) for other in found[model].get(at, {})}
    intruding = {other: (other, at) for other, counts in found[model].items() if at in counts}
    for pairs in (missed, intruding):
        for other, pair in nlargest(MIX_UPS, pairs.items(), lambda each: _count(found[model], each[1])):
            view = address(model, cls=classes[other]) if other < len(classes) else ""
            counts = (cells.count_cell(_count(found[name], pair)) for name in models)
            rows.append([Cell(_mistake(pair, [*names.values()]), view=view), *counts])
    titles = ["Baseline", "This model"][-len(models) :]
    return Table(
        "What this class is taken for" + words.in_first_training(result),
        "First its own rows, then those of other classes that are taken for it.",
        [Column("Mistake", numeric=False), *map(Column, titles)],
        rows,
        total=len(missed) + len(intruding),
        rest="result.json",
    )


def _count(by_truth: Mapping[int, Mapping[int, float]], pair: tuple[int, int]) -> float:
    return by_truth.get(pair[0], {}).get(pair[1], 0)


def _mistake(pair: tuple[int, int], names: Sequence[str]) -> str:
    return f"“{names[pair[0]]}” taken for {_answer(pair[1], names)}"


def _answer(position: int, names: Sequence[str]) -> str:
    return f"“{names[position]}”" if position < len(names) else "no class"


def _commonest_mistakes(result: Result, model: str) -> dict[str, str]:
    """For each class, what it is most often taken for."""
    names = cells.class_names(result, 28)
    classes, short = list(names), list(names.values())
    return {
        classes[truth]: f"taken for {_answer(other, short)} ({numerals.count(counts[other])}×)"
        for truth, counts in confusions(result).get(model, {}).items()
        for other in [max(counts, key=counts.__getitem__)]
    }


def _listed(result: Result, model: str) -> list[str]:
    """Those that are printed come first."""
    names, pair = [info["name"] for info in result.classes], [result.baseline, model]
    printed, listed = (picking.classes(result, pair, names, most) for most in (PRINTED, LISTED))
    return list(dict.fromkeys([*printed, *listed]))[:LISTED]


def _per_class(result: Result) -> Iterator[Table]:
    """In print for the model that page 1 is about; on screen for the other featured ones too."""
    main, names, support = focus(result), words.quoted_names(result), {c["name"]: c["rows"] for c in result.classes}
    labels = cells.class_names(result)
    for model in dict.fromkeys([main, *theme.featured(result)]):
        classes, compared = _listed(result, model), model != result.baseline
        if not any(result.estimate(model, "f1", cls=name) for name in classes):
            continue
        mistakes = _commonest_mistakes(result, model)
        rows = [
            [
                Cell(labels[name], mistakes.get(name, ""), view=address(model, cls=name)),
                cells.count_cell(support[name]),
                *(cells.estimate_cell(result, (model, metric, None, name)) for metric in METRICS),
                *([cells.change_cell(result, (model, "f1", None, name))] if compared else []),
            ]
            for name in classes
        ]
        order = ": the worst and the most changed first" if compared else ": the worst first"
        hint = (
            "Low recall means that a class is often missed, low precision that other rows are taken for it; "
            "a class with few rows has wide intervals."
        )
        if mistakes:
            hint += f" Under each class is its commonest mistake{words.in_first_training(result)}."
        yield Table(
            f"{names[model]} by class{order if len(result.classes) > PRINTED else ''}",
            hint,
            [
                Column("Class", numeric=False),
                Column("Weight" if result.evidence["weighted"] else "Rows"),
                *(Column(words.label(result, metric)) for metric in METRICS),
                *([Column("Change in F1", "from the baseline")] if compared else []),
            ],
            rows,
            printed=PRINTED if model == main else 0,
            total=len(result.classes),
            footnotes=cells.footnotes(result, rows),
        )


def _confused_pairs(result: Result) -> Iterator[Table]:
    main, found = focus(result), confusions(result)
    models = [model for model in dict.fromkeys([result.baseline, main, *theme.featured(result)]) if model in found][:5]
    pairs = sorted({(truth, other) for model in models for truth, counts in found[model].items() for other in counts})
    if not pairs or len(result.classes) <= 3:  # a small matrix already shows them at a glance
        return
    labels, training = list(cells.class_names(result, words.NAME_LIMIT).values()), words.in_first_training(result)
    yield Table(
        "The most confused pairs" + training,
        "How many rows of one class were taken for another; a large count often points to unclear labels.",
        [Column("Mistake", numeric=False), *(cells.model_column(result, model, 20) for model in models)],
        [
            [
                Cell(_mistake(pair, labels), view=address(main, cls=result.classes[pair[0]]["name"])),
                *(cells.count_cell(_count(found[model], pair)) for model in models),
            ]
            for pair in nlargest(PAIRS, pairs, lambda pair: max(_count(found[model], pair) for model in models))
        ],
        footnotes=[_ONE_TRAINING] if training else [],
    )


def _invalid_answers(result: Result) -> Iterator[Table]:
    answers = sorted(result.charts.get("invalid", []), key=lambda answer: -answer["count"])
    if not answers:
        return
    hidden = "An answer’s text is shown only if the config names columns under “examples”."
    yield Table(
        "The commonest invalid answers",
        "Answers that are no class count as wrong; one that recurs is often a class in another spelling.",
        [Column("Model", numeric=False), Column("Answer", numeric=False), Column("Rows")],
        [
            [
                cells.marked_name(result, answer["model"], words.NAME_LIMIT),
                Cell("(not shown)" if answer["text"] is None else words.clip(answer["text"], 120) or "(empty)"),
                cells.count_cell(answer["count"]),
            ]
            for answer in answers[:LISTED]
        ],
        printed=8,
        total=len(answers),
        rest="result.json",
        footnotes=[hidden] if any(answer["text"] is None for answer in answers) else [],
    )
