import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from pypdf import PdfReader

import evalreport
from evalreport.cli import dispatch
from tests.nights import COMMAND, command, config_file, night, predictions, run_folders, saved

KEYS = {
    0: {"gates": [{"metric": "accuracy", "min": 0.5}]},
    1: {"gates": [{"metric": "accuracy", "min": 0.99}]},
    2: {"primary": "acuracy"},
    3: {"gates": [{"metric": "accuracy", "min": 0.93}]},
    4: {"output": {"dir": "4.csv/out"}},
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return dispatch(["run", *map(str, arguments), "--format", "json"])


@pytest.mark.parametrize(
    ("statuses", "first"), [([0], 0), ([2], 2), ([0, 3], 3), ([3, 1, 0], 1), ([1, 2, 0], 2), ([2, 4, 1], 4)]
)
def test_a_batch_goes_on_and_exits_with_its_gravest_status(tmp_path, capsys, statuses, first):
    assert run(*(config_file(tmp_path / f"{status}.yaml", **KEYS[status]) for status in statuses)) == first
    assert {folder.name for folder in tmp_path.glob("reports/[0-9]*")} == {str(s) for s in statuses if s not in (2, 4)}
    said = capsys.readouterr()
    assert "Traceback" not in said.err and "\x1b" not in said.out + said.err
    if len(statuses) > 1:
        assert all(f"exit {status}" in said.out for status in statuses)


def test_configs_of_one_name_get_folders_of_their_own(tmp_path):
    paths = [config_file(tmp_path / name, title=name) for name in ("eu/churn.yaml", "us/churn.yaml", "fraud.yaml")]
    assert run(*paths, paths[0], "--out", "out") == 0
    found = {folder.name: (saved(folder)["title"], len(run_folders(folder))) for folder in tmp_path.glob("out/[!.]*/")}
    assert found == {"eu-churn": ("eu/churn.yaml", 1), "us-churn": ("us/churn.yaml", 1), "fraud": ("fraud.yaml", 1)}

    paths[1].write_text("task: [")
    assert run(*paths, "--out", "out") == 2
    assert len(run_folders(tmp_path / "out" / "eu-churn")) == 2


def test_namesakes_with_one_output_dir_do_not_share_a_history_unasked(tmp_path, capsys):
    output = {"dir": str(tmp_path / "shared")}
    eu, us = (config_file(tmp_path / name / "churn.yaml", output=output) for name in ("eu", "us"))
    assert (run(eu), run(eu), run(us)) == (0, 0, 2)
    assert "eu/churn.yaml" in capsys.readouterr().err
    assert run(config_file(us, output=output, name="churn")) == 0


def test_run_alone_a_config_keeps_out_of_its_namesakes_history(tmp_path, capsys):
    eu, us = (config_file(tmp_path / name / "churn.yaml", output={"keep": 1}) for name in ("eu", "us"))
    assert (run(eu), run("eu/churn.yaml")) == (0, 0)
    kept = run_folders("reports/churn")
    assert run(us) == 2
    assert "eu/churn.yaml" in capsys.readouterr().err
    with pytest.raises(evalreport.InputError, match="another config"):
        evalreport.write(evalreport.evaluate(us))
    assert run_folders("reports/churn") == kept
    assert run(us, "--out", "reports/churn") == 0
    us.unlink()  # a config that has moved takes its history along
    assert run(eu) == 0


def test_configs_that_name_one_folder_get_one_each_inside_it(tmp_path):
    assert run(*(config_file(tmp_path / f"{name}.yaml", output={"dir": "all"}) for name in "ab")) == 0
    assert [saved(tmp_path / "all" / name)["provenance"]["config_name"] for name in "ab"] == ["a", "b"]
    (tmp_path / "b.yaml").write_text("models: [")
    assert run("a.yaml", "b.yaml") == 2
    assert len(run_folders(tmp_path / "all" / "a")) == 2


def test_quiet_says_once_that_earlier_runs_are_not_comparable(tmp_path, capsys):
    said = []
    for beta in (1, 2, 2):
        run(config_file(tmp_path / "c.yaml", beta=beta), "--quiet")
        said.append("not comparable" in capsys.readouterr().err)
    assert said == [False, True, False]


def test_quiet_prints_only_what_needs_attention(tmp_path, capsys):
    good, bad = (config_file(tmp_path / f"{status}.yaml", **KEYS[status]) for status in (0, 1))
    run(good, "--quiet")
    assert capsys.readouterr() == ("", "")
    run(good, bad, "--quiet")
    said = capsys.readouterr().out
    assert "1.yaml" in said and "99%" in said and "0.yaml" not in said


def test_history_is_that_of_the_folder_written_to(tmp_path):
    path = config_file(tmp_path / "c.yaml")
    run(path, "--out", "a")
    run(path, "--out", "b")
    run(config_file(path, predictions(1)), "--out", "a")
    assert saved("b")["history"] is None
    assert len(saved("a")["history"]["trends"][0]["periods"]) == 2


@pytest.mark.parametrize("error", [ZeroDivisionError(), SystemExit(1), MemoryError()])
def test_the_unforeseen_is_never_a_verdict(tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("evalreport.analysis.evaluate.analyse", fail)
    assert run(config_file(tmp_path / "c.yaml")) == 4
    assert not (tmp_path / "reports").exists()


def test_an_unknown_format_is_refused(capsys):
    assert dispatch(["run", "c.yaml", "--format", "html,docx"]) == 2
    assert "'docx' is not a format" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "write a first config"),
        (["c.yaml", "--quiet"], "evalreport run c.yaml --quiet"),
        (["run", "c.yaml", "--out", "review.PDF"], "written there as report.pdf"),
        (["history", "c.yaml"], "such as reports/c"),
    ],
)
def test_a_first_attempt_is_told_what_to_type(tmp_path, capsys, arguments, words):
    config_file(tmp_path / "c.yaml")
    assert dispatch(arguments) == 2
    assert words in capsys.readouterr().err
    assert {file.name for file in tmp_path.iterdir()} == {"c.yaml", "c.csv"}


@pytest.mark.slow
def test_render_rebuilds_the_same_files_from_the_result_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    config_file(tmp_path / "c.yaml", **KEYS[1], period="2026-03-02")
    formats = ["--format", "html,pdf,csv,md,junit"]
    night("out", 1)
    assert command("run", "c.yaml", "--out", "out", *formats, cwd=tmp_path).returncode == 1
    (tmp_path / "c.csv").unlink()
    (tmp_path / "out" / "result.json").rename("alone.json")
    assert command("render", "alone.json", "--out", "again", *formats, cwd=tmp_path).returncode == 0
    names = {file.name for file in (tmp_path / "again").iterdir() if file.is_file()}
    assert names == {"report.html", "report.pdf", "metrics.csv", "summary.md", "junit.xml"}
    for name in names - {"report.pdf"}:
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "out" / name).read_bytes(), name
    # The PDF attaches the changed rows, which only the run's own folder has.
    assert command("render", run_folders("out")[-1], "--out", "whole", *formats, cwd=tmp_path).returncode == 0
    assert (tmp_path / "whole/report.pdf").read_bytes() == (tmp_path / "out/report.pdf").read_bytes()
    assert PdfReader("out/report.pdf").attachments["result.json"] == [(tmp_path / "alone.json").read_bytes()]


@pytest.mark.slow
def test_without_pango_the_other_formats_are_written(tmp_path):
    config_file(tmp_path / "c.yaml")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import cffi\ndef missing(self, name, *flags): raise OSError(f'cannot load library {name!r}')\n"
        "cffi.FFI.dlopen = missing\n"
    )
    done = command("run", "c.yaml", "--out", "out", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site")})
    assert (done.returncode, "Traceback" in done.stderr) == (4, False)
    assert "install" in done.stderr and "pango" in done.stderr.lower()
    written = {file.name for file in (tmp_path / "out").iterdir() if file.is_file()}
    assert written == {"report.html", "result.json", "metrics.csv", "summary.md", "index.html"}


@pytest.mark.slow
def test_a_closed_pipe_changes_neither_the_work_nor_the_status(tmp_path):
    paths = [config_file(tmp_path / f"{status}.yaml", **KEYS[status]) for status in (3, 0)]
    reader, writer = os.pipe()
    os.close(reader)
    done = command("run", *paths, "--format", "json", cwd=tmp_path, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, saved("reports/0")["verdict"]) == (3, "", "passed")


@pytest.mark.slow
def test_ctrl_c_stops_quietly(tmp_path):
    paths = [config_file(tmp_path / f"{name}.yaml") for name in "ab"]
    process = subprocess.Popen(
        [*COMMAND, "run", *paths],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    )
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"Interrupted.\n", -signal.SIGINT)
    assert not (tmp_path / "reports").exists()


@pytest.mark.slow
def test_a_terminal_gets_progress(tmp_path):
    config_file(tmp_path / "c.yaml")
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        [*COMMAND, "run", "c.yaml", "--format", "json"], stdout=terminal, stderr=terminal, env=env
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux ends a terminal's output
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert process.wait() == 0
    assert b"Reading predictions" in shown and b"result.json" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "pydantic"),
        (["run", "absent.yaml"], "pyarrow"),
        (["run", "c.yaml", "--format", "csv"], "matplotlib"),
    ],
)
def test_libraries_that_are_not_needed_are_not_imported(tmp_path, arguments, unwanted):
    config_file(tmp_path / "c.yaml")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "evalreport.cli" in imported
    assert not imported & {unwanted, "pandas", "weasyprint", "mlflow"}
