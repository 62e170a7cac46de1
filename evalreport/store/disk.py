"""A folder on a disk.

Writers take turns through a lock. Each stages everything under `.evalreport/`, and only renames follow. So a full disk
or a kill leaves nothing half written where a reader looks, and the next run sweeps up.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from evalreport.errors import RunError
from evalreport.store.folder import WORK, Entry, Folder

_LOCK_SECONDS = 600


class Disk(Folder):
    def __init__(self, path: Path) -> None:
        self.address = self.path = path

    def __truediv__(self, name: str) -> Disk:
        return Disk(self.path / name)

    @property
    def parent(self) -> Disk:
        return Disk(self.path.parent)

    @property
    def identity(self) -> str:
        return str(self.path.resolve()).casefold()

    def entries(self, under: str = "") -> dict[str, Entry]:
        try:
            listing = list(os.scandir(self.path / under))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise RunError(f"Cannot read {self.path / under}: {error.strerror}. Check its permissions.") from None
        found = {}
        for each in listing:
            with suppress(FileNotFoundError):  # another run has just removed it
                if each.is_file(follow_symlinks=False):
                    found[each.name] = _file(each.stat())
                else:
                    found[each.name] = Entry("folder" if each.is_dir() else "link")
        return found

    def tree(self, under: str) -> dict[str, Entry]:
        if (self.path / under).is_symlink():
            return {}
        found = {}
        for name, entry in self.entries(under).items():
            if entry.kind != "folder":
                found[name] = entry
            elif (self.path / under / name).is_symlink():
                found[name] = Entry("link")
            else:
                found |= {f"{name}/{path}": inner for path, inner in self.tree(f"{under}/{name}").items()}
        return found

    def inside_each(self, under: str, names: Collection[str]) -> dict[str, dict[str, Entry]]:
        found: dict[str, dict[str, Entry]] = {
            name: {} for name, entry in self.entries(under).items() if entry.kind == "folder"
        }
        for folder, files in found.items():
            for name in names:
                try:
                    # Text paths: beside a thousand runs, pathlib would take longer than the system.
                    files[name] = _file(os.stat(f"{self.path}/{under}/{folder}/{name}"))  # noqa: PTH116
                except FileNotFoundError:
                    pass
                except OSError:  # reading it will say why
                    files[name] = Entry("file")
        return found

    def open(self, path: str) -> BufferedReader:
        return (self.path / path).open("rb")

    @contextmanager
    def turn(self) -> Iterator[Path]:
        """The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout

        stage = self.path / WORK / "stage"
        stage.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(stage.parent / "lock").acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            raise RunError(
                f"{self}: another run has been writing here for {_LOCK_SECONDS // 60} minutes. End it, or use --out."
            ) from None
        with held:
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir(exist_ok=True)
            try:
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)

    def put(self, staged: Path, path: str) -> None:
        (self.path / path).parent.mkdir(exist_ok=True)
        staged.replace(self.path / path)

    def delete(self, paths: Sequence[str]) -> None:
        for path in paths:
            (self.path / path).unlink(missing_ok=True)
        for emptied in sorted({parent for path in paths for parent in Path(path).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (self.path / emptied).rmdir()

    def move_in(self, staged: Path, path: str) -> bool:
        self.put(staged, path)
        return True

    def move_out(self, path: str, stage: Path) -> bool:
        (self.path / path).rename(stage / Path(path).name)
        return True


def _file(status: os.stat_result) -> Entry:
    return Entry("file", status.st_size, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
