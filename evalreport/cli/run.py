"""The commands that write reports: `run`, for one config or a batch, and `render`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evalreport.cli.batch import Outcome, batch_folders, overview_folder, write_overview
from evalreport.cli.console import explain, print_table, progress, say, warn
from evalreport.config import Config, load
from evalreport.errors import InputError
from evalreport.escapes import harmless
from evalreport.render.formats import DEFAULT_FORMATS, FORMATS
from evalreport.store.folder import Folder, open_folder
from evalreport.store.layout import INDEX, RESULT
from evalreport.text import listed

if TYPE_CHECKING:
    from evalreport.pipeline import Written
    from evalreport.result import Result

# A batch exits with the first of these that occurred.
_STATUSES = {4: "failed", 2: "wrong config or data", 1: "a gate failed", 3: "a gate is inconclusive", 0: "ok"}


def run(paths: Sequence[Path], out: Folder | None, formats: list[str] | None, quiet: bool) -> int:
    batch = len(paths) > 1
    outcomes = {path: Outcome() for path in {os.path.abspath(path): path for path in paths}.values()}  # noqa: PTH100
    configs = {}
    for path in outcomes:
        try:
            configs[path] = load(path)
        except Exception as error:
            outcomes[path] = Outcome(explain(error), error)

    folders = batch_folders(list(outcomes), configs, out) if batch else {}
    for path, config in configs.items():
        if batch and not quiet:
            say(f"== {path}")
        try:
            outcomes[path] = run_config(config, folders.get(path, out), formats, quiet, chosen=bool(out))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if batch and quiet:
                warn(f"== {path}")
            outcomes[path] = Outcome(explain(error), error.with_traceback(None))  # whose frames hold its data
        if batch and not quiet:
            print()

    statuses = {path: outcome.status for path, outcome in outcomes.items()}
    if batch and (shown := {path: status for path, status in statuses.items() if status or not quiet}):
        say(f"{list(statuses.values()).count(0)} of {len(statuses)} configs are ok:")
        print_table([["", str(path), f"exit {status}", _STATUSES[status]] for path, status in shown.items()])
    occurred = set(statuses.values())
    try:
        if batch and (home := overview_folder(configs, folders, out)):
            problems = write_overview(home, configs, folders, outcomes)
            occurred |= set(map(explain, problems))
            if not (quiet or problems):
                say(f"Overview: {home / INDEX}")
    except Exception as error:
        occurred.add(explain(error))
    return next(status for status in _STATUSES if status in occurred)


def run_config(
    config: Config, out: Folder | None, formats: list[str] | None, quiet: bool, chosen: bool = True
) -> Outcome:
    """Evaluate, write and announce one config. `chosen`: the user named the folder `out`."""
    from evalreport.pipeline import assess, record
    from evalreport.store.names import open_runs

    with progress(not quiet) as step:
        stored = open_runs(config, out, chosen)  # a wrong folder should not cost a long read
        result = assess(config, step)
        step("Writing reports")
        written = record(result, stored, formats or config.output.formats)
    _announce(written, stored.folder, quiet)
    status = max(map(explain, written.problems), default=written.result.exit_status)
    return Outcome(status, None, written.problems, stored)


def render(path: str, out: Folder | None, formats: list[str] | None, quiet: bool) -> int:
    from evalreport.pipeline import rebuild
    from evalreport.store.loading import load_result, locate_result

    file = locate_result(open_folder(path))
    folder = out or file.parent
    if formats is None:
        in_place = folder.identity == file.parent.identity
        formats = [name for name in DEFAULT_FORMATS if not (in_place and name == "json")]
    with progress(not quiet) as step:
        step("Writing reports")
        result = load_result(file)
        others = [] if (folder / RESULT).identity == file.identity else _of_another_run(result, folder, formats)
        written = rebuild(result, folder, formats)
    if not quiet:
        _list_files(written)
    if others:
        warn(f"{folder} also holds {listed(others, 10)}, from another run. Delete them, or render those formats too.")
    return max(map(explain, written.problems), default=0)


def _of_another_run(result: Result, folder: Folder, formats: Sequence[str]) -> list[str]:
    """The files that writing these formats would leave in place, with what may be another verdict."""
    from evalreport.store.loading import load_result

    with suppress(InputError):
        if RESULT in (there := folder.entries()) and load_result(folder / RESULT).provenance != result.provenance:
            return [writer.path for name, writer in FORMATS.items() if name not in formats and writer.path in there]
    return []


def _announce(written: Written, folder: Folder, quiet: bool) -> None:
    from evalreport.analysis.history import HISTORY_FINDINGS
    from evalreport.render.terminal import brief, show

    result = written.result
    if not quiet:
        show(result)
        print()
        _list_files(written)
    elif result.exit_status:
        say(f"{folder}: {brief(result)}")
    warnings = [found["text"] for found in result.findings if quiet and found["kind"] in HISTORY_FINDINGS]
    if history := result.history:
        # Said once, or cron would mail it every night.
        warnings += [runs["text"] for runs in history.get("skipped", []) if runs["pressing"] or not quiet]
    for text in warnings:
        warn(f"{folder}: {harmless(text)}")


def _list_files(written: Written) -> None:
    for file in written.files:
        say(f"Wrote {file}")
    if written.run:
        say(f"Kept the run in {written.run}")
