"""The MLflow server that MLflow's own settings name, and its runs' files, named as runs:/<id>/<file>."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from threading import RLock
from typing import Any

from evalreport.errors import EvalReportError, InputError, RunError

# MLflow reads these only from the environment. Left alone, it waits minutes for a server that is down.
_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "8",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
# They are set only while a client is in use, so one thread must not take them from under another.
_ENVIRONMENT = RLock()
# Seconds between tries while the server answers 429. Its limits last a minute or more.
PAUSES = (2, 4, 8, 16, 30, 30, 30, 30)
# MLflow's errors do not keep the status.
_RATE_LIMITED = re.compile(r"too many 429|429 Client Error|error code 429|REQUEST_LIMIT_EXCEEDED")


@contextmanager
def mlflow_client(failed: str) -> Iterator[Any]:
    """Give an MlflowClient. Whatever goes wrong while it is used becomes a RunError that opens with `failed`."""
    if find_spec("mlflow") is None:
        raise RunError(f"{failed}: MLflow is not installed. Run: pip install 'evalreport[mlflow]'")
    try:
        with _impatient():
            import mlflow

            # Without one, it would make a database in the working directory.
            if not mlflow.is_tracking_uri_set():  # type: ignore[no-untyped-call]
                raise RunError(
                    f"{failed}: no server is named.\nSet MLFLOW_TRACKING_URI, such as to http://mlflow:5000."
                )
            yield _Patient(mlflow.MlflowClient())
    except EvalReportError:
        raise
    except Exception as error:  # each kind of store raises its own
        raise RunError(f"{failed}: {error}\n{_remedy(error)}") from None


def run_parameters(uri: str) -> dict[str, str]:
    with _run(uri) as (_, run, _):
        return dict(sorted(run.data.params.items()))


def download_artifact(uri: str, folder: Path) -> Path:
    with _run(uri) as (client, run, path):
        # Listed first, since a failed download does not say whether the file or the server is at fault.
        above = path.rpartition("/")[0]
        files = [found.path for found in client.list_artifacts(run.info.run_id, above or None) if not found.is_dir]
        if path not in files:
            there = f"\nIt has {', '.join(files[:10])}." if files else ""
            raise InputError(f'{uri}: the run has no file "{path}".{there}')
        return Path(client.download_artifacts(run.info.run_id, path, str(folder)))


@contextmanager
def _run(uri: str) -> Iterator[tuple[Any, Any, str]]:
    """The client, the run, and the file's path in it."""
    parsed = re.fullmatch(r"runs:/+([\w-]+)/(.+)", uri)
    if not parsed:
        raise InputError(f"{uri}: this does not name a file of an MLflow run.\nWrite runs:/<run id>/<file>.")
    with mlflow_client(f"{uri} could not be fetched from MLflow") as client:
        from mlflow import active_run
        from mlflow.exceptions import MlflowException

        try:
            run = client.get_run(parsed[1])
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            raise InputError(
                f"{uri}: MLflow has no run {parsed[1]}.\nCheck the id, and that MLFLOW_TRACKING_URI names the server."
            ) from None
        state = "deleted" if run.info.lifecycle_stage == "deleted" else run.info.status.lower()
        is_callers = (active := active_run()) and active.info.run_id == run.info.run_id  # it knows what it has logged
        if state != "finished" and not (state == "running" and is_callers):
            raise InputError(
                f"{uri}: MLflow marks this run as {state}, so its files may not be whole.\nName a run that finished."
            )
        yield client, run, PurePosixPath(parsed[2]).as_posix()


def _remedy(error: Exception) -> str:
    if isinstance(error, ImportError):
        return "MLflow needs that package for this store. Install it; 'evalreport[mlflow]' has what S3 needs."
    if _RATE_LIMITED.search(str(error)):
        return f"The server still limited its requests after {sum(PAUSES)} seconds. Run again later."
    if os.environ.get("MLFLOW_TRACKING_URI", "").startswith(("sqlite", "postgres", "mysql", "mssql")):
        return "Check MLFLOW_TRACKING_URI. To open a database, MLflow needs the packages sqlalchemy and alembic."
    return "Check that the server is up and that MLFLOW_TRACKING_URI names it."


class _Patient:
    """A client that waits out a rate limit. MLflow's own retries would wait as long for a server that is down."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self._client, name)

        def call(*arguments: Any, **options: Any) -> Any:
            for pause in PAUSES:
                try:
                    return method(*arguments, **options)
                except Exception as error:
                    if not _RATE_LIMITED.search(str(error)):
                        raise
                time.sleep(pause)
            return method(*arguments, **options)

        return call


@contextmanager
def _impatient() -> Iterator[None]:
    with _ENVIRONMENT:
        added = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
        os.environ.update(added)
        try:
            yield
        finally:
            for name in added:
                os.environ.pop(name, None)
