"""The files at the top of a folder, which people open. Nothing there is replaced or deleted unless it is ours."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Self

from evalreport.errors import InputError, RunError
from evalreport.store import version_0_1
from evalreport.store.disk import Disk
from evalreport.store.folder import Entry, Folder, digest, stage_file
from evalreport.store.layout import INDEX, NEVER_ON_TOP, RESULT, RUNS
from evalreport.store.receipts import Receipts
from evalreport.summary import RunSummary
from evalreport.text import listed

_COPIES_COMPARED = 5
_SEAL = re.compile(rb"<!-- evalreport (\w{32}) -->\n(?=</html>\s*$)")


class Publication:
    """Files that are to stand at the top: first checked against what is there, then prepared, then put in place."""

    def __init__(self, folder: Folder, files: Mapping[str, bytes], runs: Sequence[RunSummary]) -> None:
        self._folder, self._receipts = folder, Receipts(folder)
        self._presumed = [] if self._receipts.paths else version_0_1.presumed_files(folder, runs)
        earlier = [path for run in runs[-_COPIES_COMPARED:] for path in top_files(run)]
        there = _present(folder, {*files, *earlier, *self._presumed, *dict(self._receipts.entries)})
        self._ours = self._own_digests(there, runs)
        foreign = there.keys() - self._ours.keys()
        self._outdated = sorted(self._ours.keys() - files.keys())
        self._files = {path: content for path, content in files.items() if foreign.isdisjoint(_steps_to(path))}
        # A file of the user's that already holds these very bytes is no obstacle, and stays theirs.
        alike = {p for p in foreign & files.keys() if there[p].kind == "file" and folder.digest(p) == digest(files[p])}
        self._obstacles = sorted((foreign - alike) & {step for path in files for step in _steps_to(path)})

    def _own_digests(self, there: dict[str, Entry], runs: Sequence[RunSummary]) -> dict[str, str]:
        """Of those files that evalreport wrote. One that vanishes meanwhile is taken out of `there`."""
        found = {path: entry.stamp for path, entry in there.items() if entry.kind == "file"}
        if unknown := found.items() - set(self._receipts.entries):
            for path, _ in unknown:
                try:
                    found[path] = self._folder.digest(path)
                except FileNotFoundError:
                    del found[path], there[path]
            self._receipts = Receipts(self._folder)  # another writer may have come in between
        recorded = set(self._receipts.entries)
        return {
            path: content
            for path, content in found.items()
            if (path, content) in recorded
            or path in self._presumed
            or _is_copy(self._folder, path, there[path].size, content, runs)
        }

    def unobstructed(self) -> Self:
        if self._obstacles:
            raise InputError(
                f"{self._folder}: nothing was written, since it would replace {listed(self._obstacles, 10)}, which "
                "evalreport did not write, or which someone has changed since.\n"
                "Move or delete what is in the way, or name another folder with --out."
            )
        return self

    def prepare(self, stage: Path, index: str | None) -> None:
        """Stage the files, and record them. The receipt goes first, or a kill could leave a file that no run knows."""
        folder, files = self._folder, self._files
        receipt, entries = self._receipts.merged([*self._ours.items(), *((p, digest(files[p])) for p in files)])
        records = {f"{version_0_1.COPIES}/{path}": folder.read(path) for path in self._presumed} | {receipt: entries}
        page = {INDEX: _sealed(index)} if index is not None and _index_is_free(folder) else {}
        contents = records | page | files
        self._staged = {path: stage_file(stage / "top" / path, [content]) for path, content in contents.items()}
        for path in records:
            folder.put(self._staged.pop(path), path)
        with suppress(OSError, RunError):
            folder.delete(self._receipts.paths)

    def publish(self, alone: bool) -> dict[str, RunError]:
        """Goes on past a file that fails, and gives why. `alone` removes our other files, which are out of date."""
        problems = {}
        # Each file stays until its successor takes its place. The result goes last, and so vouches for the others.
        for path in [*(self._outdated if alone else ()), *sorted(self._staged, key=lambda path: path == RESULT)]:
            try:
                if path in self._staged:
                    self._folder.put(self._staged[path], path)
                else:
                    self._folder.delete([path])
            except (OSError, RunError) as error:
                problems[path] = self._withdrawn(path, str(getattr(error, "strerror", None) or error))
        return problems

    def _withdrawn(self, path: str, cause: str) -> RunError:
        try:
            self._folder.delete([path])
        except (OSError, RunError):
            if path in self._ours or path == INDEX:
                return RunError(
                    f"{self._folder / path} is OUT OF DATE: it is an earlier run's, and could not be replaced or "
                    f"removed ({cause}). If it is open in a viewer, close it and run again."
                )
        return RunError(f"{self._folder / path} could not be written, and is missing ({cause}).")


def top_files(run: RunSummary) -> list[str]:
    return [path for path in run["files"] if path not in NEVER_ON_TOP]


def _steps_to(path: str) -> Iterable[str]:
    """charts, and then charts/roc.png."""
    return accumulate(path.split("/"), posixpath.join)


def _present(folder: Folder, paths: Iterable[str]) -> dict[str, Entry]:
    """What is at these paths. They are looked up step by step in listings, so that none can lead out of the folder."""
    listing, there = cache(partial(_in_any_case, folder)), {}
    for path in paths:
        for step in _steps_to(path):
            parent, name = posixpath.split(step)
            if (entry := listing(parent).get(name)) is None:
                break
            if entry.kind != "folder" or step == path:
                there[step] = entry
                break
    return there


def _in_any_case(folder: Folder, parent: str) -> dict[str, Entry]:
    """On macOS and Windows, writing report.pdf would replace a Report.pdf."""
    entries = folder.entries(parent)
    if not isinstance(folder, Disk):
        return entries
    lower = {name.lower(): entry for name, entry in entries.items() if name != name.lower()}
    return {name: entry for name, entry in lower.items() if (folder.path / parent / name).exists()} | entries


def _is_copy(folder: Folder, path: str, size: int, content: str, runs: Sequence[RunSummary]) -> bool:
    """Whether a stored run has this very file. So a folder that was copied without `.evalreport/` still works."""
    alike = [run for run in runs if run["files"].get(path) == size and path not in NEVER_ON_TOP]
    if any(run["digests"].get(path) == content for run in alike):
        return True
    for run in [run for run in alike if not run["digests"]][-_COPIES_COMPARED:]:
        with suppress(FileNotFoundError):
            if folder.digest(f"{RUNS}/{run['id']}/{path}") == content:
                return True
    return False


def _sealed(page: str) -> bytes:
    """A page that holds its own digest. It belongs to no one run, and is known as ours wherever it is copied."""
    body, end, rest = page.encode().rpartition(b"</html>")
    return b"%s<!-- evalreport %s -->\n%s" % (body, digest(page.encode()).encode(), end + rest)


def _index_is_free(folder: Folder) -> bool:
    """A team may keep an index.html of its own."""
    if (entry := folder.entries().get(INDEX)) is None or entry.kind != "file":
        return entry is None
    try:
        page = folder.read(INDEX)
    except FileNotFoundError:
        return True
    if seal := _SEAL.search(page):
        return digest(page[: seal.start()] + page[seal.end() :]).encode() == seal[1]
    return bool(re.fullmatch(version_0_1.INDEX_PAGE, page))
