"""Generated prediction files, and what `init` makes of them."""

from pathlib import Path

import numpy as np
import pandas as pd

import evalreport
from evalreport.init.from_files import draft_from_files
from evalreport.init.text import config_text
from tests.files.layouts import overall, write

ROWS = 200
CONFIG = Path("config/a.yaml")


def drafted(files, *arguments, **given):
    """Writes the files into the working directory, and their draft into a folder below it."""
    as_text = {name for name, content in files.items() if isinstance(content, pd.DataFrame) and name.endswith(".csv")}
    write(Path(), files | {name: files[name].to_csv(index=False) for name in as_text})
    draft = draft_from_files(arguments or list(files), given)
    write(Path(), {CONFIG: config_text(draft, CONFIG.parent)})
    return draft


def asked(draft):
    return {key: list(question.candidates) for key, question in draft.questions.items()}


def values(metric):
    """Model → its value under the last draft."""
    return overall(evalreport.evaluate(CONFIG), metric)


def choose(*answers):
    """Replace each CHOOSE, as a user would."""
    text = CONFIG.read_text()
    assert text.count("CHOOSE") == len(answers), text
    for answer in answers:
        text = text.replace("CHOOSE", answer, 1)
    CONFIG.write_text(text)


def binary(seed=0, truth=0):
    """Labels, and a model's probabilities."""
    labels = (np.random.default_rng(100 + truth).random(ROWS) < 0.4).astype(int)
    return labels, 1 / (1 + np.exp(1 - 2 * labels - np.random.default_rng(seed).normal(size=ROWS)))


def multiclass(seed=0, classes=3, width=3):
    """Labels, and a model's logits."""
    labels = np.random.default_rng(100).integers(0, classes, ROWS)
    return labels, 2 * np.eye(width)[labels] + np.random.default_rng(seed).normal(size=(ROWS, width))


def amounts(seed=0):
    """Measured values, and a model's predictions."""
    labels = np.random.default_rng(100).gamma(4, 10, ROWS).round(1)
    return labels, labels + np.random.default_rng(seed).normal(0, 8, ROWS)


def features():
    rng = np.random.default_rng(7)
    columns = {"age": (18, 80), "children": (0, 3), "smoker": (0, 2), "urban": (0, 2)}
    return pd.DataFrame({name: rng.integers(*bounds, ROWS) for name, bounds in columns.items()})
