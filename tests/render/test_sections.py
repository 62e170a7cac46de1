from dataclasses import replace

import numpy as np
import pytest

from evalreport.render.blocks import Table
from evalreport.render.sections import SECTIONS
from tests.render.reports import binary, binary_frame, blocked, multiclass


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


def test_an_interval_that_excludes_zero_without_the_test_agreeing_is_put_in_words():
    worst = blocked().regressions[0]
    assert tables(blocked(), "slices")[0].rows[0][-1].text == "worse"
    result = replace(blocked(), regressions=[worst | {"outcome": "inconclusive"}])
    assert "excludes zero" in tables(result, "slices")[0].rows[0][-1].note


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
