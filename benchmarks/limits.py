"""Large jobs, and the corners of the limits: `.venv/bin/python -m benchmarks.limits [--corners] [--only WORD]`.

Whole processes, from CSV files to HTML and PDF. Exits 1 if a job takes more memory or CPU time than its goal, or if its
PDF is over 2 MB. A job past a limit must be refused instead.
"""

import argparse
import signal
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.generated import WORK, predictions, write_config, write_csv
from benchmarks.timing import EVALREPORT, time_process

MOST_PDF_MEGABYTES = 2
STOP_AT = 900, 8  # seconds and gigabytes


def answers(task, rows, model, classes):
    """Classes without scores: one a row, or a list of three. Every class occurs, and the first ones most."""
    truth, own = np.random.default_rng(0), np.random.default_rng(model + 1)
    shape = (3 if task == "multilabel" else 1, rows)
    label = (truth.random(shape) ** 2 * classes).astype(int)
    label[0, :classes] = np.arange(classes)[:rows]
    predicted = np.where(own.random(shape) < 0.7 + model % 8 / 100, label, own.choice(label.ravel(), shape))

    def written(codes):
        return pc.binary_join_element_wise(*(pa.array(np.char.add("c", each.astype(str))) for each in codes), "|")

    return {"id": np.arange(rows), "label": written(label), "prediction": written(predicted)}


def write_job(folder, task, rows, models=2, seeds=0, shops=0, classes=0, scores=True, about="", **keys):
    """`shops` is the number of slices, or of sets."""

    def columns(run):
        found = (predictions if scores else answers)("binary" if task == "scored" else task, rows, run, classes)
        if shops:
            found["shop"] = np.random.default_rng(2**31).permutation(rows) % shops
        if "slices" in keys:
            found |= dict(zip("abcd", np.unravel_index(found["shop"], (5, 5, 8, 10)), strict=True))
        return found

    for model in range(models):
        runs = [columns(model * seeds + seed) | {"seed": np.full(rows, seed)} for seed in range(seeds)]
        stacked = runs and {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}
        write_csv(folder / f"model{model}.csv", stacked or columns(model))
    if seeds:
        keys["columns"] = {"repeat": "seed"}
    if not scores:
        keys["columns"] = {"label": "label", "score": None}
    if shops and "sets" not in keys:
        keys.setdefault("slices", ["shop"])
    if about:
        (folder / "about.yaml").write_text(about)
    source = {"path": "{model}.csv", "about": "about.yaml"} if about else "{model}.csv"
    return write_config(folder / "config.yaml", task, source, **keys)


def aliases(copies, facts, letters):
    """YAML that is small until its aliases are expanded."""
    first = ", ".join(f"fact{at}: {('word ' * letters)[:letters]}x" for at in range(facts))
    return f"copy0: &facts {{{first}}}\n" + "".join(f"copy{at}: *facts\n" for at in range(1, copies))


def gates(count):
    return [{"metric": "f1", "min": at / 100_000} for at in range(count)]


@dataclass(frozen=True)
class Goal:
    seconds: float
    gigabytes: float
    refusal: str = ""  # what the error must say, if the job is past a limit


ONE_GB, TWO_GB, RUNS, refused = Goal(120, 1), Goal(120, 2), Goal(300, 6), partial(Goal, 15, 1)
binary, regression, scored, scores = (partial(dict, task=t) for t in ("binary", "regression", "scored", "multiclass"))
labels, lists = (partial(dict, task=task, scores=False) for task in ("multiclass", "multilabel"))
JOBS = {
    "multilabel: 20,000 labels, 100,000 rows": (ONE_GB, lists(rows=100_000, classes=20_000)),
    "10 models, 2,000 slices, 30 classes": (TWO_GB, scores(rows=200_000, models=10, shops=2000, classes=30)),
    "1,000 models of 2,000 rows": (ONE_GB, binary(rows=2000, models=1000)),
    "regression: 10M rows": (TWO_GB, regression(rows=10_000_000)),
    "a threshold rule: 10M rows": (TWO_GB, binary(rows=10_000_000, threshold={"maximize": "f1"})),
}
CORNERS = {
    "a config of 1 MB: 30,000 gates": (RUNS, binary(rows=2000, gates=gates(30_000), baseline="model0")),
    "a config of 1 MB: its description": (RUNS, binary(rows=2000, description="word " * 190_000)),
    "`about`: 200,000 values, 10M characters": (RUNS, binary(rows=2000, about=aliases(99, 1000, 88))),
    "`about`: 30 levels": (RUNS, binary(rows=2000, about="{a: " * 30 + "1" + "}" * 30)),
    "5,000 trainings": (RUNS, binary(rows=2000, models=1000, seeds=5)),
    "1,000 regressions": (RUNS, regression(rows=1000, models=1000)),
    "1,000 scored models": (RUNS, scored(rows=1000, models=1000)),
    "100 models × 500 sets": (RUNS, binary(rows=10_000, models=100, shops=500, sets="shop")),
    "2,000 slices in a cross of 4": (RUNS, binary(rows=50_000, shops=2000, slices=[list("abcd")])),
    "10 models × 25,000 classes": (RUNS, labels(rows=100_000, classes=25_000, models=10)),
    "1,000 models × 250 classes": (RUNS, labels(rows=2000, models=1000, classes=250)),
    "25,000 labels × 100 slices": (RUNS, lists(rows=100_000, classes=25_000, shops=100)),
    "1,250 classes × 2,000 slices": (RUNS, labels(rows=100_000, classes=1250, shops=2000)),
    "1,000 models × 70 slices": (RUNS, binary(rows=2000, models=1000, shops=70)),
    "a config of 1.1 MB": (refused("1,000,000 bytes"), binary(rows=2000, description="word " * 220_000)),
    "`about`: 10M values": (refused("200,000 values"), binary(rows=2000, about=aliases(10_000, 1000, 1))),
    "`about`: 100M characters": (refused("characters"), binary(rows=2000, about=aliases(1000, 1, 100_000))),
    "`about`: 31 levels": (refused("30 levels"), binary(rows=2000, about="{a: " * 31 + "1" + "}" * 31)),
    "1,001 models": (refused("1,000"), binary(rows=2000, models=1001)),
    "5,005 trainings": (refused("5,000"), binary(rows=200, models=715, seeds=7)),
    "25,001 classes": (refused("25,000"), labels(rows=100_000, classes=25_001)),
    "50 labels that all differ": (refused("like an id"), labels(rows=50, classes=50)),
    "501 sets": (refused("500"), binary(rows=50_000, shops=501, sets="shop")),
    "2,001 slices": (refused("2,000"), binary(rows=50_000, shops=2001)),
    "a cross of 5": (refused("4"), binary(rows=2000, shops=2000, slices=[[*"abcd", "shop"]])),
    "100 models × 25,000 classes": (refused("250,000"), labels(rows=50_000, models=100, classes=25_000)),
    "25,000 classes × 2,000 slices": (refused("5,000,000"), labels(rows=100_000, classes=25_000, shops=2000)),
    "1,000 models × 2,000 slices": (refused("2,000,000"), binary(rows=4000, models=1000, shops=2000)),
    "1,000 models × 500 sets": (refused("50,000"), binary(rows=2000, models=1000, shops=500, sets="shop")),
    "5,000 trainings × 2,000 slices": (refused("5,000,000"), binary(rows=2000, models=5, seeds=1000, shops=2000)),
}


def meets(name, goal, shape):
    """Also prints the job's line of the table."""
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        config, out = write_job(Path(folder), **shape), Path(folder) / "out"
        command = [EVALREPORT, "run", config, "--out", out, "--format", "html,pdf"]
        took = time_process(command, (0, 2, -signal.SIGKILL), STOP_AT)
        megabytes = sum(pdf.stat().st_size for pdf in out.glob("report.pdf")) / 1e6
    met = took.status == 2 and goal.refusal in took.output if goal.refusal else took.status == 0
    met &= took.cpu_seconds <= goal.seconds and took.gigabytes <= goal.gigabytes and megabytes <= MOST_PDF_MEGABYTES
    outcome = {0: f"{megabytes:.2f} MB", 2: "refused"}.get(took.status, "stopped")
    figures = f"{took.seconds:.0f} s | {took.cpu_seconds:.0f} s | {took.gigabytes:.2f} GB"
    print(f"| {name} | {figures} | {outcome}{'' if met else ', **missed**'} |", flush=True)
    if took.status == 2 and not met:
        print(took.output, file=sys.stderr)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--corners", action="store_true")
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    print("| job | time | CPU time | memory | PDF |\n|---|---|---|---|---|")
    jobs = CORNERS if options.corners else JOBS
    met = [meets(name, *job) for name, job in jobs.items() if options.only in name]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
