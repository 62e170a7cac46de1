"""Adding a run to a folder, whole or not at all, on a disk or in a bucket."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evalreport.errors import InputError, RunError
from evalreport.store.folder import Folder, digest, stage_file
from evalreport.store.layout import RESULT, RUNS, SUMMARY, UNFINISHED, next_id
from evalreport.store.pruning import prune, surplus
from evalreport.store.publishing import Publication, top_files
from evalreport.store.result_json import strict_json
from evalreport.store.runs import CATALOGUE, StoredRuns, read_record
from evalreport.store.streamed import Streamed
from evalreport.summary import DamagedRun, RunSummary

IndexPage = Callable[[Sequence[RunSummary], Sequence[DamagedRun]], str]
Details = Mapping[str, bytes | Streamed]  # the files that stay in the run's own folder
Failures = dict[str, RunError]  # by the path of the file at the top

_MOST_ROUNDS = 20


def add_run(
    stored: StoredRuns,
    summary: RunSummary,
    files: Mapping[str, bytes],
    details: Details,
    *,
    keep: int | None,
    index: IndexPage,
) -> tuple[Folder, Failures]:
    """Store a run with its `files` and `details`, and put the `files` at the top too.

    Gives the run's own folder, and what went wrong after it was stored.
    """
    folder = stored.folder
    with _explained(folder):
        if RUNS in (there := folder.entries()) and there[RUNS].kind != "folder":
            raise InputError(f"{folder / RUNS} is no folder, and runs are kept there. Move it away, or use --out.")
        top = Publication(folder, files, stored.runs).unobstructed()
        with folder.turn() as stage:
            if stored.refresh():
                top = Publication(folder, files, stored.runs).unobstructed()
            run = _stage_run(stage / "run", {**summary, "id": next_id(stored.names)}, files, details)
            stored.note(run, (stage / "run" / SUMMARY).read_bytes())
            going = surplus(stored.own_runs, run, keep)
            top.prepare(stage, index([each for each in stored.runs if each["id"] not in going], stored.damaged))
            _commit(folder, stage / "run", run)

            problems = top.publish(alone=True)
            prune(stored, going, stage)
            try:
                problems = _catch_up(stored, run, keep, index, stage, problems)
            except (OSError, RunError) as error:
                problems[""] = RunError(f"The run is stored, but the files at the top may be out of date. {error}")
            with suppress(OSError, RunError):  # it only saves time
                folder.put(stage_file(stage / "catalogue.json.gz", [stored.catalogue()]), CATALOGUE)
    return folder / f"{RUNS}/{run['id']}", problems


def put_files(folder: Folder, files: Mapping[str, bytes], index: str | None = None) -> Failures:
    """Write files without adding a run. Each appears whole. Gives what went wrong with single files."""
    with _explained(folder):
        there = folder.entries()
        if SUMMARY in there and read_record(folder.read(SUMMARY)):
            for name in files.keys() & there.keys():
                if folder.read(name) != files[name]:
                    raise InputError(
                        f"{folder} is a stored run, and this would change its {name}. Name another folder with --out."
                    )
        top = Publication(folder, files, StoredRuns(folder).runs if RUNS in there else []).unobstructed()
        with folder.turn() as stage:
            top.prepare(stage, index)
            return top.publish(alone=False)


@contextmanager
def _explained(folder: Folder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(
            f"Cannot write to {folder}: {error.strerror or error}. Earlier runs are untouched. "
            "Check the free space and permissions there, or choose another folder with --out."
        ) from error


def _stage_run(stage: Path, summary: RunSummary, files: Mapping[str, bytes], details: Details) -> RunSummary:
    sizes, digests = {}, {}
    for path, content in {**files, **details}.items():
        sizes[path] = stage_file(stage / path, [content] if isinstance(content, bytes) else content).stat().st_size
        digests[path] = digest(content) if isinstance(content, bytes) else content.digest.hexdigest()
    run: RunSummary = {**summary, "files": sizes, "digests": digests, "result_crc32": zlib.crc32(files[RESULT])}
    stage_file(stage / SUMMARY, [strict_json(run), b"\n"])
    return run


def _commit(folder: Folder, staged: Path, run: RunSummary) -> None:
    """Where a folder cannot appear in one step, its last file makes the run visible."""
    place = f"{RUNS}/{run['id']}"
    if folder.move_in(staged, place):
        return
    folder.put(staged / SUMMARY, f"{place}/{UNFINISHED}")
    for path in [*run["files"], SUMMARY]:
        folder.put(staged / path, f"{place}/{path}")
    with suppress(RunError):  # beside the summary, it means nothing
        folder.delete([f"{place}/{UNFINISHED}"])


def _catch_up(
    stored: StoredRuns, run: RunSummary, keep: int | None, index: IndexPage, stage: Path, problems: Failures
) -> Failures:
    """Without a lock, this run may have written over a newer one's files at the top.

    So it looks again after writing, and writes again if the runs have changed. Whoever writes last has seen them all.
    """
    folder = stored.folder
    for _ in range(_MOST_ROUNDS):
        if not stored.refresh() or not stored.own_runs:
            break
        newest = stored.own_runs[-1]
        prune(stored, surplus(stored.own_runs, run, keep), stage)
        try:
            files = {path: folder.read(f"{RUNS}/{newest['id']}/{path}") for path in top_files(newest)}
        except FileNotFoundError:  # a still newer run has pruned it
            continue
        top = Publication(folder, files, stored.runs)
        top.prepare(stage, index(stored.runs, stored.damaged))
        problems = top.publish(alone=True)
    return problems
