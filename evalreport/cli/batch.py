"""The folder that each config of a batch writes to, and the overview of them all."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from evalreport.config import Config
from evalreport.errors import EvalReportError, InputError, RunError, fit_to_show
from evalreport.store.folder import Folder, open_folder
from evalreport.store.layout import INDEX, RUNS

if TYPE_CHECKING:
    from evalreport.store.runs import StoredRuns

_ERROR_LIMIT = 600  # letters of an error that the overview shows


@dataclass
class Outcome:
    """How one config fared."""

    status: int = 0
    error: BaseException | None = None  # why it stored no run
    problems: Sequence[RunError] = ()  # what failed although it did
    stored: StoredRuns | None = None


def batch_folders(paths: Sequence[Path], configs: Mapping[Path, Config], out: Folder | None) -> dict[Path, Folder]:
    """A config that cannot be read today still counts, so that its namesake keeps the same folder every night."""
    names = {path: configs[path].name if path in configs else path.stem for path in paths}
    if out:
        return _apart({path: out / name for path, name in names.items()}, names)
    own = {path: open_folder(config.output_dir) for path, config in configs.items()}
    unknown = {path: _shared(path, own) or open_folder(Path("reports", path.stem)) for path in paths if path not in own}
    return _apart(own | unknown, names)


def overview_folder(
    configs: Mapping[Path, Config], folders: Mapping[Path, Folder], out: Folder | None
) -> Folder | None:
    """`out`, an `output.dir` that configs share, or reports/. Any other folder above theirs is not ours to write to."""
    parents = {folder.parent.identity for folder in folders.values()}
    named = [*(open_folder(config.output_dir) for config in configs.values()), open_folder("reports")]
    home = out or next((folder for folder in named if folder.identity in parents), None)
    return None if home and not configs and INDEX not in home.entries() else home


def write_overview(
    home: Folder, configs: Mapping[Path, Config], folders: Mapping[Path, Folder], outcomes: Mapping[Path, Outcome]
) -> list[RunError]:
    from evalreport.render.index import OverviewEntry, overview_page
    from evalreport.store.provenance import now
    from evalreport.store.runs import StoredRuns
    from evalreport.store.store import put_files

    entries = []
    for path, outcome in outcomes.items():
        folder, stored = folders[path], outcome.stored
        with suppress(EvalReportError, OSError):  # its own error is the one to show
            stored = stored or StoredRuns(folder)
        runs = stored.runs if stored else []
        own = [run for run in runs if path not in configs or run["name"] == configs[path].name]
        inside = folder.parent.identity == home.identity
        entries.append(
            OverviewEntry(
                name=fit_to_show(folder.name if inside else str(folder)),
                link=f"{quote(folder.name)}/{INDEX}" if inside else None,
                runs=own,
                damaged=stored.damaged if stored else [],
                error=_in_short(outcome.error) if outcome.error else "",
                problems=[_in_short(problem) for problem in outcome.problems],
            )
        )
    return list(put_files(home, {}, index=overview_page(entries, now())).values())


def _in_short(error: BaseException) -> str:
    text = str(error) if isinstance(error, EvalReportError) else f"It stopped with {type(error).__name__}. See the log."
    return text if len(text) <= _ERROR_LIMIT else f"{text[:_ERROR_LIMIT]}…"


def _shared(path: Path, folders: Mapping[Path, Folder]) -> Folder | None:
    """Its `output.dir` is unknown, but runs inside another's folder show that the two share it."""
    for other, folder in folders.items():
        with suppress(RunError, InputError, OSError):  # that folder's own config will say so
            if RUNS in folder.entries(_labels([path, other])[0]):
                return folder
    return None


def _apart(folders: Mapping[Path, Folder], names: Mapping[Path, str]) -> dict[Path, Folder]:
    """Give each config its own folder, or they would replace each other's reports."""
    sharing = defaultdict(list)
    for path, folder in folders.items():
        sharing[folder.identity].append(path)
    apart = dict(folders)
    for paths in sharing.values():
        if len(paths) > 1:
            named_after_config = all(folders[path].name == names[path] for path in paths)
            for path, label in zip(paths, _labels(paths), strict=True):
                apart[path] = (folders[path].parent if named_after_config else folders[path]) / label
    if len({folder.identity for folder in apart.values()}) < len(apart):
        listing = "".join(f"\n  {path} -> {folder}" for path, folder in apart.items())
        raise InputError(f"Two of these configs would share a folder. Rename one.{listing}")
    return apart


def _labels(paths: Sequence[Path]) -> list[str]:
    """The shortest names that tell the files apart: eu/churn.yaml and us/churn.yaml are eu-churn and us-churn."""
    files = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
    for depth in range(1, max(len(file.parts) for file in files)):
        labels = ["-".join(file.with_suffix("").parts[1:][-depth:]) for file in files]
        if len({label.casefold() for label in labels}) == len(labels):
            return labels
    return [file.name for file in files]
