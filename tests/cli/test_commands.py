import json
from importlib.metadata import version

import jsonschema
import pytest
import yaml

from evalreport.cli import dispatch
from tests.nights import config_file, night, predictions, saved


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_init_writes_a_config_that_runs_and_never_overwrites(tmp_path):
    predictions().rename(columns={"new": "prediction"}).to_csv("preds.csv", index=False)
    assert dispatch(["init", "preds.csv"]) == 0
    assert dispatch(["run", "evalreport.yaml", "--out", "out", "--format", "json"]) == 0
    assert saved("out")["rows"] == 400
    (tmp_path / "evalreport.yaml").write_text("mine")
    assert dispatch(["init", "preds.csv"]) == 2
    assert (tmp_path / "evalreport.yaml").read_text() == "mine"


def test_init_from_a_missing_file_writes_nothing(tmp_path):
    assert dispatch(["init", "absent.csv", "--out", "config/c.yaml"]) == 2
    assert not list(tmp_path.iterdir())


def test_check_describes_the_data_and_refuses_a_gate_that_it_cannot_give(tmp_path, capsys):
    assert dispatch(["check", str(config_file(tmp_path / "c.yaml"))]) == 0
    assert "400" in capsys.readouterr().out
    config_file(tmp_path / "c.yaml", gates=[{"metric": "roc_auc", "min": 0.5}])
    assert dispatch(["check", "c.yaml"]) == 2
    assert "roc_auc" in capsys.readouterr().err
    assert not (tmp_path / "reports").exists()


def test_history_lists_runs_and_names_the_damaged(tmp_path, capsys):
    replaced, rerun, damaged = (night(tmp_path, day).run for day in (1, 1, 2))
    (damaged / "result.json").write_text("")
    assert dispatch(["history", str(tmp_path)]) == 0
    said = capsys.readouterr()
    lines = said.out.splitlines()[1:]
    assert [(line.split()[0], "replaced" in line) for line in lines] == [(replaced.name, True), (rerun.name, False)]
    assert damaged.name in said.err
    assert dispatch(["history", "absent"]) == 2


def test_history_tells_a_pass_that_no_gate_earned(tmp_path, capsys):
    against = {"metric": "accuracy", "max_regression": 0.1, "against": {"last": 7}, "inconclusive": "allow"}
    night(tmp_path, 1, gates=[against])
    night(tmp_path, 2, gates=[{"metric": "accuracy", "min": 0.5}])
    assert dispatch(["history", str(tmp_path)]) == 0
    unchecked, passed = capsys.readouterr().out.splitlines()[1:]
    assert "passed (not checked)" in unchecked and "passed  " in passed


def test_metrics_gives_direction_and_meaning(capsys):
    assert dispatch(["metrics"]) == 0
    lines = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert [lines[name][0] for name in ("recall", "rmse", "bias", "hamming_loss")] == [
        "higher",
        "lower",
        "nearer",
        "lower",
    ]
    assert dispatch(["metrics", "detection"]) == 2


def test_the_schema_tells_a_good_config_from_a_bad_one(tmp_path, capsys):
    assert dispatch(["schema"]) == 0
    validator = jsonschema.Draft202012Validator(json.loads(capsys.readouterr().out))
    config = yaml.safe_load(config_file(tmp_path / "c.yaml", slices=["region"]).read_text())
    assert validator.is_valid(config)
    assert not validator.is_valid(config | {"taks": "binary"})


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        dispatch(["--version"])
    assert capsys.readouterr().out == f"evalreport {version('evalreport')}\n"
