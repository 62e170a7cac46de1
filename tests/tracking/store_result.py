"""Writes the current format's stored result, from generated data: python -m tests.tracking.store_result"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from evalreport.result import FORMAT
from tests.nights import night, predictions

if __name__ == "__main__":
    gates = [{"metric": "roc_auc", "min": 0.8}, {"metric": "recall", "max_regression": 0.1, "against": {"last": 7}}]
    with tempfile.TemporaryDirectory() as folder:
        for day in (1, 2, 3):
            data = predictions(day, rows=120)
            noise = np.random.default_rng(day).uniform(0, 0.5, len(data))
            data["score"] = (0.5 * data.new + noise).round(2)
            models = {
                "old": {"path": data, "columns": {"prediction": "old", "score": None}},
                "new": {"path": data, "about": {"trees": 200}},
            }
            night(folder, day, models=models, title="Generated data", slices=["region"], gates=gates)
        shutil.copyfile(Path(folder, "result.json"), Path(__file__).with_name(f"format_{FORMAT}.json"))
