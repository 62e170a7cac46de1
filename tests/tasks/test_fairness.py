import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import evalreport
from benchmarks import fairness as study
from tests.made_up import assert_values, binary_frames, evaluate


def selecting(**groups):
    """For each group, how many rows are selected, and of how many."""
    rows = [(name, i % 2, int(i < chosen)) for name, (chosen, size) in groups.items() for i in range(size)]
    return {"m": pd.DataFrame(rows, columns=["team", "label", "prediction"])}


@pytest.mark.parametrize("weight", [None, "w"])
def test_gaps_are_those_between_the_groups_rates(weight):
    frames = {name: frame.assign(odd=frame.id % 2) for name, frame in binary_frames(900).items()}
    result = evaluate("binary", frames, columns={"weight": weight}, fairness=[["region", "odd"]])
    frame = frames["new"].assign(w=frames["new"].w if weight else 1.0)

    def rates(rows):
        groups = rows.assign(chosen=(rows.score >= 0.5) * rows.w).groupby(["region", "odd"])
        return groups.chosen.sum() / groups.w.sum()

    selection, recall, fpr = rates(frame), rates(frame[frame.label == 1]), rates(frame[frame.label == 0])
    expected = {
        "selection_ratio@region+odd": selection.min() / selection.max(),
        "recall_gap@region+odd": np.ptp(recall),
        "odds_gap@region+odd": max(np.ptp(recall), np.ptp(fpr)),
    }
    assert_values(result, "new", expected)
    pair = result.estimate("new", "recall_gap@region+odd")["between"]
    assert pair["lowest"] == dict(zip(["region", "odd"], map(str, recall.idxmin()), strict=True))
    assert pair["highest_value"] == pytest.approx(recall.max())


def test_with_two_groups_a_gaps_interval_is_newcombes():
    gap = evaluate("binary", selecting(a=(120, 200), b=(60, 300)), fairness="team").estimate("m", "recall_gap@team")
    assert (gap["low"], gap["high"]) == pytest.approx(confint_proportions_2indep(60, 100, 30, 150, method="newcomb"))


def test_with_two_groups_the_ratios_interval_is_close_to_the_score_interval():
    result = evaluate("binary", selecting(a=(120, 200), b=(60, 300)), fairness="team")
    found = result.estimate("m", "selection_ratio@team")
    expected = confint_proportions_2indep(60, 300, 120, 200, method="score", compare="ratio")
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("groups", "value", "outcome"),
    [
        ({"a": (0, 300), "b": (100, 300)}, 0, "fail"),
        ({"a": (0, 1), "b": (100, 300)}, 0, "inconclusive"),
        ({"a": (300, 300), "b": (300, 300)}, 1, "pass"),
        ({"a": (0, 300), "b": (0, 300)}, None, "inconclusive"),
        ({"a": (100, 300)}, 1, "inconclusive"),
    ],
)
def test_the_four_fifths_gate_at_the_edges(groups, value, outcome):
    gate = {"metric": "selection_ratio@team", "min": 0.8}
    (row,) = evaluate("binary", selecting(**groups), fairness="team", gates=[gate]).gates
    assert (row["value"], row["outcome"]) == (value, outcome)


def test_equal_groups_are_not_accused_and_a_real_gap_is():
    assert study.ends_in([0.3] * 20, 400, "fail", trials=10) == 0
    assert study.ends_in([0.3, 0.3, 0.18], 20_000, "fail", trials=3) == 1
    assert study.ends_in([0.3, 0.3], 20_000, "pass", trials=3) == 1


def test_the_report_names_the_two_groups_and_judges_nothing(tmp_path):
    gate = {"metric": "selection_ratio@team", "min": 0.8}
    result = evaluate("binary", selecting(a=(120, 200), b=(60, 300), c=(90, 200)), fairness="team", gates=[gate])
    evalreport.write(result, tmp_path, formats=["html", "md"])
    assert "20.0% where team is b, and 60.0% where team is a" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Rates by team" in page
    assert "selection rate 20.0%" in page
    assert not re.search(r"\b(un)?fair\b|discriminat|complian", page, re.IGNORECASE)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrics": ["odds_gap@region"]}, "needs its column under `fairness`"),
        ({"fairness": ["region"], "scores": "raw"}, "makes no decisions"),
        ({"fairness": ["sex"]}, '`fairness` names the column "sex"'),
        ({"fairness": [{"column": "w", "bins": [1]}], "slices": [{"column": "w", "bins": [2]}]}, "in another form"),
        ({"fairness": "region", "gates": [{"metric": "odds_gap@region", "max": 0.1, "each": "region"}]}, "no value in"),
    ],
)
def test_what_cannot_be_meant_is_refused(keys, message):
    with pytest.raises(evalreport.InputError, match=message):
        evaluate("binary", binary_frames(), baseline="old", **keys)


@pytest.mark.parametrize("main", [None, "a"])
def test_each_test_set_has_its_own_gaps_and_groups(main, tmp_path):
    frames = {name: frame.assign(odd=frame.id % 2) for name, frame in binary_frames().items()}
    gate = {"metric": "recall_gap@odd", "max": 0.5, "each": "region"}
    keys = {"fairness": "odd", "baseline": "old"}
    result = evaluate("binary", frames, sets={"column": "region", "main": main}, gates=[gate], **keys)
    alone = evaluate("binary", frames, where={"region": "b"}, **keys).estimate("new", "recall_gap@odd")
    assert result.estimate("new", "recall_gap@odd", {"region": "b"}) == alone | {"slice": {"region": "b"}}
    assert len(result.gates) == 3
    evalreport.write(result, tmp_path, formats=["html"])
    assert "Rates by odd" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_one_selected_row_each_says_little_of_a_change_in_the_ratio():
    (frame,) = selecting(a=(0, 40), b=(1, 40)).values()
    change = evaluate("binary", {"old": frame, "new": frame}, fairness="team").comparison("new", "selection_ratio@team")
    assert change["high"] > 0.9
