"""A folder behind an fsspec URL. There is no lock and no rename, but one object is written whole or not at all."""

from __future__ import annotations

import glob
import io
import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from evalreport.errors import EvalReportError, InputError, RunError
from evalreport.files.remote import connect, package_for, shown
from evalreport.store.folder import Entry, Folder


class Bucket(Folder):
    def __init__(self, url: str) -> None:
        self._url = url
        self._scheme = url.partition(":")[0].lower()
        self.address = shown(url).rstrip("/")

    def __truediv__(self, name: str) -> Bucket:
        place, mark, options = self._url.partition("?")
        return Bucket(f"{place.rstrip('/')}/{name}{mark}{options}")

    @property
    def parent(self) -> Bucket:
        place, mark, options = self._url.partition("?")
        return Bucket(f"{posixpath.dirname(place.rstrip('/'))}{mark}{options}")

    @property
    def identity(self) -> str:
        return str(self)

    @property
    def parallel_reads(self) -> int:
        return 16 if self._system.async_impl else 1

    def entries(self, under: str = "") -> dict[str, Entry]:
        return self._listed(under, deep=False)

    def tree(self, under: str) -> dict[str, Entry]:
        return self._listed(under, deep=True)

    def inside_each(self, under: str, names: Collection[str]) -> dict[str, dict[str, Entry]]:
        """One listing of everything: a request for each thousand files, not for each folder."""
        found: dict[str, dict[str, Entry]] = defaultdict(dict)
        for path, entry in self.tree(under).items():
            folder, _, name = path.partition("/")
            if name:
                found[folder] |= {name: entry} if name in names else {}
        return dict(found)

    def open(self, path: str) -> io.BytesIO:
        with self._explained("read", missing_ok=True):
            return io.BytesIO(self._system.cat_file(self._key(path)))

    @contextmanager
    def turn(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="evalreport-") as stage:
            yield Path(stage)

    def put(self, staged: Path, path: str) -> None:
        with self._explained("write to"):
            if not self._system.async_impl:  # such as SFTP, whose folders are real. On S3 this would make a bucket
                self._system.makedirs(posixpath.dirname(self._key(path)), exist_ok=True)
            self._system.put_file(str(staged), self._key(path))

    def delete(self, paths: Sequence[str]) -> None:
        keys = [self._key(path) for path in paths]
        with self._explained("delete from"):
            if len(keys) > 1 and not any(map(glob.has_magic, keys)):  # one request, but it expands patterns
                with suppress(FileNotFoundError):
                    self._system.rm(keys)
                    return
            for key in keys:
                with suppress(FileNotFoundError):
                    self._system.rm_file(key)

    @cached_property
    def _connection(self) -> tuple[Any, str]:
        import fsspec

        if self._scheme in ("http", "https"):
            raise InputError(f"{self}: a web address cannot keep runs. Name a folder or a bucket, such as s3://.")
        if self._scheme not in fsspec.available_protocols():
            raise InputError(f"{self}: {self._scheme}:// is not a kind of address that fsspec knows.")
        # Else s3fs asks for each object's size before it reads it.
        options = {"max_concurrency": 1} if self._scheme in ("s3", "s3a") else {}
        with self._explained("reach"):
            system, root = connect(self._url, **options)
        return system, root.rstrip("/")

    @property
    def _system(self) -> Any:
        return self._connection[0]

    def _key(self, path: str) -> str:
        return posixpath.join(self._connection[1], path).rstrip("/")

    def _listed(self, under: str, deep: bool) -> dict[str, Entry]:
        key, found = self._key(under), []
        self._system.invalidate_cache()  # other runs write here too
        with suppress(FileNotFoundError), self._explained("list", missing_ok=True):
            found = self._system.find(key, detail=True).values() if deep else self._system.ls(key, detail=True)
        # Some tools mark a folder with an empty object whose name ends in "/".
        inside = (each for each in found if each["name"].startswith(f"{key}/") and not each["name"].endswith("/"))
        return {each["name"][len(key) + 1 :]: _entry(each) for each in inside}

    @contextmanager
    def _explained(self, verb: str, missing_ok: bool = False) -> Iterator[None]:
        """A library's own text may hold the URL's secrets, so it is never passed on."""
        try:
            yield
        except Exception as error:
            if isinstance(error, EvalReportError) or (missing_ok and isinstance(error, FileNotFoundError)):
                raise
            raise RunError(f"Cannot {verb} {self}: {self._cause(error)}") from None

    def _cause(self, error: Exception) -> str:
        kind = type(error).__name__
        if isinstance(error, ImportError):
            return f"this address needs another package. Install {package_for(self._scheme)}."
        if isinstance(error, PermissionError) or "Credentials" in kind:
            return "access was refused. Check the credentials: they must allow to list, read, write and delete."
        if isinstance(error, FileNotFoundError):
            return "there is no such bucket. Create it, or correct the address."
        return f"the request failed ({kind}). Check the address, and that the server is up."


def _entry(details: dict[str, Any]) -> Entry:
    if details["type"] != "file":
        return Entry("folder" if details["type"] == "directory" else "link")
    tag = details.get("ETag") or details.get("etag")
    stamp = tag or " ".join(str(details.get(key)) for key in ("size", "mtime", "modify", "created"))
    return Entry("file", details["size"], stamp.strip('"'))
