"""History, on generated data: how often its gates fail, and what 1,000 stored runs add to a run.

python benchmarks/history.py [gates | time]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import evalreport
from evalreport.analysis.history_gates import judge_history
from evalreport.config.schema import Gate

SEED = 7
LAST = 7
STORED_RUNS = 1000
# name: rows a night, the standard deviation of true recall between days, regions
SCENARIOS = {
    "200 rows, steady": (200, 0.0, 1),
    "5,000 rows, steady": (5000, 0.0, 1),
    "5,000 rows, days vary": (5000, 0.02, 1),
    "5,000 rows, days vary, each of 10 regions": (5000, 0.02, 10),
}


def simulated_nights(count, rows, wobble, regions, drop=0.0, seed=SEED):
    """Results of one model whose recall is about 0.8, less `drop` in the first region."""
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as no_history:
        for _ in range(count):
            label, region = rng.integers(0, 2, rows), rng.integers(0, regions, rows)
            recall = 0.8 + rng.normal(0, wobble, regions)[region] - drop * (region == 0)
            prediction = rng.random(rows) < np.where(label, recall, 0.1)
            table = pd.DataFrame({"label": label, "prediction": prediction.astype(int), "region": region})
            config = {"task": "binary", "models": {"m": table}, "slices": ["region"] * (regions > 1)}
            yield evalreport.evaluate(config, history=no_history)


def verdict_shares(pool, tonights, gate, trials, periods=LAST):
    """Each trial judges a night against other nights drawn from the pool."""
    rng = np.random.default_rng(SEED)
    verdicts = []
    for trial in range(trials):
        tonight = tonights[trial % len(tonights)]
        earlier = [pool[i] for i in rng.permutation(len(pool)) if pool[i] is not tonight][:periods]
        verdicts.append(judge_history(tonight, [gate], earlier, left_out=False).verdict)
    return shares_of(verdicts)


def shares_in_sequence(pool, gate, nights):
    """Night after night, so that those which failed by chance are left out of the later ones' history."""
    rng = np.random.default_rng(SEED)
    judged = []
    for i in np.concatenate([rng.permutation(len(pool)) for _ in range(-(-nights // len(pool)))])[:nights]:
        judged.append(judge_history(pool[i], [gate], reversed(judged), left_out=False))
    return shares_of(result.verdict for result in judged)


def shares_of(verdicts):
    counts = Counter(verdicts)
    return {verdict: counts[verdict] / counts.total() for verdict in ("blocked", "undecided", "passed")}


def recall_gate(margin, regions=1):
    keys = {"metric": "recall", "max_regression": margin, "against": {"last": LAST}}
    return Gate.model_validate(keys | ({"each": ["region"]} if regions > 1 else {}))


def gates():
    print("| nights | tonight | margin | periods | fail | inconclusive | pass |\n|---|---|---|---|---|---|---|")
    for name, (rows, wobble, regions) in SCENARIOS.items():
        pool = list(simulated_nights(300, rows, wobble, regions))
        bad = list(simulated_nights(60, rows, wobble, regions, drop=0.25, seed=SEED + 1))
        cases = [
            ("equal", pool, 0, 2),
            ("equal", pool, 0, LAST),
            ("equal", pool, 0.1, LAST),
            ("0.25 lower", bad, 0.03, LAST),
        ]
        found = [
            (kind, margin, periods, verdict_shares(pool, tonights, recall_gate(margin, regions), 900, periods))
            for kind, tonights, margin, periods in cases
        ]
        found.append(("equal, in sequence", 0, LAST, shares_in_sequence(pool, recall_gate(0, regions), 900)))
        for kind, margin, periods, shares in found:
            print(f"| {name} | {kind} | {margin} | {periods} |", " | ".join(f"{s:.1%}" for s in shares.values()), "|")


def write_inputs(folder):
    rng = np.random.default_rng(SEED)
    label = rng.integers(0, 2, 10_000)
    for model in "abcd":
        score = 1 / (1 + np.exp(-rng.normal(2 * label - 1)))
        pd.DataFrame({"id": range(len(label)), "label": label, "score": score}).to_csv(folder / f"{model}.csv")
    (folder / "night.yaml").write_text(
        "task: binary\nmodels: {a: a.csv, b: b.csv, c: c.csv, d: d.csv}\nbaseline: a\n"
        f"gates: [{{metric: recall, max_regression: 0.05, against: {{last: {LAST}}}, inconclusive: allow}}]\n"
    )


def fill(folder, run):
    """Copies of one real run, each dated a day earlier."""
    for days in range(1, STORED_RUNS + 1):
        day = date.today() - timedelta(days + 1)
        copy = folder / "runs" / f"{day:%Y%m%d}-021500-000000"
        copy.mkdir(parents=True)
        result = json.loads((run / "result.json").read_bytes()) | {"period": str(day)}
        content = json.dumps(result).encode()
        (copy / "result.json").write_bytes(content)
        summary = json.loads((run / "run.json").read_bytes()) | {"id": copy.name, "period": str(day)}
        summary["files"]["result.json"], summary["result_crc32"] = len(content), zlib.crc32(content)
        (copy / "run.json").write_text(json.dumps(summary))


def timed_run(folder, out, formats):
    command = [sys.executable, "-m", "evalreport", "run", "night.yaml", "--out", out, "--format", formats, "--quiet"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    seconds = time.perf_counter() - start
    return seconds, max((folder / out / "runs").iterdir())


def timing(repeats=5):
    print(f"| formats | beside none | beside {STORED_RUNS:,} | added |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        fill(folder / "full", timed_run(folder, "first", "html,pdf,csv,md")[1])
        for formats in ("json", "html", "html,pdf,csv,md"):
            best = {"empty": np.inf, "full": np.inf}
            for out in list(best) * repeats:
                seconds, run = timed_run(folder, out, formats)
                shutil.rmtree(run)
                best[out] = min(best[out], seconds)
            none, many = best.values()
            print(f"| {formats} | {none:.2f} s | {many:.2f} s | {many - none:.2f} s, {many / none - 1:.0%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["gates", "time"])
    part = parser.parse_args().part
    if part != "time":
        gates()
    if part != "gates":
        timing()
