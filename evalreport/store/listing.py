"""The runs of a folder or of a batch, for `evalreport history` and its namesake in Python."""

from typing import TYPE_CHECKING, NamedTuple

from evalreport.errors import InputError
from evalreport.store.disk import Disk
from evalreport.store.folder import Folder
from evalreport.store.layout import RUNS
from evalreport.store.runs import StoredRuns
from evalreport.summary import RunSummary, moment, replaced_runs

if TYPE_CHECKING:
    import pandas as pd

_OF_RUN = ("verdict", "rows", "unlabelled", "primary")
_NUMBERS = ("value", "low", "high")


class ListedRun(NamedTuple):
    summary: RunSummary
    name: str  # after its folder's, where two folders of a batch may keep runs of one name
    replaced: bool


def list_runs(folder: Folder) -> tuple[list[ListedRun], list[str]]:
    """By period, and a sentence on each damaged run."""
    if isinstance(folder, Disk) and not folder.path.is_dir():
        raise InputError(
            f"{folder} is not a folder. Name the one that a run wrote to, such as reports/{folder.path.stem}."
        )
    stored = StoredRuns(folder, thorough=True)
    runs, damaged = [], []
    # A config that was once run alone into a batch's folder must not hide the batch.
    names = {run["name"] for run in stored.runs}
    of_batch = not (names or stored.damaged) or any(RUNS in folder.entries(name) for name in names)
    for inner, kept in ({"": stored} | (_batch(folder) if of_batch else {})).items():
        replaced = replaced_runs(kept.runs)
        damaged += [f"{inner}: {run.notice}" if inner else run.notice for run in kept.damaged]
        for run in kept.runs:
            name = run["name"] if inner in ("", run["name"]) else f"{inner}/{run['name']}"
            runs.append(ListedRun(run, name, run["id"] in replaced))
    return sorted(runs, key=lambda run: moment(run.summary["period"])), damaged


def as_table(runs: list[ListedRun]) -> "pd.DataFrame":
    """One row for each run, model and main metric."""
    import pandas as pd

    rows = [
        (run["id"], moment(run["period"]), replaced, *map(run.get, _OF_RUN), model, metric, *point, name)
        for run, name, replaced in runs
        for model, values in run["values"].items()
        for metric, point in values.items()
    ]
    table = pd.DataFrame(rows, columns=["run", "period", "replaced", *_OF_RUN, "model", "metric", *_NUMBERS, "name"])
    table = table.astype(dict.fromkeys(_NUMBERS, float) | {"replaced": bool})
    return table.assign(period=pd.to_datetime(table["period"], utc=True))


def _batch(folder: Folder) -> dict[str, StoredRuns]:
    """The runs of each folder inside, as a batch leaves them."""
    entries = folder.entries()
    if not entries and not isinstance(folder, Disk):
        raise InputError(f"There is nothing at {folder}. Name the address that a run wrote to.")
    inner = (name for name, entry in sorted(entries.items()) if entry.kind == "folder")
    return {name: StoredRuns(folder / name, thorough=True) for name in inner if RUNS in folder.entries(name)}
