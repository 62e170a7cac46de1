"""How often the report's calls are wrong, on generated data: `.venv/bin/python -m benchmarks.decisions`."""

import argparse
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.signal import lfilter

from benchmarks.power import SITES, sites
from benchmarks.worlds import World
from evalreport.rows import Output, Rows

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


def slice_warnings(trials, slices=10, rows_each=300):
    """The share of runs that warn of a worse slice between equal models, on any metric of the main table."""
    rng, config = np.random.default_rng(slices), EQUAL.config()
    drawn = (sliced(rng, EQUAL.draw(rng, slices * rows_each), slices) for _ in range(trials))
    return np.mean([bool(EQUAL.analyse(config, rows, slices).worse_slices) for rows in drawn])


def best_of_equals(trials, candidates=24, rows=1000):
    """The shares of runs in which some candidate passes `min_improvement: 0`, and in which one alone would have."""
    world = replace(EQUAL, skills=(1.5,) * (candidates + 1))
    rng, config = (
        np.random.default_rng(0),
        world.config(baseline="m0", gates=[{"metric": "roc_auc", "min_improvement": 0}]),
    )
    found = []
    for _ in range(trials):
        result = world.analyse(config, world.draw(rng, rows))
        found.append(["passed" in result.verdicts.values(), any(gate["low"] >= 0 for gate in result.gates)])
    return tuple(np.mean(found, axis=0))


def steady_gain_passes(trials):
    """The share of runs in which a gain of 4 points in each of 20 groups passes `max_regression: 0.01`."""
    rng, config = (
        np.random.default_rng(0),
        SITES.config(baseline="m0", gates=[{"metric": "accuracy", "max_regression": 0.01}]),
    )
    return np.mean([SITES.analyse(config, sites(rng, 2000)).verdict == "passed" for _ in range(trials)])


def analyse_errors(rng, errors):
    """The result for regression models with these errors, one row of them for each."""
    count = errors.shape[1]
    world, truth = World("regression", "given errors", skills=(1,) * len(errors)), rng.normal(100, 10, count)
    outputs = tuple(Output(f"m{i}", predicted=truth + own) for i, own in enumerate(errors))
    rows = Rows(truth, outputs, rng.integers(0, 2**32, count, dtype=np.uint32), ids=pa.array(np.arange(count)))
    return world.analyse(world.config(measures={}), rows)


def forecasters_differ(trials, rows=2000, memory=0.9):
    """The share of runs that call one of two equal forecasters better or worse. Their errors are AR(1)."""
    rng, settling = np.random.default_rng(rows), 100
    errors = lfilter([1], [1, -memory], rng.normal(size=(trials, 2, settling + rows)))[..., settling:]
    return np.mean([analyse_errors(rng, pair).verdict != "unclear" for pair in errors])


def rmse_intervals(trials, rows, degrees=3):
    """The shares of RMSE's intervals that hold the truth, are marked, or do either. Errors are Student's t."""
    rng, truth, found = np.random.default_rng(rows), np.sqrt(degrees / (degrees - 2)), []
    for _ in range(trials):
        row = analyse_errors(rng, rng.standard_t(degrees, (1, rows))).estimate("m0", "rmse")
        holds = row["low"] <= truth <= row["high"]
        found.append([holds, row["approximate"], holds or row["approximate"]])
    return tuple(np.mean(found, axis=0))


def report_slices(trials):
    for rows_each in (15, 50, 300):
        shares = ", ".join(f"{name} {share:.0%}" for name, share in false_alarms(trials // 4, 200, rows_each).items())
        print(f"False alarms over 200 slices of {rows_each} rows: {shares}")
    print(
        "One broken slice of 50: ranked first {:.0%}, and the only one called {:.0%}".format(*broken_slice(trials // 4))
    )
    for slices, rows_each in ((10, 300), (40, 50)):
        print(f"A warning among {slices} slices of {rows_each} rows: {slice_warnings(trials, slices, rows_each):.1%}")


def report_tuning(trials):
    for fit_on in ("folds", "all"):
        print("Youden's J of noise, fit on {}: {:.3f} ± {:.3f}".format(fit_on, *tuned_on_noise(trials, fit_on)))
    for seeds in (3, 5, 10):
        print(f"Equal settings called different, {seeds} seeds: {seeds_differ(trials, seeds):.1%}")
    print(f"A gap of three seed deviations found, 5 seeds: {seeds_differ(trials, 5, gap=3):.0%}")


def report_gates(trials):
    print(
        "The best of 24 equals passes as an improvement: {:.1%}; judged alone, {:.1%}".format(*best_of_equals(trials))
    )
    print(f"A gain in each of 20 groups passes: {steady_gain_passes(trials):.1%}")


def report_errors(trials):
    for rows, memory in ((2000, 0.9), (200, 0.9), (2000, 0.5), (2000, 0)):
        print(f"Equal forecasters differ, AR {memory}, {rows} rows: {forecasters_differ(trials, rows, memory):.1%}")
    for degrees in (3, 1000):
        for rows in (200, 1000, 10_000):
            shares = rmse_intervals(trials, rows, degrees)
            print(
                "RMSE, t with {} df, {} rows: holds {:.1%}, marked {:.1%}, either {:.1%}".format(degrees, rows, *shares)
            )


STUDIES = {"slices": report_slices, "tuning": report_tuning, "gates": report_gates, "errors": report_errors}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="a quarter as many where there are many slices")
    parser.add_argument("--only", choices=STUDIES)
    options = parser.parse_args()
    for name, report in STUDIES.items():
        if options.only in (None, name):
            report(options.trials)


if __name__ == "__main__":
    main()
