"""Reading the runs that a folder keeps."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from evalreport.errors import InputError
from evalreport.result import Result
from evalreport.summary import RunSummary, moment, summarise
from evalreport.tracking import result_json

RUNS = "runs"
SUMMARY = "run.json"
RESULT = "result.json"
RUN_ID = re.compile(r"\d{8}-\d{6}-\d{6}")
RUN_ID_FORMAT = "%Y%m%d-%H%M%S-%f"

_SUMMARY = TypeAdapter(RunSummary)


@dataclass(frozen=True)
class Stored:
    runs: list[RunSummary] = field(default_factory=list)  # oldest first
    damaged: dict[str, str] = field(default_factory=dict)  # what is wrong, by run id


def read_runs(folder: Path) -> Stored:
    stored = Stored()
    for name in run_names(folder):
        # Text paths: beside a thousand runs, pathlib would take longer than the reading.
        run = f"{folder}/{RUNS}/{name}"
        try:
            stored.runs.append(_summary(run, name))
        except (InputError, ValueError) as error:
            # A folder that is gone was pruned by another run, and one that shows no sign of a run is someone else's.
            if Path(run).is_dir() and (RUN_ID.fullmatch(name) or Path(run, SUMMARY).exists()):
                stored.damaged[name] = str(error).replace(str(Path(run, RESULT)), RESULT)
    return stored


def open_run(folder: Path, run_id: str) -> Result:
    return result_json.load(folder / RUNS / run_id / RESULT)


def run_names(folder: Path) -> list[str]:
    try:
        with os.scandir(folder / RUNS) as entries:
            return sorted(entry.name for entry in entries if entry.is_dir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def made_here(run: Path) -> bool:
    """Whether evalreport made this very folder. A copy or a renamed run is the user's."""
    summary = _saved_summary(str(run))
    return summary is not None and summary["id"] == run.name and not run.is_symlink()


def _summary(run: str, name: str) -> RunSummary:
    summary = _saved_summary(run)
    if summary is None or _size(f"{run}/{RESULT}") != summary["files"].get(RESULT):
        # run.json only saves time. The result has the last word on what the run found, and on whether it is whole.
        result = result_json.load(Path(run, RESULT))
        summary = summarise(result, files={file.name: file.stat().st_size for file in Path(run).glob("*.*")})
    moment(summary["period"])
    summary["id"] = name
    return summary


def _saved_summary(run: str) -> RunSummary | None:
    try:
        with open(f"{run}/{SUMMARY}", "rb", buffering=0) as file:  # noqa: PTH123
            return _SUMMARY.validate_json(file.read())
    except (OSError, ValueError):
        return None


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:
        return -1
