"""Evidently's preset as HTML, two models a report: TASK FOLDER. Runs in Evidently's own environment."""

import sys
from pathlib import Path

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, MulticlassClassification, Regression, Report
from evidently.presets import ClassificationPreset, RegressionPreset

task, folder = sys.argv[1], Path(sys.argv[2])


def dataset(path):
    frame = pd.read_csv(path)
    if task == "regression":
        roles = {"regression": [Regression(target="label", prediction="prediction")]}
    elif task == "binary":
        roles = {"classification": [BinaryClassification(target="label", prediction_probas="score")]}
    else:
        frame = frame.rename(columns=lambda name: name.removeprefix("p_")).astype({"label": str})
        classes = [name for name in frame if name.isdigit()]
        columns = MulticlassClassification(target="label", prediction_labels=None, prediction_probas=classes)
        roles = {"classification": [columns]}
    return Dataset.from_pandas(frame, data_definition=DataDefinition(id_column="id", **roles))


files = sorted(folder.glob("model*.csv"))
for reference, current in zip(files[::2], files[1::2], strict=True):
    report = Report([RegressionPreset() if task == "regression" else ClassificationPreset()])
    report.run(dataset(current), dataset(reference)).save_html(str(current.with_suffix(".html")))
