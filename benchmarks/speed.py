"""evalreport beside its peers, in one run: `.venv/bin/python -m benchmarks.speed [--only WORD ...]`.

Each peer gets its own environment under benchmarks/.work, through uv. Prints a Markdown table; exits 1 if a goal is
missed. A time is the median of three runs, but for peers that take more than ten seconds, which run once.
"""

import argparse
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path

import numpy as np

from benchmarks.discovery import planted
from benchmarks.generated import (
    WORK,
    predictions,
    write_config,
    write_csv,
    write_harness_logs,
    write_models,
    write_trec,
)
from benchmarks.timing import EVALREPORT, Timing, in_turn, median_of, time_process, time_run

PEERS = Path(__file__).parent / "peers"
PACKAGES = {
    "evidently": ["evidently>=0.7,<0.8", "pandas<3.1"],
    "rapidstats": ["rapidstats>=0.4,<0.5", "polars<2", "numpy", "pyarrow"],
    "fairlearn": ["fairlearn>=0.12"],
    "ranx": ["ranx>=0.3,<0.4"],
    "pysubgroup": ["pysubgroup>=0.9,<0.10"],
    "errorbars": ["errorbars>=0.2,<0.3"],
}
TIMED_RESAMPLES = 50
RELEASE = "da99f38"


@dataclass(frozen=True)
class Race:
    work: str
    peer: str
    theirs: Timing
    ours: Timing
    goal: float  # the least ratio of their time to ours
    gigabytes: float = inf

    @property
    def met(self):
        return self.theirs.seconds / self.ours.seconds >= self.goal and self.ours.gigabytes <= self.gigabytes

    def __str__(self):
        limited = self.gigabytes < inf
        ours = f"{self.ours.seconds:.2f} s" + f", {self.ours.gigabytes:.1f} GB" * limited
        goal = f"{self.goal:g}×" + f", {self.gigabytes:g} GB" * limited + " (missed)" * (not self.met)
        times = self.theirs.seconds / self.ours.seconds
        ratio = f"{times:,.{(times < 100) + (times < 1)}f}×"
        return f"| {self.work} | {self.peer} | {self.theirs.seconds:.2f} s | {ours} | **{ratio}** | {goal} |"


def python_of(peer):
    uv, folder = shutil.which("uv") or WORK.parents[1] / ".tools/uv/bin/uv", WORK / peer
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", folder, *PACKAGES[peer]], check=True)
    return folder / "bin/python"


def time_peer(measure):
    first = measure()
    return first if first.seconds > 10 else median_of(3, measure)


def against_evidently(task, rows, goals, folder):
    config = write_config(folder / "config.yaml", task, write_models(folder, task, rows))
    theirs = time_peer(partial(time_process, [python_of("evidently"), PEERS / "evidently_report.py", task, folder]))
    for formats, goal in goals.items():
        work = f"4 {task} files of {rows:,} rows, to {formats.upper().replace(',', ' and ')}"
        yield Race(work, "Evidently", theirs, time_run(config, formats), goal)


def against_reading(folder, rows=10_000_000):
    config = write_config(folder / "config.yaml", "binary", write_models(folder, "binary", rows))
    read = f"import glob, pyarrow.csv\nfor file in glob.glob('{folder}/*.csv'): pyarrow.csv.read_csv(file)"
    theirs, ours = in_turn(partial(time_process, [sys.executable, "-c", read]), partial(time_run, config, repeats=1))
    yield Race(f"4 binary files of {rows:,} rows, to HTML", "Arrow, only reading them", theirs, ours, 1 / 4, 2)


def against_release(task, classes, folder, rows=1_000_000):
    """It runs on this environment's libraries."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=WORK.parents[1], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "release", filter="data")
    command = [
        "env",
        f"PYTHONPATH={folder}/release:{folder}/release/templates",
        sys.executable,
        "-P",
        "-m",
        "evalreport",
    ]
    config = write_config(folder / "config.yaml", task, write_models(folder, task, rows, classes=classes))
    work = f"4 {task} files of {rows:,} rows and {classes} classes, to HTML"
    once = partial(time_run, config, repeats=1)
    yield Race(work, f"evalreport at {RELEASE}", *in_turn(partial(once, command=command), once), 2)


def in_memory(python, job, folder, *arguments):
    def once():
        said = time_process([python, PEERS / "in_memory.py", job, folder / "columns.npz", *arguments]).output
        return Timing(*map(float, said.split()[-2:]))

    return time_peer(once)


def save_columns(folder, task, rows, **shape):
    np.savez(folder / "columns.npz", **{k: v for k, v in predictions(task, rows, **shape).items() if k != "id"})


def bootstrap(folder):
    save_columns(folder, "binary", 1_000_000)
    theirs = in_memory(python_of("rapidstats"), "rapidstats", folder, TIMED_RESAMPLES)
    theirs = replace(theirs, seconds=theirs.seconds * 1000 / TIMED_RESAMPLES)
    peer = f"rapidstats, 1,000 resamples (scaled from {TIMED_RESAMPLES})"
    ours = in_memory(sys.executable, "evalreport", folder, 0.95)
    yield Race("binary metrics with intervals, 1,000,000 rows in memory", peer, theirs, ours, 200)


def fairness(folder, rows=1_000_000, resamples=3):
    """Fairlearn's time for 100 resamples is that without any, plus 100 times what one adds."""
    columns = predictions("binary", rows)
    np.savez(folder / "columns.npz", label=columns["label"], score=columns["score"], band=columns["id"] % 4)
    once, few = (in_memory(python_of("fairlearn"), "fairlearn", folder, count) for count in (0, resamples))
    theirs = replace(few, seconds=once.seconds + (few.seconds - once.seconds) * 100 / resamples)
    peer = f"Fairlearn, 100 resamples (scaled from {resamples})"
    ours = in_memory(sys.executable, "evalreport", folder, 0.95)
    yield Race(f"fairness gaps of 4 groups with intervals, {rows:,} rows in memory", peer, theirs, ours, 50)


def point_values(folder):
    save_columns(folder, "binary", 10_000_000)
    theirs = in_memory(python_of("rapidstats"), "rapidstats", folder, 0)
    ours = in_memory(sys.executable, "evalreport", folder, 0)
    yield Race("binary metrics without intervals, 10,000,000 rows in memory", "rapidstats", theirs, ours, 4)


def many_classes(folder):
    save_columns(folder, "multiclass", 50_000, classes=1000)
    theirs, ours = in_memory(sys.executable, "sklearn", folder), in_memory(sys.executable, "evalreport", folder, 0.95)
    yield Race("50,000 rows by 1,000 classes in memory, with intervals", "scikit-learn", theirs, ours, 2, gigabytes=2)


def start_up(folder):
    wrong = write_config(folder / "wrong.yaml", "binary", {"m": "m.csv"}, metrics=["acuracy"], treshold=0.4)
    theirs = median_of(9, partial(time_process, [sys.executable, "-c", "import pandas"]))
    for work, arguments in {"`--help`": ["--help"], "a config error": ["run", wrong]}.items():
        ours = median_of(9, partial(time_process, [EVALREPORT, *arguments], statuses=(0, 2)))
        yield Race(work, "`import pandas`", theirs, ours, 1)


def sweep(folder):
    for run in range(200):
        write_csv(folder / f"runs/setting{run // 5}/seed{run % 5}.csv", predictions("binary", 50_000, run))
    config = write_config(folder / "sweep.yaml", "binary", "runs/{model}/seed{seed}.csv", columns={"repeat": "seed"})
    read = f"import glob, pandas; [pandas.read_csv(file) for file in glob.glob('{folder}/runs/*/*.csv')]"
    theirs, ours = time_peer(partial(time_process, [sys.executable, "-c", read])), time_run(config, "html,pdf")
    yield Race("200 files of 50,000 rows, to HTML and PDF", "pandas, only reading them", theirs, ours, 0.1, gigabytes=2)


def rankings(folder):
    config = write_config(folder / "config.yaml", "ranking", write_trec(folder, 7000, 1000), truth="qrels.txt")
    work, ours = "4 TREC runs of 7,000 queries by 1,000 documents, to HTML", time_run(config)
    for peer, python, goal in (("pytrec_eval", sys.executable, 3), ("ranx", python_of("ranx"), 6)):
        theirs = time_peer(partial(time_process, [python, PEERS / "rankings.py", peer, folder]))
        yield Race(work, peer, theirs, ours, goal, gigabytes=2)


def harness_logs(folder):
    models = write_harness_logs(folder, 100_000)
    config = write_config(folder / "config.yaml", "scored", models, columns={"id": "doc_id", "score": "exact_match"})
    command = [python_of("errorbars").with_name("errorbars"), "leaderboard", "--plot", folder / "plot.svg"]
    theirs = time_peer(partial(time_process, [*command, *(f"{name}={folder / log}" for name, log in models.items())]))
    yield Race("4 lm-eval logs of 100,000 items, to HTML", "errorbars", theirs, time_run(config), 2)


def save_planted(folder):
    config = planted(np.random.default_rng(0), 1_000_000)
    columns = {name: c.cat.codes if c.dtype == "category" else c for name, c in config["truth"].items()}
    old, new = config["models"].values()
    np.savez(folder / "columns.npz", **columns, baseline=old.score, score=new.score)


def slice_search(folder):
    save_planted(folder)
    theirs = in_memory(python_of("pysubgroup"), "pysubgroup", folder)
    ours = in_memory(sys.executable, "discover", folder)
    work = "metrics, slice search and confirmation, 1,000,000 rows by 20 columns in memory"
    yield Race(work, "pysubgroup, only searching", theirs, ours, 2, gigabytes=1)


RACES = {
    "binary-10k": partial(against_evidently, "binary", 10_000, {"html": 3, "html,pdf": 1.3}),
    "binary-1m": partial(against_evidently, "binary", 1_000_000, {"html": 20, "html,pdf": 10}),
    "binary-10m": against_reading,
    "multiclass": partial(against_release, "multiclass", 10),
    "multilabel": partial(against_release, "multilabel", 5),
    "regression": partial(against_evidently, "regression", 1_000_000, {"html": 10}),
    "bootstrap": bootstrap,
    "fairness": fairness,
    "point-values": point_values,
    "many-classes": many_classes,
    "sweep": sweep,
    "rankings": rankings,
    "harness-logs": harness_logs,
    "slice-search": slice_search,
    "start-up": start_up,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RACES, default=list(RACES))
    WORK.mkdir(exist_ok=True)
    names, missed = parser.parse_args().only, False
    print("| work | peer | peer's time | ours | ratio | goal |\n|---|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            for race in RACES[name](Path(folder)):
                print(race, flush=True)
                missed |= not race.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
