"""Generated prediction files for the timings. They describe nothing real."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import yaml

WORK = Path(__file__).parent / ".work"


def predictions(task, rows, model=0, classes=10, share=0.3):
    """The columns of one model's file. All models share the ids and the labels."""
    truth, own = np.random.default_rng(0), np.random.default_rng(model + 1)
    columns, skill = {"id": np.arange(rows)}, 1 + model % 8 / 8
    if task == "regression":
        label = truth.gamma(4, 10, rows)
        return columns | {"label": label.round(3), "prediction": label + own.normal(0, 8 / skill, rows)}
    if task == "multiclass":
        label = truth.integers(0, classes, rows)
        scores = own.normal(size=(classes, rows))
        scores[label, np.arange(rows)] += skill * np.log(classes) ** 0.7
        scores = np.exp(scores)
        scores /= scores.sum(axis=0)
        return columns | {"label": label} | {f"p_{k}": column for k, column in enumerate(scores)}
    names = [("label", "score")] if task == "binary" else [(f"y_{k}", f"p_{k}") for k in range(classes)]
    for label_name, score_name in names:
        label = (truth.random(rows) < share).astype(np.int64)
        logit = skill * (skill * (label - 0.5) + own.normal(size=rows)) + np.log(share / (1 - share))
        columns |= {label_name: label, score_name: 1 / (1 + np.exp(-logit))}
    return columns


def write_csv(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.csv.write_csv(
        pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    )


def write_config(path, task, models, **keys):
    columns = {"multiclass": {"score": "p_{class}"}, "multilabel": {"label": "y_{class}", "score": "p_{class}"}}
    keys["columns"] = columns.get(task, {}) | keys.get("columns", {})
    path.write_text(yaml.safe_dump({"task": task, "models": models} | keys, sort_keys=False))
    return path


def write_models(folder, task, rows, models=4, change=lambda columns, model: columns, **shape):
    """Gives the config's `models`."""
    for model in range(models):
        write_csv(folder / f"model{model}.csv", change(predictions(task, rows, model, **shape), model))
    return {f"model{model}": f"model{model}.csv" for model in range(models)}
