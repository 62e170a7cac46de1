from pathlib import Path

import matplotlib
import pandas as pd
import pytest

import evalreport
from tests.nights import config, night, predictions, run_folders, saved


def test_the_callers_table_and_matplotlib_settings_are_untouched(tmp_path):
    data = predictions()
    settings = dict(matplotlib.rcParams.copy())
    result = evalreport.evaluate(config(data), history=tmp_path)
    assert not list(tmp_path.iterdir())
    evalreport.write(result, tmp_path, "html")
    evalreport.chart(result, "changes").savefig(tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    pd.testing.assert_frame_equal(data, predictions())
    assert repr(dict(matplotlib.rcParams.copy())) == repr(settings)


def test_a_notebook_shows_the_verdict_and_the_table(tmp_path):
    result = night(tmp_path, 1, gates=[{"metric": "accuracy", "min": 0.99}], names=("old", "<b>new")).result
    assert repr(result) == "<Result 'report': blocked; binary, 2 models, 400 rows>"
    shown = result._repr_html_()
    assert "blocked" in shown.lower() and "<table" in shown and "<b>new" not in shown


def test_write_takes_the_history_of_its_own_folder(tmp_path):
    gates = [{"metric": "accuracy", "max_regression": 0.3, "against": {"last": 7}}]
    for day in range(1, 6):
        night(tmp_path / "full", day)
    result = evalreport.evaluate(config(predictions(), gates=gates, output={"dir": str(tmp_path / "full")}))
    assert result.verdict == "passed"

    written = evalreport.write(result, tmp_path / "empty", ["json"])
    assert (written.result.verdict, written.result.history, len(written.result.gates)) == ("undecided", None, 2)
    assert saved(tmp_path / "empty")["verdict"] == "undecided"
    assert evalreport.write(written.result, formats=["json"]).result.gates == result.gates


def test_a_loaded_result_is_written_as_it_stands_and_is_no_new_run(tmp_path):
    for day in (1, 2):
        night(tmp_path / "runs", day)
    loaded = evalreport.load(tmp_path / "runs")
    assert evalreport.write(loaded, tmp_path / "copy", ["json"]).run is None
    assert saved(tmp_path / "copy") == saved(run_folders(tmp_path / "runs")[-1])
    with pytest.raises(evalreport.InputError, match="no folder"):
        evalreport.write(loaded)


def test_every_public_name_is_there_and_documented():
    assert all(getattr(evalreport, name).__doc__ for name in evalreport.__all__)
    assert not hasattr(evalreport, "evalute")


def test_the_documented_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "python-api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert (names["again"].verdict, (tmp_path / "roc.svg").exists()) == ("better", True)


def test_a_chart_shows_itself_in_a_notebook_without_pyplot(tmp_path):
    image, _ = evalreport.chart(night(tmp_path, 1).result, "changes")._repr_png_()
    assert image.startswith(b"\x89PNG")


def test_a_table_for_a_config_and_a_file_for_a_folder_are_explained(tmp_path):
    with pytest.raises(evalreport.InputError, match="takes a config, not a DataFrame") as raised:
        evalreport.evaluate(predictions())
    assert raised.value._render_traceback_() == [f"InputError: {raised.value}"]
    result = evalreport.evaluate(config(predictions()), history=tmp_path)
    with pytest.raises(evalreport.InputError, match="looks like a file"):
        evalreport.write(result, tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


def test_history_is_a_table_in_the_order_of_the_periods(tmp_path):
    assert evalreport.history(tmp_path).empty
    days = [(2, predictions(1)), (1, predictions(2)), (2, predictions(3)), (3, predictions(4))]
    runs = [night(tmp_path, day, data).run for day, data in days]
    (runs[-1] / "result.json").write_text("{")
    with pytest.warns(UserWarning, match=runs[-1].name):
        found = evalreport.history(tmp_path).query("model == 'new' and metric == 'accuracy'")
    assert (list(found.period.dt.day), list(found.replaced)) == ([1, 2, 2], [False, True, False])
    assert list(found.value) == pytest.approx([(days[i][1].new == days[i][1].label).mean() for i in (1, 0, 2)])


def test_dicts_with_other_titles_keep_their_runs_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for title in ("Churn, EU", "../Fraud"):
        evalreport.write(evalreport.evaluate(config(predictions(), title=title, output={"keep": 1})), formats="json")
    assert sorted(folder.name for folder in (tmp_path / "reports").iterdir()) == ["churn-eu", "fraud"]
