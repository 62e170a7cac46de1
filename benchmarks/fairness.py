"""How often fairness gaps' intervals hold and their gates decide: `.venv/bin/python -m benchmarks.fairness`.

On generated decisions whose groups' true rates are known. Exits 1 if a gate misses its goal.
"""

import argparse
from dataclasses import replace

import numpy as np
import pyarrow as pa

from benchmarks.worlds import World
from evalreport.rows import Output, Rows

WORLD = World("binary", "decisions alone", skills=(1,))
POSITIVES, RECALL_TIMES = 0.3, 2  # a group's recall is this many times its selection rate
GATE = {"metric": "selection_ratio@part", "min": 0.8}
# Each group's selection rate, the rows, the outcome, and the least and the most of the runs that should end so.
GOALS = [
    ([0.3] * 20, 400, "fail", 0, 0.05),
    ([0.3] * 20, 2000, "fail", 0, 0.05),
    ([0.3] * 20, 20_000, "fail", 0, 0.05),
    ([0.3, 0.3], 20_000, "pass", 0.9, 1),
    ([0.3, 0.3, 0.18], 20_000, "fail", 0.9, 1),
]
# Of two models.
RATES = {
    "2 equal groups": ([0.3] * 2, [0.25] * 2),
    "20 equal groups": ([0.3] * 20, [0.25] * 20),
    "20 groups, equal for one model": ([0.3] * 20, [0.3] * 19 + [0.12]),
    "3 unequal groups": ([0.3, 0.3, 0.18], [0.34, 0.25, 0.2]),
}


def draw(rng, rates, rows, world=WORLD):
    """`rates` holds each model's selection rates. A person's rows share their group and half of their luck."""
    size, rates = world.group_size if world.groups else 1, np.array(rates)
    person = np.arange(rows) // size
    group, truth = rng.integers(0, rates.shape[1], rows)[person], rng.random(rows) < POSITIVES
    luck = np.where(rng.random(rows) < 0.5, rng.random(rows)[person], rng.random(rows))
    chances = rates[:, group] * np.where(truth, RECALL_TIMES, (1 - POSITIVES * RECALL_TIMES) / (1 - POSITIVES))
    outputs = (
        Output(f"m{i}", predicted=np.where(rng.random(rows) < 0.7, luck, rng.random(rows)) < chance)
        for i, chance in enumerate(chances)
    )
    units, weights = rng.integers(0, 2**32, rows, dtype=np.uint32)[person], rng.lognormal(0, 0.7, rows)
    return Rows(truth, tuple(outputs), units, weights if world.weights else None, (group,), ids=pa.array(range(rows)))


def ends_in(rates, rows, outcome, trials):
    """The share of runs in which the four-fifths gate has this outcome."""
    rng, config = np.random.default_rng(rows), WORLD.config(fairness=["part"], gates=[GATE], costs=None)
    runs = (WORLD.analyse(config, draw(rng, [rates], rows), len(rates)) for _ in range(trials))
    return np.mean([result.gates[0]["outcome"] == outcome for result in runs])


def held(rates, rows, trials, **design):
    """For each metric, the shares of runs in which its interval, and that of its difference, hold the truth."""
    world = replace(WORLD, skills=(1, 1), **design)
    rng, config = np.random.default_rng(rows), world.config(fairness=["part"], costs=None)
    gaps = RECALL_TIMES * np.ptp(rates, axis=1)
    truths = {"selection_ratio": np.min(rates, axis=1) / np.max(rates, axis=1), "recall_gap": gaps, "odds_gap": gaps}
    found = {metric: [] for metric in truths}
    for _ in range(trials):
        result = world.analyse(config, draw(rng, rates, rows, world), len(rates[0]))
        for metric, (old, new) in truths.items():
            pairs = (
                (result.estimate("m1", f"{metric}@part"), new),
                (result.comparison("m1", f"{metric}@part"), new - old),
            )
            found[metric].append([row["low"] - 1e-9 <= truth <= row["high"] + 1e-9 for row, truth in pairs])
    return {metric: np.mean(runs, axis=0) for metric, runs in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials, missed = parser.parse_args().trials, False
    for rates, rows, outcome, least, most in GOALS:
        share = ends_in(rates, rows, outcome, trials)
        groups = f"{len(rates)} equal groups" if len(set(rates)) == 1 else f"Rates of {rates}"
        print(f"{groups}, {rows:,} rows: {outcome} in {share:.1%}", flush=True)
        missed |= not least <= share <= most
    print("\n| groups | rows | selection ratio | recall gap | odds gap |\n|---|---|---|---|---|")
    for name, rates in RATES.items():
        for rows, design in ((1000, {}), (20_000, {}), (5000, {"weights": True, "groups": True})):
            shares = (f"{value:.0%}, {change:.0%} |" for value, change in held(rates, rows, trials, **design).values())
            print(f"| {name} | {rows:,}{', weighted and grouped' if design else ''} |", *shares, flush=True)
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
