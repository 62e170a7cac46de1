"""Generated nightly predictions, for the tests of stored runs and the command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import evalreport

COMMAND = [sys.executable, "-m", "evalreport"]


def predictions(seed=0, rows=400, right=0.9):
    """`right` is the chance that the model `new` is right on a row: a number, or one for each region."""
    rng = np.random.default_rng(seed)
    label = rng.integers(0, 2, rows)
    region = rng.choice(["north", "south", "west"], rows)
    chance = np.array([right[name] for name in region]) if isinstance(right, dict) else right
    old, new = (np.where(rng.random(rows) < p, label, 1 - label) for p in (0.9, chance))
    return pd.DataFrame(
        {"id": [f"r{i}" for i in range(rows)], "label": label, "region": region, "old": old, "new": new}
    )


def config(data, names=("old", "new"), **keys):
    models = {name: {"path": data, "columns": {"prediction": c}} for name, c in zip(names, ("old", "new"), strict=True)}
    return {"task": "binary", "models": models, "baseline": names[0], "primary": "accuracy"} | keys


def config_file(path, data=None, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    (predictions() if data is None else data).to_csv(path.with_suffix(".csv"), index=False)
    path.write_text(yaml.safe_dump(config(path.with_suffix(".csv").name, **keys), sort_keys=False), encoding="utf-8")
    return path


def night(folder, day, data=None, formats=("json",), **keys):
    """Evaluate and store one day of March 2026."""
    data = predictions(day) if data is None else data
    result = evalreport.evaluate(config(data, period=f"2026-03-{day:02}", **keys), history=folder)
    return evalreport.write(result, folder, formats)


def command(*arguments, cwd, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, env=os.environ | (env or {}), text=True, **options)


def run_folders(folder):
    return sorted(Path(folder, "runs").iterdir())


def saved(folder):
    return json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))
