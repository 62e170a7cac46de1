import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.made_up import evaluate

ROWS = 1000
LABEL = np.arange(ROWS) % 2
# One region has a tenth of the rows, and one has five.
REGION = np.where(np.arange(ROWS) >= 995, "isle", np.where(np.arange(ROWS) >= 900, "north", "south"))


def model(wrong=0, blank=()):
    """Wrong on its first rows."""
    prediction = pd.Series(LABEL ^ (np.arange(ROWS) < wrong), dtype=float)
    prediction[list(blank)] = np.nan
    return pd.DataFrame({"id": range(ROWS), "label": LABEL, "prediction": prediction, "region": REGION})


def judged(new, gate, old=None, **config):
    models = {"old": model(200) if old is None else old, "new": new}
    gates = [gate | {"inconclusive": "allow"}]
    return evaluate("binary", models, baseline="old", gates=gates, missing="drop", slices=["region"], **config)


def test_each_model_has_its_own_verdict():
    models = {"old": model(200), "good": model(50), "bad": model(400), "same": model(201)}
    plain = evaluate("binary", models, primary="accuracy")
    assert (plain.verdict, plain.verdicts) == ("better", {"good": "better", "bad": "worse", "same": "unclear"})
    gated = evaluate("binary", models, baseline="old", gates=[{"metric": "accuracy", "min": 0.8}])
    assert (gated.verdict, gated.verdicts) == ("blocked", {"good": "passed", "bad": "blocked", "same": "undecided"})


def test_a_model_without_a_primary_neither_leads_nor_speaks_for_the_run():
    models = {"old": model(200), "never": model().assign(prediction=0), "bad": model(500)}
    result = evaluate("binary", models, primary="precision")
    assert (result.leaders, result.verdict, result.verdicts["never"]) == (["old"], "worse", "unclear")


@pytest.mark.parametrize(("blanks", "verdict"), [(10, "better"), (11, "unclear")])
def test_a_model_that_lacks_over_one_percent_is_not_better(blanks, verdict):
    models = {"old": model(200), "new": model(50, range(blanks))}
    result = evaluate("binary", models, primary="accuracy", missing="drop")
    assert result.verdict == verdict
    assert ("many_missing" in [found["kind"] for found in result.findings]) == (verdict == "unclear")


@pytest.mark.parametrize(("blanks", "is_said"), [(10, False), (200, True)])
def test_a_gate_that_another_models_missing_rows_may_have_helped_is_pointed_out(blanks, is_said):
    result = judged(model(200), {"metric": "accuracy", "min": 0.7}, old=model(200, range(blanks)))
    assert result.verdict == "passed"
    assert (("others_judged_on_part", ["old"]) in [(f["kind"], f["models"]) for f in result.findings]) == is_said


@pytest.mark.parametrize(
    ("blank", "each", "status"),
    [
        (range(10), None, 0),
        (range(11), None, 3),
        (range(5), "region", 0),
        (range(900, 905), None, 0),
        (range(900, 905), "region", 3),  # 0.5% of all, but 5% of the north
        (range(995, 1000), "region", 3),  # all of the isle
    ],
)
def test_allow_does_not_cover_many_missing_rows(blank, each, status):
    gate = {"metric": "accuracy", "max_regression": 0.05} | ({"each": each} if each else {})
    assert judged(model(50, blank), gate).exit_status == status


def test_allow_covers_a_slice_that_another_model_lacks_but_the_gate_says_so():
    gate = {"metric": "accuracy", "max_regression": 0.05, "each": "region"}
    result = judged(model(50), gate, old=model(200, range(995, 1000)))
    (isle,) = [row for row in result.gates if row["slice"] == {"region": "isle"}]
    assert (isle["outcome"], isle["cause"], result.exit_status) == ("inconclusive", "no_rows", 0)


def test_missing_rows_whose_slice_is_unknown_count_against_no_slice():
    truth, new = model()[["id", "label"]], model(50).drop(columns="label").iloc[3:]
    gates = [{"metric": "accuracy", "min": 0.3, "each": "region", "inconclusive": "allow"}]
    result = evaluate("binary", {"new": new}, truth=truth, slices=["region"], gates=gates, missing="drop")
    assert (result.exit_status, len(result.gates)) == (0, 3)


@pytest.mark.parametrize("scope", [{}, {"each": "region"}, {"decide_by": "estimate"}])
@pytest.mark.parametrize("metric", ["precision", "mcc"])
def test_allow_does_not_cover_a_value_that_the_model_leaves_undefined(metric, scope):
    result = judged(model().assign(prediction=0), {"metric": metric, "min": 0.5} | scope)
    assert result.exit_status == 3
    assert {row["cause"] for row in result.gates} == {"undefined_by_model"}


def test_allow_covers_a_value_that_no_model_could_have():
    gates = [{"metric": metric, "min": 0.5, "inconclusive": "allow"} for metric in ("pearson", "r2")]
    constant, varying = np.ones(50), np.arange(50.0)
    for truth, prediction, status in ((constant, varying, 0), (varying, constant, 3)):
        frame = pd.DataFrame({"label": truth, "prediction": prediction})
        assert evaluate("regression", {"m": frame}, gates=gates[: 2 if status == 0 else 1]).exit_status == status


def test_allow_covers_a_class_without_rows_but_not_one_that_is_never_predicted():
    frame = pd.DataFrame({"label": list("abc") * 40, "prediction": list("abb") * 40})
    gates = [{"metric": "precision", "min": 0.1, "each": "class", "inconclusive": "allow"}]
    result = evaluate("multiclass", {"m": frame}, classes=list("abcd"), gates=gates)
    assert [(row["class"], row["binding"]) for row in result.gates if row["value"] is None] == [
        ("c", True),
        ("d", False),
    ]


def test_an_improvement_must_stand_after_allowing_for_every_candidate():
    rng = np.random.default_rng(0)
    gains = 0.25 + stats.zscore(rng.uniform(size=100), ddof=1)  # 2.5 standard errors
    frames = {"old": 10 + 0 * gains, "new": 10 - gains} | {f"other{i}": 11 + gains for i in range(20)}
    frames = {name: pd.DataFrame({"id": range(100), "label": 0.0, "prediction": p}) for name, p in frames.items()}
    gates = [{"metric": "mae", "min_improvement": 0, "models": ["new"]}]
    alone = evaluate("regression", {name: frames[name] for name in ("old", "new")}, baseline="old", gates=gates)
    (among_many,) = evaluate("regression", frames, baseline="old", gates=gates).gates
    assert alone.verdict == "passed"
    assert (among_many["outcome"], among_many["cause"]) == ("inconclusive", "best_of_many")
    assert among_many["rows_needed"] > 100
