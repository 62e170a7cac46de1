"""The few things that the store asks of a place to keep files. A disk and a bucket each provide them."""

from __future__ import annotations

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Literal, NamedTuple

from evalreport.errors import InputError

WORK = ".evalreport"


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link"]
    size: int = 0
    stamp: str = ""  # changes whenever the content does. S3 gives the MD5 of most objects


class Folder(ABC):
    """Paths start at the folder and use "/". What is not there lists as empty, and reading it is FileNotFoundError."""

    address: Path | str  # a URL is without its secrets

    def __str__(self) -> str:
        return str(self.address)

    @abstractmethod
    def __truediv__(self, name: str) -> Folder: ...

    @property
    def name(self) -> str:
        return Path(self.address).name

    @property
    def parallel_reads(self) -> int:
        return 1

    @property
    @abstractmethod
    def parent(self) -> Folder: ...

    @property
    @abstractmethod
    def identity(self) -> str:
        """The same for two spellings of one place."""

    @abstractmethod
    def entries(self, under: str = "") -> dict[str, Entry]:
        """What lies directly in a folder, by name."""

    @abstractmethod
    def tree(self, under: str) -> dict[str, Entry]:
        """Every file below a folder, by its path from there."""

    @abstractmethod
    def inside_each(self, under: str, names: Collection[str]) -> dict[str, dict[str, Entry]]:
        """For each folder in a folder, those of the named files that it holds."""

    @abstractmethod
    def open(self, path: str) -> BufferedReader | BytesIO: ...

    @abstractmethod
    def turn(self) -> AbstractContextManager[Path]:
        """Wait for other writers, if that is possible here, and give an empty local folder to stage files in."""

    @abstractmethod
    def put(self, staged: Path, path: str) -> None:
        """The file appears whole."""

    @abstractmethod
    def delete(self, paths: Sequence[str]) -> None: ...

    def move_in(self, staged: Path, path: str) -> bool:
        """Add a folder in one step, if that is possible here."""
        return False

    def move_out(self, path: str, stage: Path) -> bool:
        """Remove a folder in one step, if that is possible here."""
        return False

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def digest(self, path: str) -> str:
        with self.open(path) as file:
            return hashlib.file_digest(file, new_digest).hexdigest()


def new_digest(content: bytes = b"") -> hashlib._Hash:
    """MD5, since S3 lists it with each object, which saves a download. It guards against accidents, not forgery."""
    return hashlib.md5(content, usedforsecurity=False)


def digest(content: bytes) -> str:
    return new_digest(content).hexdigest()


def stage_file(path: Path, parts: Iterable[bytes]) -> Path:
    """A file is made in full on a local disk before it is put in its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())  # else a power cut could keep the rename and lose the content
    return path


def open_folder(address: str | os.PathLike[str]) -> Folder:
    """A path or an fsspec URL. Nothing is touched yet."""
    text = os.fspath(address).removeprefix("file://")
    if re.match(r"\s*(\w+::)*[a-zA-Z][\w+.-]+://", text):
        from evalreport.store.bucket import Bucket

        return Bucket(text.strip())
    if found := re.match(r"\s*([a-zA-Z][\w+.-]+):/", text):  # as pathlib leaves a URL
        raise InputError(f"A folder cannot start with {found[0]}. Write a URL as text, with {found[1]}://.")
    from evalreport.store.disk import Disk

    return Disk(Path(text))
