import json
import os
import resource
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

import evalreport
from evalreport.store.pruning import surplus
from tests.nights import COMMAND, command, config, config_file, night, predictions, run_folders, saved


def assert_whole(folder):
    """Every stored run has all of its files in full, and each file at the top is some run's."""
    runs = run_folders(folder)
    for run in runs:
        sizes = json.loads((run / "run.json").read_text())["files"]
        assert {file.name: file.stat().st_size for file in run.iterdir() if file.name != "run.json"} == sizes
        evalreport.load(run)
    for file in folder.glob("*.*"):
        if file.name == "index.html":
            assert file.read_text(encoding="utf-8").rstrip().endswith("</html>")
        elif file.is_file():
            assert file.read_bytes() in [(run / file.name).read_bytes() for run in runs if (run / file.name).exists()]


def test_every_run_is_kept_and_the_newest_is_on_top(tmp_path):
    written = [night(tmp_path, day, formats=["csv"]) for day in (2, 1, 1)]
    assert run_folders(tmp_path) == [w.run for w in written]
    assert saved(tmp_path) == saved(written[-1].run)
    assert "task: binary" in (written[0].run / "config.yaml").read_text()
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert all(f"runs/{w.run.name}/" in index for w in written)
    assert_whole(tmp_path)


def test_stale_formats_go_but_the_users_files_stay(tmp_path):
    for name in ("summary.md", "index.html"):
        (tmp_path / name).write_text("mine")
    first = night(tmp_path, 1, formats=["csv"])
    evalreport.write(evalreport.load(tmp_path), tmp_path, ["junit"])
    night(tmp_path, 2)
    assert {file.name for file in tmp_path.iterdir() if file.is_file()} == {"result.json", "summary.md", "index.html"}
    assert (tmp_path / "summary.md").read_text() == (tmp_path / "index.html").read_text() == "mine"
    assert (first.run / "metrics.csv").exists()


def test_keep_deletes_only_runs_that_evalreport_made(tmp_path):
    first, second, damaged, last = (night(tmp_path, day).run for day in (1, 2, 3, 4))
    (damaged / "result.json").write_text("{")
    copy = shutil.copytree(first, first.with_name("00-approved"))
    lookalike = shutil.copytree(first, first.with_name("20200101-000000-000000"))
    notes = first.with_name("notes")
    notes.mkdir()
    newest = night(tmp_path, 5, output={"keep": 2}).run
    assert set(run_folders(tmp_path)) == {copy, lookalike, notes, damaged, last, newest}
    assert second.name not in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_filling_in_old_days_does_not_delete_the_latest(tmp_path):
    for day in (10, 11, 12, 1, 2, 3):
        night(tmp_path, day, output={"keep": 3})
    assert sorted(saved(run)["period"][-2:] for run in run_folders(tmp_path)) == ["03", "11", "12"]


def test_with_keep_1_a_backfill_spares_the_latest_period(tmp_path):
    for day in (9, 10, 1, 2):
        night(tmp_path, day, output={"keep": 1})
    assert [saved(run)["period"][-2:] for run in run_folders(tmp_path)] == ["10", "02"]


def test_runs_that_overlap_do_not_together_prune_below_keep():
    runs = [{"id": str(d), "name": "c", "period": f"2026-03-0{d}", "time": "", "inputs": {}} for d in range(1, 6)]
    for stored in permutations(runs):
        assert len(set().union(*(surplus(stored, new, 2) for new in stored))) == 3


def test_a_period_in_the_future_holds_no_place(tmp_path):
    for period in ("2026-03-01", "2962-03-02", "2962-03-03", "2026-03-04", "2026-03-05"):
        result = evalreport.evaluate(config(predictions(), period=period, output={"keep": 2}), history=tmp_path)
        evalreport.write(result, tmp_path, ["json"])
    assert [saved(run)["period"][-2:] for run in run_folders(tmp_path)] == ["02", "03", "04", "05"]


def test_an_edited_verdict_is_never_shown(tmp_path):
    gates = [{"metric": "accuracy", "min": 0.99}]
    edited, misreported, _ = (night(tmp_path, day, gates=gates).run for day in (1, 2, 3))
    for file in (edited / "result.json", misreported / "run.json"):
        before = file.stat()
        file.write_bytes(file.read_bytes().replace(b'"blocked"', b'"passed" '))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.warns(UserWarning, match=f"{edited.name}.*checksum"):
        table = evalreport.history(tmp_path)
    assert (set(table.verdict), table.run.nunique()) == ({"blocked"}, 2)
    with pytest.raises(evalreport.InputError, match="checksum"):
        evalreport.load(edited)
    (note,) = night(tmp_path, 4, gates=gates).result.history["notes"]
    assert edited.name in note and "Passed" not in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_summary_holds_what_page_1_decided(tmp_path):
    gates = [{"metric": "accuracy", "min": 0.5}, {"metric": "recall", "min": 0.8, "each": "region"}]
    data = predictions(right={"north": 0.95, "south": 0.95, "west": 0.5})
    summary = json.loads((night(tmp_path, 1, data, slices=["region"], gates=gates).run / "run.json").read_bytes())
    assert summary["verdicts"] == {"new": "blocked"} and "west" in str(summary["headline"]["reason"])
    assert [(gate["slice"], gate["floor"], gate["outcome"]) for gate in summary["gates"][:2]] == [
        (None, 0.5, "pass"),
        ({"region": "west"}, 0.8, "fail"),
    ]


def test_a_stored_run_may_gain_a_format_but_never_changes(tmp_path):
    run = night(tmp_path, 1, formats=["md"]).run
    evalreport.write(evalreport.load(run), run, ["md", "csv"])
    (run / "summary.md").write_text("by another version")
    with pytest.raises(evalreport.InputError, match="stored run"):
        evalreport.write(evalreport.load(run), run, ["md"])
    assert (run / "summary.md").read_text() == "by another version" and (run / "metrics.csv").exists()


def test_a_clock_that_went_back_does_not_reorder_runs(tmp_path):
    first = night(tmp_path, 1).run
    first.rename(first.with_name("29990101-000000-000000"))
    assert night(tmp_path, 2).run == run_folders(tmp_path)[-1]


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(evalreport.RunError, match="Cannot write to"):
        night(tmp_path / "file", 1)


@pytest.mark.slow
def test_overlapping_runs_are_all_kept(tmp_path):
    paths = [config_file(tmp_path / f"c{day}.yaml", predictions(day), period=f"2026-03-0{day}") for day in (1, 2, 3, 4)]
    out = tmp_path / "out"
    started = [subprocess.Popen([*COMMAND, "run", p, "--out", out, "--format", "csv,md", "--quiet"]) for p in paths]
    assert [process.wait(120) for process in started] == [0] * 4
    runs = run_folders(out)
    assert sorted(saved(run)["period"] for run in runs) == [f"2026-03-0{day}" for day in (1, 2, 3, 4)]
    for name in ("result.json", "metrics.csv", "summary.md"):
        assert (out / name).read_bytes() == (runs[-1] / name).read_bytes()
    assert all(run.name in (out / "index.html").read_text(encoding="utf-8") for run in runs)
    assert_whole(out)


# Forks one run for each n, which is killed just before its nth change to the disk, until a run gets through.
KILLER = """
import itertools, os, shutil, signal, sys
import evalreport

result = evalreport.evaluate("c.yaml")
for _ in range(2):
    evalreport.write(result, "start", ["csv", "junit"])
result = evalreport.evaluate("next/c.yaml")
for n in itertools.count(1):
    shutil.copytree("start", f"killed/{n}")
    if os.fork() == 0:
        changes = itertools.count(1)
        def hook(event, arguments):
            writes = event == "open" and isinstance(arguments[2], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")) and next(changes) == n:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        evalreport.write(result, f"killed/{n}", ["csv", "md"])
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.mark.slow
def test_a_kill_at_any_step_loses_nothing_and_the_next_run_works(tmp_path):
    config_file(tmp_path / "c.yaml", output={"keep": 2})
    config_file(tmp_path / "next/c.yaml", predictions(1), output={"keep": 2})
    subprocess.run([sys.executable, "-c", KILLER], cwd=tmp_path, check=True, timeout=300)
    kept = run_folders(tmp_path / "start")[-1]
    folders = list((tmp_path / "killed").iterdir())
    assert len(folders) > 20
    for folder in folders:
        assert_whole(folder)
        assert saved(folder / "runs" / kept.name) == saved(kept)
        top = {file.name: file.read_bytes() for file in folder.glob("[!.]*.*") if file.name != "index.html"}
        own = [{file.name: file.read_bytes() for file in run.iterdir()} for run in run_folders(folder)]
        assert top.keys() >= {"result.json", "metrics.csv"}  # which both runs write
        if top["result.json"] != (kept / "result.json").read_bytes():  # then all are the new run's
            assert top.keys() == {"result.json", "metrics.csv", "summary.md"} and top.items() <= own[-1].items()
        assert night(folder, 9).result.history is None  # nothing damaged, and no run before that period
        assert {file.name for file in folder.iterdir() if file.is_file()} == {"result.json", "index.html"}
        assert sorted(file.name[:7] for file in (folder / ".evalreport").iterdir()) == ["catalog", "lock", "written"]


@pytest.mark.slow
@pytest.mark.parametrize("room", [0, 5_000])
def test_a_file_size_limit_leaves_everything_as_it_was(tmp_path, room):
    out = tmp_path / "out"
    night(out, 1, formats=["junit"])
    before = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    config_file(tmp_path / "c.yaml", output={"keep": 1})
    arguments = ["run", "c.yaml", "--out", "out", "--format", "csv"]

    def limit():  # the kernel then refuses writes part of the way through, as a full disk does
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = command(*arguments, cwd=tmp_path, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, "Cannot write to out" in done.stderr, "Traceback" in done.stderr) == (4, True, False)
    assert {file: file.read_bytes() for file in out.rglob("*") if file.is_file()} == before
    assert command(*arguments, cwd=tmp_path).returncode == 0
    assert_whole(out)


# Mounts a small disk that only this process sees, and runs with less and less of it taken, until a run fits.
FILLER = """
import itertools, os, subprocess
from pathlib import Path
from evalreport.cli import dispatch
from tests.nights import night
from tests.store.test_store import assert_whole

subprocess.run("mount -t tmpfs -o size=1m none disk".split(), check=True)
out, ballast = Path("disk/out"), Path("disk/ballast")
contents = lambda: {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
night(out, 1, formats=["junit"])
before, disk = contents(), os.statvfs("disk")
ballast.write_bytes(bytes(disk.f_bavail * disk.f_frsize))
for refused in itertools.count():
    if (status := dispatch("run c.yaml --out disk/out --format csv --quiet".split())) != 4:
        break
    assert contents() == before
    os.truncate(ballast, ballast.stat().st_size - disk.f_frsize)
assert status == 0 and refused > 3
assert_whole(out)
"""


@pytest.mark.slow
def test_a_disk_that_fills_at_any_point_leaves_everything_as_it_was(tmp_path):
    (tmp_path / "disk").mkdir()
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path]).returncode:
        pytest.skip("this machine does not let a user mount a tmpfs")
    config_file(tmp_path / "c.yaml", output={"keep": 1})
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [*private, sys.executable, "-c", FILLER], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (0, True, False), (
        done.stderr
    )
