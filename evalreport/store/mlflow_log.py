"""Logging a run to MLflow. Its own settings, such as MLFLOW_TRACKING_URI, name the server."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from evalreport.errors import RunError
from evalreport.files.mlflow_client import mlflow_client
from evalreport.result import Result, slice_text
from evalreport.store.folder import Folder, stage_file
from evalreport.summary import moment

# MLflow takes names of up to 250 characters from a small alphabet, which it treats as paths, and values of up to 6,000.
_PLAIN = re.compile(r"[\w-][\w.-]{0,69}")
_VALUE_LENGTH = 6000
_LAST_WORD_SECONDS = 5


def log_run(result: Result, experiment: str, run: Folder, files: Mapping[str, bytes]) -> None:
    """Log the values, the settings, the verdict and the run's `files`."""
    with mlflow_client(f"The report is in {run}, but logging it to MLflow failed") as client:
        from mlflow.entities import Metric, Param

        tags = {
            "verdict": result.verdict,
            "evalreport.run": run.name,
            "mlflow.source.git.commit": result.provenance["commit"],
        }
        logged = client.create_run(
            _experiment_id(client, experiment),
            run_name=f"{result.title[:200]} {result.period}",
            tags={name: value for name, value in tags.items() if value},
        ).info.run_id
        time = int(moment(result.provenance["time"]).timestamp() * 1000)
        try:
            # The client splits this into requests of 1,000 metrics or 100 parameters.
            client.log_batch(
                logged,
                metrics=[Metric(name, value, time, 0) for name, value in metrics(result).items()],
                params=[Param(name, value) for name, value in parameters(result).items()],
                synchronous=True,
            )
            with TemporaryDirectory(prefix="evalreport-") as stage:
                for path, content in files.items():
                    stage_file(Path(stage, path), [content])
                client.log_artifacts(logged, stage)
        except BaseException:
            _mark_failed(client, logged)
            raise
        client.set_terminated(logged)


def _experiment_id(client: Any, name: str) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(name) is None:
        try:
            client.create_experiment(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another run was quicker
                raise
    found = client.get_experiment_by_name(name)
    if found.lifecycle_stage == "deleted":  # it keeps its name, and takes no runs
        raise RunError(
            f'The report is written, but the MLflow experiment "{name}" is deleted. Restore it, or name another.'
        )
    return str(found.experiment_id)


def _mark_failed(client: Any, run_id: str) -> None:
    """Else the run would show as running for ever. A server that has fallen silent is not waited for twice."""

    def mark() -> None:
        with suppress(Exception):  # the first failure is the one to report
            client.set_terminated(run_id, "FAILED")

    marking = Thread(target=mark, daemon=True)
    marking.start()
    marking.join(_LAST_WORD_SECONDS)


def metrics(result: Result) -> dict[str, float]:
    """Every metric on all rows, the main ones on each test set, and the primary in each slice."""
    found: dict[str, float | None] = {"rows": result.rows}
    of_sets = {*result.shown, "psi"}
    for row in result.estimate_rows:
        model, metric, which = row["model"], row["metric"], row["slice"]
        if row["class"] is not None or (
            which and metric not in (of_sets if which in result.set_slices else [result.primary])
        ):
            continue
        place = f"slices/{_part(slice_text(which), repr(which))}/" if which else ""
        name = f"models/{_part(model)}/{place}{_part(metric)}"
        change = result.comparison(model, metric, which)
        found |= {name: row["value"], f"{name}_low": row["low"], f"{name}_high": row["high"]}
        found[f"{name}_difference"] = change["difference"] if change else None
    return {name: value for name, value in found.items() if value is not None}


def parameters(result: Result) -> dict[str, str]:
    found: dict[str, object] = {name: getattr(result, name) for name in ("task", "period", "baseline", "primary")}
    found |= {f"settings/{_part(name)}": value for name, value in result.settings.items()}
    for model in result.models:
        place = f"models/{_part(model['name'])}"
        found |= {f"{place}/name": model["name"], f"{place}/threshold": result.thresholds.get(model["name"])}
        found |= {f"{place}/about/{_part(name)}": value for name, value in model["about"].items()}
    texts = {name: str(value) for name, value in found.items() if value is not None}
    return {
        name: text if len(text) <= _VALUE_LENGTH else text[: _VALUE_LENGTH - 1] + "…" for name, text in texts.items()
    }


def _part(text: str, identity: str | None = None) -> str:
    """One step of a name. Text that must be altered gains a space and a hash, so that two names never become one."""
    if identity is None and _PLAIN.fullmatch(text):
        return text
    digest = hashlib.sha256((identity or text).encode()).hexdigest()[:12]
    return re.sub(r"[^\w-]+", "_", text)[:50] + " " + digest
