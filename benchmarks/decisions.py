"""How often the report's calls are wrong, on generated data: `.venv/bin/python -m benchmarks.decisions`."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.worlds import World

EQUAL = World("binary", "equal models", skills=(1.5, 1.5))


def sliced(rng, rows, slices):
    return replace(rows, slices=(rng.integers(0, slices, len(rows)),))


def false_alarms(trials, slices=200, rows_each=50, metrics=("roc_auc", "f1", "accuracy", "log_loss")):
    """For each metric, the share of runs in which equal models are called different in some slice."""
    rng, config, alarms = np.random.default_rng(rows_each), EQUAL.config(), []
    for _ in range(trials):
        result = EQUAL.analyse(config, sliced(rng, EQUAL.draw(rng, slices * rows_each), slices), slices)
        called = {row["metric"] for row in result.comparison_rows if row["slice"] and row["outcome"] != "inconclusive"}
        alarms.append([metric in called for metric in metrics])
    return dict(zip(metrics, np.mean(alarms, axis=0).tolist(), strict=True))


def broken_slice(trials, slices=50, rows_each=400):
    """The shares of runs in which a model that guesses in one slice is caught there, and nowhere else."""
    rng, config, caught, alone = np.random.default_rng(0), EQUAL.config(), 0, 0
    for _ in range(trials):
        rows = sliced(rng, EQUAL.draw(rng, slices * rows_each), slices)
        scores, broken = rows.outputs[1].scores, rows.slices[0] == 7
        scores[broken] = rng.permutation(scores[broken])
        worse = [r["slice"]["part"] for r in EQUAL.analyse(config, rows, slices).regressions if r["outcome"] == "worse"]
        caught, alone = caught + (worse[:1] == ["7"]), alone + (worse == ["7"])
    return caught / trials, alone / trials


def tuned_on_noise(trials, fit_on, rows=200):
    """The mean Youden's J, and its standard error, of a threshold tuned for it on random scores. The truth is 0."""
    world = World("binary", "noise", skills=(1,))
    rng, config = np.random.default_rng(0), world.config(threshold={"maximize": "youden", "fit_on": fit_on})
    values = []
    for _ in range(trials):
        drawn = world.draw(rng, rows)
        drawn.outputs[0].scores[:] = rng.random(rows)
        values.append(world.analyse(config, drawn).estimate("m0", "youden")["value"])
    return np.mean(values), np.std(values) / np.sqrt(trials)


def seeds_differ(trials, seeds, gap=0, rows=5000, luck=0.1):
    """The share of runs that call two settings different. Seeds vary in skill by `luck`; `gap` counts in those."""
    rng, config, called = np.random.default_rng(seeds), EQUAL.config(), 0
    for _ in range(trials):
        skills = 1.5 + luck * (rng.normal(size=2 * seeds) + np.repeat([0, gap], seeds))
        drawn = replace(EQUAL, skills=tuple(skills)).draw(rng, rows)
        outcome = EQUAL.analyse(config, drawn, repeats=seeds).comparison("m1", "roc_auc")["outcome"]
        called += outcome == "better" if gap else outcome != "inconclusive"
    return called / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="a quarter as many where there are slices")
    trials = parser.parse_args().trials
    for rows_each in (15, 50, 300):
        shares = ", ".join(f"{name} {share:.0%}" for name, share in false_alarms(trials // 4, 200, rows_each).items())
        print(f"False alarms over 200 slices of {rows_each} rows: {shares}")
    print(
        "One broken slice of 50: ranked first {:.0%}, and the only one called {:.0%}".format(*broken_slice(trials // 4))
    )
    for fit_on in ("folds", "all"):
        print("Youden's J of noise, fit on {}: {:.3f} ± {:.3f}".format(fit_on, *tuned_on_noise(trials, fit_on)))
    for seeds in (3, 5, 10):
        print(f"Equal settings called different, {seeds} seeds: {seeds_differ(trials, seeds):.1%}")
    print(f"A gap of three seed deviations found, 5 seeds: {seeds_differ(trials, 5, gap=3):.0%}")


if __name__ == "__main__":
    main()
