import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from tests.made_up import binary_frames, evaluate


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_rates_have_wilsons_interval(level):
    result = evaluate("binary", binary_frames(rows=60), intervals=level)
    tp, fn, recall = (result.estimate("old", name) for name in ("tp", "fn", "recall"))
    expected = proportion_confint(tp["value"], tp["value"] + fn["value"], 1 - level, "wilson")
    assert (recall["low"], recall["high"]) == pytest.approx(expected)


def test_with_few_rows_the_standard_error_of_a_mean_is_the_textbook_one():
    errors = np.random.default_rng(0).normal(size=80)
    result = evaluate("regression", {"m": pd.DataFrame({"label": 0.0, "prediction": errors})})
    assert result.estimate("m", "bias")["se"] == pytest.approx(stats.sem(errors))


def test_scaling_the_weights_changes_no_interval():
    frames = binary_frames()
    scaled = {name: frame.assign(w=frame.w * 1e4) for name, frame in frames.items()}
    first, second = (evaluate("binary", f, columns={"weight": "w"}) for f in (frames, scaled))
    for table in ("estimates", "comparisons"):
        pd.testing.assert_frame_equal(*(getattr(result, table)[["low", "high"]] for result in (first, second)))


def test_copies_of_a_row_in_one_group_are_no_new_evidence():
    frames = binary_frames(rows=100)
    copied = {name: pd.concat([frame] * 8).rename(columns={"id": "patient"}) for name, frame in frames.items()}
    once, many = (
        evaluate("binary", frames, columns={"group": "id"}),
        evaluate("binary", copied, columns={"group": "patient"}),
    )
    # The allowance for few rows may shrink where the value varies less than a rate on so many groups would.
    for metric, allowance in {"recall": 0.003, "log_loss": 0.003, "f1": 0.015, "roc_auc": 0.015}.items():
        of_copies, of_rows = many.estimate("new", metric), once.estimate("new", metric)
        assert of_copies["low"] == pytest.approx(of_rows["low"], rel=allowance)


def test_a_perfect_score_on_few_rows_still_has_a_wide_interval():
    result = evaluate(
        "binary", {"m": pd.DataFrame({"label": [1, 1, 1, 0, 0, 0], "score": [0.9, 0.8, 0.7, 0.3, 0.2, 0.1]})}
    )
    for metric in ("recall", "f1", "mcc", "roc_auc", "average_precision"):
        row = result.estimate("m", metric)
        assert row["low"] < 0.7 < row["value"] == row["high"] == 1


def test_repeats_give_the_mean_and_a_wider_interval():
    trainings = [
        frame.assign(seed=seed) for seed, frame in enumerate(binary_frames(5000, separations=(0.4, 0.7, 1)).values())
    ]
    alone = [evaluate("binary", {"m": frame}).estimate("m", "roc_auc") for frame in trainings]
    result = evaluate("binary", {"m": pd.concat(trainings)}, columns={"repeat": "seed"})
    row, values = result.estimate("m", "roc_auc"), [row["value"] for row in alone]
    assert row["value"] == pytest.approx(np.mean(values))
    assert row["se"] == pytest.approx(stats.sem(values), rel=0.02)
    assert next(r["values"] for r in result.repeats if r["metric"] == "roc_auc") == pytest.approx(values)


def test_one_row_that_carries_a_loss_leaves_its_interval_wide_but_sane():
    frame = pd.DataFrame({"label": [1, 0] * 15, "score": [0.5] + [1e-12, 1 - 1e-12] * 14 + [1e-12]})
    row = evaluate("binary", {"m": frame}).estimate("m", "log_loss")
    assert 5 < row["high"] / row["value"] < 50
    assert row["low"] >= 0
    assert row["approximate"]


def test_a_lone_seed_has_as_much_luck_as_the_others_show():
    runs = [("many", seed, error) for seed, error in enumerate([1.0, 2.0, 4.0])] + [("one", 0, 3.0)]
    table = pd.concat(
        pd.DataFrame({"id": range(50), "label": 0.0, "prediction": error, "model": model, "seed": seed})
        for model, seed, error in runs
    )
    result = evaluate("regression", table, columns={"repeat": "seed"})
    found = [result.estimate(model, "bias") for model in ("many", "one")]
    assert [row["se"] for row in found] == pytest.approx([stats.sem([1, 2, 4]), stats.tstd([1, 2, 4])])
    assert [row["df"] for row in found] == pytest.approx([2, 2])


def test_a_flat_price_has_no_interval():
    frames = {name: frame.assign(usd=0.0015) for name, frame in binary_frames(rows=400).items()}
    row = evaluate("binary", frames, measures={"usd": "mean"}).estimate("old", "usd_mean")
    assert (row["se"], row["low"]) == (0, None)
