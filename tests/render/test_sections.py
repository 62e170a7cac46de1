from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import pytest

import evalreport
from evalreport.render.blocks import Table
from evalreport.render.opening import opening
from evalreport.render.sections import SECTIONS
from tests.made_up import evaluate
from tests.render.reports import binary, binary_frame, blocked, multiclass, stores


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    monkeypatch.setattr("evalreport.render.charts.registry", dict)


def tables(result, name):
    return [block for block in SECTIONS[name][1](result) if isinstance(block, Table)]


def test_only_supported_differences_are_marked():
    frame = binary_frame([2, 2, 3.5])
    frame["s1"] = frame["s0"]
    table = tables(binary({"old": 0, "same": 0, "strong": 0}, frame), "metrics")[0]
    assert {row[0].text: row[1].flag for row in table.rows} == {
        "Blind guess": None,
        "old": None,
        "same": None,
        "strong": "better",
    }


def test_an_undefined_value_is_shown_with_its_reason():
    result = binary({"old": 2, "new": 2}, binary_frame([2, 2]).assign(s1=0.1), metrics=["precision"])
    table = tables(result, "metrics")[0]
    assert next(row for row in table.rows if row[0].text == "Precision")[3].text == "undefined"
    assert result.estimate("new", "precision")["undefined"].rstrip(".") in table.footnotes[0]


def test_the_far_end_of_a_wild_interval_is_short():
    rows = [
        row | {"high": 3e100} if row["metric"] == "log_loss" and row["model"] == "candidate" else row
        for row in blocked().estimate_rows
    ]
    table = tables(replace(blocked(), estimate_rows=rows), "metrics")[0]
    assert next(row for row in table.rows if row[0].text == "Log loss")[3].note.endswith(" to 3e100")


def test_small_and_one_class_slices_are_marked():
    frame = binary_frame([2, 2])
    frame.loc[frame.index[frame["label"] == "fine"][:5], "region"] = "island"
    table = tables(binary({"old": 0, "new": 0}, frame, slices=["region"]), "slices")[-4]
    island = next(row for row in table.rows if row[0].text == "region: island")
    assert (island[0].note, island[2].text) == ("small, one class only", "undefined")


def test_only_slices_that_are_shown_to_be_worse_are_listed_and_each_has_its_details():
    result = stores(9, 20)
    worse, *details = tables(result, "slices")[:3]
    assert len(result.regressions) > 20
    assert {(row[0].text, row[1].text) for row in worse.rows} == {
        ("store: store 7", "model_01"),
        ("store: store 3", "model_08"),
    }
    assert all({"Precision", "Recall"} <= {row[0].text for row in table.rows} for table in details)
    rows = next(table.rows for table in tables(result, "changes") if "store 3" in table.title)
    assert {int(row[0].text[1:]) % 20 for row in rows} == {3}


def test_slices_that_only_lie_lower_get_a_sentence():
    doubtful = [row | {"outcome": "inconclusive"} for row in blocked().regressions]
    result = replace(blocked(), regressions=doubtful, worse_slices=[])
    assert "No slice is shown to be worse" in next(iter(SECTIONS["slices"][1](result))).text


def test_no_open_gate_makes_way_for_a_passed_one():
    passed = next(gate for gate in blocked().gates if gate["outcome"] == "pass")
    allowed = passed | {"outcome": "inconclusive", "binding": False}
    (table,) = tables(replace(blocked(), gates=[passed] * 450 + [allowed] * 155), "gates")
    assert [row[-1].outcome for row in table.rows[:156]] == ["inconclusive"] * 155 + ["pass"]
    assert table.total == 605


def test_each_class_says_what_it_is_taken_for():
    truth = pd.DataFrame({"label": list("aaaabbcd")})
    result = evaluate("multiclass", {"only": truth.assign(prediction=list("accbbbcd"))})
    assert [row[0].note for row in tables(result, "classes")[0].rows] == ["taken for “c” (2×)", "", "", ""]


def test_counts_of_one_training_say_so():
    pairs = tables(evalreport.evaluate(Path(__file__).parents[2] / "config/digits_sweep.yaml"), "classes")[-1]
    assert pairs.title == "The most confused pairs, in the first training"
    assert "need not agree" in pairs.footnotes[0]


def test_of_many_classes_the_worst_and_the_most_changed_are_printed():
    result = multiclass(77, rows=2000)
    table = tables(result, "classes")[0]
    names = [info["name"] for info in result.classes]
    worst = names[np.argmin([result.estimate("new", "f1", cls=name)["value"] for name in names])]
    moved = names[np.argmax([abs(result.comparison("new", "f1", cls=name)["difference"]) for name in names])]
    assert {worst, moved} <= {row[0].text for row in table.rows[: table.printed]}
    assert (table.printed, table.total) == (12, 77)


def test_of_many_models_only_the_facts_that_differ_are_columns():
    result = binary(dict.fromkeys("abcde", 2))
    models = [model | {"about": {"depth": str(i % 2), "loss": "log"}} for i, model in enumerate(result.models)]
    table = tables(replace(result, models=models), "about")[0]
    assert [column.title for column in table.columns] == ["Model", "depth"]
    assert {row[0].text for row in table.rows if row[1].strong} == {"b", "d"}


def test_a_threshold_to_deploy_keeps_every_digit():
    result = binary({"only": 2}, threshold={"maximize": "f1"})
    assert float(tables(result, "decisions")[0].rows[0][1].text) == result.thresholds["only"]


def test_the_spread_of_a_percentage_over_trainings_is_in_points():
    frame = pd.DataFrame({"id": range(100), "label": ["a", "b"] * 50})
    seeds = [
        frame.assign(seed=seed, prediction=frame["label"].mask(frame.index < 2 * wrong, "a"))
        for seed, wrong in enumerate([10, 20, 30])
    ]
    keys = {"columns": {"repeat": "seed"}, "primary": "accuracy"}
    (row,) = tables(evaluate("multiclass", {"only": pd.concat(seeds)}, **keys), "ranking")[0].rows
    assert [cell.text for cell in row[1:]] == ["3", "80%", "10\u00a0pts", "70%", "90%"]


@pytest.mark.parametrize("name", ["credit_review", "spam_filter", "digits"])
def test_a_value_reads_the_same_in_every_table_and_on_page_1(name):
    result = evalreport.evaluate(Path(__file__).parents[2] / f"config/{name}.yaml")
    first, texts = opening(result), defaultdict(list)
    for table in [first.table, *(table for section in SECTIONS for table in tables(result, section))]:
        for cell in (cell for row in table.rows for cell in row if cell.place):
            model, metric, where, cls = cell.place
            texts[model, metric, None if where == {"sample": "test"} else where and str(where), cls].append(cell.text)
    assert sum(len(found) > 1 for found in texts.values()) >= 8
    assert {place: found for place, found in texts.items() if len(set(found)) > 1} == {}
    told = parse_qs(first.view)["metric"][0]
    assert all(texts[model["name"], told, None, None][0] in first.reason for model in result.models)


def test_a_method_is_named_whole_beside_its_metrics():
    rows = [row | {"method": "one, with another"} if row["metric"] == "f1" else row for row in blocked().estimate_rows]
    (block,) = SECTIONS["method"][1](replace(blocked(), estimate_rows=rows))
    facts = {fact.label: fact.text for fact in block.facts}
    assert "F1: one, with another." in facts["Interval methods"]
    assert "Accuracy: McNemar." in facts["Tests"]
