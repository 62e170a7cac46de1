"""Which of a folder's runs are a config's own history."""

import os
from pathlib import Path

from evalreport.config import Config
from evalreport.errors import InputError
from evalreport.store.disk import Disk
from evalreport.store.folder import Folder, open_folder
from evalreport.store.layout import RUNS
from evalreport.store.runs import StoredRuns
from evalreport.summary import RunSummary
from evalreport.text import quoted


def open_runs(config: Config, out: Folder | None, chosen: bool = True) -> StoredRuns:
    """The runs in `out`, or else in the config's own folder. A folder that the user has `chosen` is taken on trust."""
    stored = StoredRuns(out or open_folder(config.output_dir))
    if not (out and chosen):
        _refuse_a_namesakes_folder(config, stored)
    return stored


def history_of(config: Config, stored: StoredRuns) -> list[RunSummary]:
    runs = stored.runs
    others = sorted({run["name"] for run in runs} - {config.name})
    if config.origin.named_by == "nothing" and len(others) == 1:
        return runs  # a dict without a name, as in a notebook, shares the history of the folder that it is shown
    own = [run for run in runs if run["name"] == config.name]
    if own or not any(gate.against for gate in config.gates):
        return own
    if RUNS in stored.folder.entries(config.name):
        raise InputError(
            f'{config.where()}: a gate has `against`, but {stored.folder} keeps no run named "{config.name}". '
            f"A batch keeps them one step down.\nTo go on with that history, use --out {stored.folder / config.name}."
        )
    if others and config.origin.named_by != "key":
        raise InputError(
            f'{config.where()}: a gate has `against`, but {stored.folder} keeps no run named "{config.name}", only '
            f"{quoted(others)}.\nIf this config was renamed, set `name` to its old name, to go on with that history. "
            f"To start a new one, set `name: {config.name}`."
        )
    return own


def _refuse_a_namesakes_folder(config: Config, stored: StoredRuns) -> None:
    """In one folder, eu/churn.yaml and us/churn.yaml would be judged by each other's history, and prune it."""
    last = next((run["config_file"] for run in reversed(stored.runs) if run["name"] == config.name), None)
    if not (last and config.origin.file and config_file(config, stored.folder)):
        return
    other = Path(os.path.normpath(_start(stored.folder) / last))
    if other.is_file() and not other.samefile(config.origin.file):
        raise InputError(
            f"{config.where()}: {stored.folder} keeps the runs of another config of that name, {other}.\n"
            "Give this one a `name` of its own, or another folder with `output: {dir: ...}` or --out. "
            f"If the two are meant to share a history, set `name: {config.name}`."
        )


def config_file(config: Config, folder: Folder) -> str | None:
    """The path to the config's file, if that file names the runs and this is the config's own folder."""
    if (
        not config.origin.file
        or config.origin.named_by != "file"
        or folder.identity != open_folder(config.output_dir).identity
    ):
        return None
    try:
        return os.path.relpath(config.origin.file, _start(folder))
    except ValueError:  # on Windows, no relative path leads to another drive
        return str(config.origin.file)


def _start(folder: Folder) -> Path:
    """No path leads out of a bucket, so there the working folder stands in."""
    return folder.path if isinstance(folder, Disk) else Path()
