import re
from dataclasses import replace

import pytest

import evalreport
from evalreport.render import gates
from evalreport.render.html import to_fragment
from evalreport.render.markdown import to_markdown
from evalreport.render.opening import opening
from evalreport.render.terminal import brief
from tests.nights import config, predictions
from tests.render.reports import binary, binary_frame, blocked, long_names


def facts(page):
    return {fact.label: fact.text for fact in reversed(page.findings + page.evidence)}


@pytest.mark.parametrize(
    ("skills", "keys", "word", "status"),
    [
        ((1, 2), {}, "Better", 0),
        ((2, 1), {}, "Worse", 0),
        ((2, 2), {}, "No clear difference", 0),
        ((2,), {}, "Measured", 0),
        ((1, 2), {"intervals": False}, "Measured", 0),
        ((1, 2), {"gates": [{"metric": "roc_auc", "max_regression": 0.01}]}, "Passed", 0),
        ((2, 1), {"gates": [{"metric": "roc_auc", "min_improvement": 0.05, "relative": True}]}, "Blocked", 1),
        ((2, 2), {"gates": [{"metric": "recall", "max_regression": 0.001}]}, "Not enough evidence", 3),
    ],
)
def test_the_verdict_matches_the_exit_status_in_plain_words(skills, keys, word, status):
    result = binary(dict(zip(("old", "new"), skills, strict=False)), **keys)
    page = opening(result)
    assert (page.verdict, result.exit_status) == (word, status)
    assert not re.search(r"\w_\w|\bp ?[=<]|None(?! left)|nan", " ".join([page.reason, *facts(page).values()]))


def test_the_reason_counts_out_of_100_as_the_data_does():
    frame = binary_frame([2.4, 1.2])
    old, new = ((frame.loc[frame["label"] == "fraud", column] >= 0.5).mean() for column in ("s0", "s1"))
    page = opening(binary({"old": 0, "new": 0}, frame, gates=[{"metric": "recall", "max_regression": 0.02}]))
    said = re.fullmatch(r"“new” finds (\S+) of 100 “fraud” rows, “old” (\S+)\. The allowed drop is 2\.", page.reason)
    assert [float(number) for number in said.groups()] == pytest.approx([100 * new, 100 * old], abs=0.5)
    missed = re.search(r"misses by ([\d.]+\d)", facts(page)["Failed"])
    assert float(missed[1]) == pytest.approx(old - new - 0.02, abs=0.005)


def test_a_small_limit_is_not_rounded_away():
    result = binary({"old": 2, "new": 2}, gates=[{"metric": "recall", "max_regression": 0.001}])
    assert "The allowed drop is 0.1. " in opening(result).reason


def test_a_failed_gate_decides_before_earlier_ones_and_brings_its_metric_to_the_table():
    page = opening(blocked())
    assert facts(page)["Gates"] == "1 failed, 1 passed."
    assert [row[0].text for row in page.table.rows][:2] == ["ROC AUC", "Recall"]
    assert "“region: north”, more than chance explains" in facts(page)["Worst slice"]


def test_an_inconclusive_gate_says_how_many_rows_would_settle_it():
    result = binary({"old": 2, "new": 2}, gates=[{"metric": "recall", "max_regression": 0.03}])
    assert f"About {result.gates[0]['rows_needed']:,} rows would settle it." in facts(opening(result))["Inconclusive"]


def test_a_near_miss_does_not_read_as_equal_to_the_limit():
    result = blocked()
    gate = result.gates[0] | {"value": 0.69998, "margin": -0.00002, "outcome": "fail"}
    assert "0.69998" in gates.line(replace(result, gates=[gate]), gate, "new")


def test_the_trivial_model_and_the_positives_are_always_there():
    frame = binary_frame([2])
    positives = (frame["label"] == "fraud").sum()
    found = facts(opening(binary({"only": 0}, frame)))
    assert f"1,500 rows, {positives} ({positives / 1500:.0%}) of them “fraud”" in found["Data"]
    assert float(re.search(r"accuracy ([\d.]+\d)", found["Blind guess"])[1]) == pytest.approx(
        1 - positives / 1500, abs=0.005
    )


def test_an_optimistic_threshold_is_named_among_many_ways_of_choosing():
    result = binary(dict.fromkeys("abc", 2))
    ways = [{}, {"decided_by": "folds", "rule": "the highest F1"}, {"decided_by": "all", "rule": "the highest F1"}]
    models = [model | way for model, way in zip(result.models, ways, strict=True)]
    assert "optimistic" in facts(opening(replace(result, models=models)))["Threshold"]


@pytest.mark.parametrize(
    ("skills", "broken", "caveat"),
    [
        ((1.5, 3), False, ""),
        ((1.5, 3), True, "But “new” is worse than “old” on ROC AUC in “region: north”."),
        ((3, 1.5), False, "But “new” is worse than “old” on ROC AUC."),
    ],
)
def test_a_pass_does_not_hide_a_loss(skills, broken, caveat):
    frame = binary_frame(skills)
    frame.loc[(frame["region"] == "north") & broken, "s1"] = 0.3
    result = binary({"old": 0, "new": 0}, frame, slices=["region"], gates=[{"metric": "roc_auc", "min": 0.6}])
    assert (opening(result).verdict, opening(result).caveat) == ("Passed", caveat)
    assert all(caveat in make(result) for make in (brief, to_markdown, to_fragment))


def test_of_many_models_the_winner_is_named():
    result = binary(long_names(9) | {"star": 4})
    assert facts(opening(result))["Ranking"] == "“star” beats all 9 others on ROC AUC."


def test_a_long_slice_value_keeps_what_tells_it_from_the_others():
    names = {
        r: f"Enterprise customers with {r.upper()} contracts that renew every single year"
        for r in ("north", "south", "west")
    }
    data = predictions(rows=3000, right={"north": 0.9, "south": 0.5, "west": 0.9}).replace({"region": names})
    assert "SOUTH" in facts(opening(evalreport.evaluate(config(data, slices=["region"]))))["Worst slice"]


def test_slices_where_the_primary_is_undefined_are_not_called_fine():
    result = evalreport.evaluate(config(predictions(), primary="mcc", slices=["label"]))
    assert facts(opening(result))["Worst slice"].endswith("is undefined in every slice.")
