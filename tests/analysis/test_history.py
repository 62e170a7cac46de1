import json

import pytest

import evalreport
from evalreport.cli import dispatch
from tests.nights import config_file, night, predictions, saved


def accuracy(data):
    return pytest.approx((data.new == data.label).mean())


def trend(result):
    return next(t for t in result.history["trends"] if (t["model"], t["metric"]) == ("new", "accuracy"))


def test_a_rerun_replaces_its_point_and_later_periods_are_left_out(tmp_path):
    assert night(tmp_path, 2).result.history is None
    night(tmp_path, 9)
    night(tmp_path, 1)
    rerun = predictions(22, right=0.7)
    night(tmp_path, 2, rerun)
    night(tmp_path, 3, predictions(33))
    found = trend(night(tmp_path, 3).result)
    assert found["periods"] == ["2026-03-01", "2026-03-02", "2026-03-03"]
    assert found["values"] == [accuracy(predictions(1)), accuracy(rerun), accuracy(predictions(3))]
    assert all(low < v < high for low, v, high in zip(found["lows"], found["values"], found["highs"], strict=True))


def test_every_metric_that_the_config_names_has_a_trend(tmp_path):
    metrics = ["accuracy", "recall", "precision", "f1", "mcc", "npv"]
    for day in (1, 2):
        history = night(tmp_path, day, metrics=metrics).result.history
    assert {trend["metric"] for trend in history["trends"]} == set(metrics)


def test_what_changed_since_the_previous_run(tmp_path):
    path = config_file(tmp_path / "c.yaml").with_suffix(".csv")
    night(tmp_path, 1, str(path))
    assert "The data files are the same, byte for byte." in night(tmp_path, 2, str(path)).result.history["changes"]

    data = predictions(rows=500)
    data.assign(label=data.label.astype("Int64").mask(data.index < 50)).to_csv(path, index=False)
    history = night(tmp_path, 3, str(path), names=("old", "newer"), unlabelled="drop").result.history
    said = " ".join(history["changes"])
    assert history["previous"] == "2026-03-02"
    for words in ("added: “newer”", "removed: “new”", "c.csv", "config changed", "400 to 450", "0% to 10%"):
        assert words in said


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"positive": "0"}, "`positive`"), ({"beta": 1}, "`beta`"), ({"task": "multiclass"}, "multiclass")],
)
def test_runs_with_other_settings_are_left_out_and_the_report_says_so(tmp_path, keys, words):
    night(tmp_path, 1)
    night(tmp_path, 2, **keys)
    result = night(tmp_path, 3).result
    assert trend(result)["periods"] == ["2026-03-01", "2026-03-03"]
    (note,) = result.history["notes"]
    assert "not comparable" in note and words in note


def test_damaged_runs_are_named_and_skipped(tmp_path):
    cut, gone, garbled, unsummarised, newer = (night(tmp_path, day).run for day in (1, 2, 3, 4, 5))
    (cut / "result.json").write_bytes((cut / "result.json").read_bytes()[:500])
    (gone / "result.json").unlink()
    (garbled / "result.json").write_bytes(bytes((garbled / "result.json").stat().st_size))
    (unsummarised / "run.json").write_text("[")
    (newer / "result.json").write_text(json.dumps({"format": 2}))
    (tmp_path / "runs" / "tensorboard").mkdir()

    result = night(tmp_path, 6).result
    assert trend(result)["periods"] == ["2026-03-04", "2026-03-06"]
    assert [note.split()[1] for note in result.history["notes"]] == [run.name for run in (newer, garbled, gone, cut)]
    assert str(tmp_path) not in " ".join(result.history["notes"])


def test_a_rerun_also_replaces_a_run_that_was_renamed(tmp_path):
    first = night(tmp_path, 1, predictions(right=0.5)).run
    first.rename(first.with_name("incident"))
    night(tmp_path, 1)
    assert trend(night(tmp_path, 2).result)["values"][0] == accuracy(predictions(1))


def nightly(tmp_path, data, *options, keep=None, **keys):
    path = config_file(tmp_path / "c.yaml", data, output={"dir": "out", "formats": ["md"], "keep": keep}, **keys)
    return dispatch(["run", str(path), *options])


def test_without_a_period_retries_of_a_bad_night_stay_blocked(tmp_path):
    gates = [{"metric": "accuracy", "max_regression": 0.1, "against": {"last": 3}, "decide_by": "estimate"}]
    for day in (1, 2, 3):
        nightly(tmp_path, predictions(day), gates=gates)
    assert [nightly(tmp_path, predictions(4, right=0.7), gates=gates) for _ in range(5)] == [1] * 5
    nightly(tmp_path, predictions(5), gates=gates)
    assert len(trend(evalreport.load(tmp_path / "out"))["periods"]) == 5
    runs = evalreport.history(tmp_path / "out").drop_duplicates("run")
    assert list(runs.replaced) == [False] * 3 + [True] * 4 + [False] * 2


@pytest.mark.parametrize("columns", [slice(None), slice(1, None)], ids=["by id", "by position"])
def test_a_retry_in_another_row_order_is_no_new_night(tmp_path, columns):
    gates = [{"metric": "accuracy", "max_regression": 0.1, "against": {"last": 3}, "decide_by": "estimate"}]
    for day in (1, 2, 3):
        nightly(tmp_path, predictions(day).iloc[:, columns], gates=gates)
    bad = predictions(4, right=0.7).iloc[:, columns]
    assert [nightly(tmp_path, bad.sample(frac=1, random_state=retry), gates=gates) for retry in range(4)] == [1] * 4
    assert len(trend(evalreport.load(tmp_path / "out"))["periods"]) == 4


def test_retries_do_not_push_out_the_history(tmp_path):
    gates = [{"metric": "accuracy", "max_regression": 0.1, "against": {"last": 3}, "decide_by": "estimate"}]
    for day in (1, 2):
        nightly(tmp_path, predictions(day), gates=gates)
    assert [nightly(tmp_path, predictions(4, right=0.7), gates=gates, keep=3) for _ in range(4)] == [1] * 4


def test_a_gate_that_reruns_leave_without_history_names_period(tmp_path):
    gates = [{"metric": "accuracy", "max_regression": 0.1, "against": {"last": 3}}]
    assert [nightly(tmp_path, predictions(), gates=gates) for _ in range(4)] == [3] * 4
    assert {gate["cause"] for gate in saved(tmp_path / "out")["gates"]} == {"no_period"}
    assert "without period" in (tmp_path / "out" / "summary.md").read_text(encoding="utf-8").replace("`", "")


def test_yesterdays_bytes_under_todays_period_are_pointed_out(tmp_path, capsys):
    said = []
    for day, seed in [(1, 1), (1, 1), (2, 1), (3, 3)]:
        assert nightly(tmp_path, predictions(seed), "--quiet", period=f"2026-03-0{day}") == 0
        page = (tmp_path / "out" / "summary.md").read_text(encoding="utf-8")
        said.append(["byte for byte" in text for text in (capsys.readouterr().err, page)])
    assert said == [[False, False], [False, False], [True, True], [False, False]]
