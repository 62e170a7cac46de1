"""`output.keep`: which runs go, and deleting them without anything that a user put or changed there."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from evalreport.errors import RunError
from evalreport.store.folder import WORK, Entry, Folder, stage_file
from evalreport.store.layout import RUN_ID, RUNS, SUMMARY, UNFINISHED, run_id
from evalreport.store.receipts import Receipts
from evalreport.store.runs import RunRecord, StoredRuns, read_record
from evalreport.summary import RunSummary, has_period, is_future, moment, replaced_runs

_DAY = timedelta(days=1)


def surplus(runs: Sequence[RunSummary], new: RunSummary, keep: int | None) -> set[str]:
    """The oldest periods go first, or filling in old days would delete the latest. `runs` hold the new one."""
    if keep is None:
        return set()
    named = [run for run in runs if run["name"] == new["name"]]
    # A period in the future must not hold a place until then.
    counted = sorted((run for run in named if not is_future(run)), key=lambda run: moment(run["period"]))
    latest_first = [run["id"] for run in reversed(counted)]
    # Of runs that overlap, all spare the one stored last. Else each could delete the other.
    spared = {named[-1]["id"], *latest_first[:1]}.intersection(latest_first)
    # Retries without a period go before all else, or they would push out the history that judges them.
    retried = replaced_runs(named) - {run["id"] for run in named if has_period(run)}
    others = sorted((name for name in latest_first if name not in spared), key=retried.__contains__)
    # The new run stays too, but takes no place: the others do not know to spare it.
    return set(others[max(keep - len(spared), 0) :]) - {new["id"]}


def prune(stored: StoredRuns, names: set[str], stage: Path) -> None:
    """Deletes these runs, and what writers that died more than a day ago left unfinished."""
    long_ago = run_id(datetime.now(UTC) - _DAY)
    abandoned = {name for name in stored.unfinished if RUN_ID.fullmatch(name) and name < long_ago}
    for name in sorted(names | abandoned):
        with suppress(OSError, RunError):  # one that its owner has protected stays
            _delete(stored.folder, name, stage)
            stored.forget(name)


def _delete(folder: Folder, name: str, stage: Path) -> None:
    run = f"{RUNS}/{name}"
    files = folder.tree(run)
    saved = folder.read(f"{run}/{SUMMARY if SUMMARY in files else UNFINISHED}")
    record = read_record(saved)
    if record.get("id") != name:
        return
    # `render` may have added formats to it.
    added = Receipts(folder / run).entries if any(path.startswith(f"{WORK}/") for path in files) else []
    recorded = {*record.get("digests", {}).items(), *added}
    marks = files.keys() & {SUMMARY, UNFINISHED}
    ours = [path for path, entry in files.items() if _is_ours(folder / run, path, entry, record, recorded)]
    if len(ours) + len(marks) == len(files) and folder.move_out(run, stage):
        return
    if UNFINISHED not in marks:
        folder.put(stage_file(stage / UNFINISHED, [saved]), f"{run}/{UNFINISHED}")
    for paths in ([SUMMARY], ours, [UNFINISHED]):
        folder.delete([f"{run}/{path}" for path in paths])


def _is_ours(run: Folder, path: str, entry: Entry, record: RunRecord, recorded: set[tuple[str, str]]) -> bool:
    if entry.kind != "file" or path in (SUMMARY, UNFINISHED):
        return False
    if path.startswith(f"{WORK}/") or (path, entry.stamp) in recorded:
        return True
    if "digests" not in record and path in record["files"]:  # version 0.1 recorded sizes
        return record["files"][path] == entry.size
    return any(path == known for known, _ in recorded) and (path, run.digest(path)) in recorded
