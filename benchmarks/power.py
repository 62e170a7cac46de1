"""Width and power of a difference's interval beside the standard tests: `.venv/bin/python -m benchmarks.power`.

All data is generated. The standard intervals are worked out here, from their definitions.
"""

import argparse
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import stats

from benchmarks.worlds import World
from evalreport.rows import Output, Rows

Z = stats.norm.ppf(0.975)


def delong(rows):
    """The difference in AUC and half of its interval's width, from placement values."""
    positive = rows.truth

    def placements(scores):
        ranks = stats.rankdata(scores)
        return [(ranks[side] - stats.rankdata(scores[side])) / np.sum(~side) for side in (positive, ~positive)]

    old, new = (placements(output.scores) for output in rows.outputs)
    return np.mean(new[0] - old[0]), Z * np.hypot(stats.sem(new[0] - old[0]), stats.sem(new[1] - old[1]))


def t_interval(differences):
    return differences.mean(), stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)


def gains_in_accuracy(rows):
    old, new = ((output.scores >= 0.5) == rows.truth for output in rows.outputs)
    return new.astype(float) - old


def paired_t(rows):
    old, new = (np.abs(output.predicted - rows.truth) for output in rows.outputs)
    return t_interval(new - old)


def cluster_t(rows):
    return t_interval(gains_in_accuracy(rows).reshape(len(np.unique(rows.units)), -1).mean(axis=1))


def sites(rng, rows, size=100, gain=0.04, churn=0.01):
    """Groups whose accuracies lie between 65% and 85%. In each, the new model gains as much and breaks a few rows."""
    group = np.arange(rows) // size
    truth, luck = rng.random(rows) < 0.5, rng.random(rows)
    accuracy = rng.uniform(0.65, 0.85, group[-1] + 1)[group]
    right = [luck < accuracy, (luck > churn) & (luck < accuracy + gain + churn)]
    outputs = tuple(Output(f"m{i}", scores=np.where(is_right == truth, 0.8, 0.2)) for i, is_right in enumerate(right))
    return Rows(truth, outputs, group.astype(np.uint32), ids=pa.array(np.arange(rows)))


@dataclass(frozen=True)
class Case:
    name: str
    metric: str
    rows: int
    world: World
    test: str
    standard: object
    draw: object = None


def measure(case, trials):
    """The ratio of the mean widths, and how often the report's interval and the standard one exclude zero."""
    rng, config, found = np.random.default_rng(case.rows), case.world.config(), []
    for _ in range(trials):
        rows = (case.draw or case.world.draw)(rng, case.rows)
        ours = case.world.analyse(config, rows).comparison("m1", case.metric)
        difference, half = case.standard(rows)
        found.append([ours["high"] - ours["low"], 2 * half, ours["low"] * ours["high"] > 0, abs(difference) > half])
    width, standard_width, power, standard_power = np.mean(found, axis=0)
    return width / standard_width, power, standard_power


CLOSE = World("binary", "", skills=(1.5, 1.75))
SITES = World("binary", "", groups=True, group_size=100)
_auc = partial(Case, metric="roc_auc", test="DeLong", standard=delong)
CASES = [
    *(_auc("AUC, 30% positive", rows=rows, world=CLOSE) for rows in (100, 300, 1000)),
    _auc("AUC, models much alike", rows=300, world=World("binary", "", likeness=0.99, skills=(1.5, 1.55))),
    _auc("AUC near 0.97", rows=300, world=World("binary", "", skills=(2.5, 2.8))),
    Case("accuracy", "accuracy", 300, CLOSE, "paired t", lambda rows: t_interval(gains_in_accuracy(rows))),
    Case("accuracy, 20 groups", "accuracy", 2000, SITES, "cluster t", cluster_t, sites),
    Case("MAE", "mae", 300, World("regression", "", skills=(1.5, 1.65)), "paired t", paired_t),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    print("| difference in | rows | standard | width against it | power | its power |\n|---|---|---|---|---|---|")
    for case in CASES:
        width, power, standard = measure(case, trials)
        print(f"| {case.name} | {case.rows:,} | {case.test} | {width:.2f} | {power:.0%} | {standard:.0%} |")


if __name__ == "__main__":
    main()
