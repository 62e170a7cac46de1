"""Which files a source names (a path, a pattern, a folder or a URL), and how to get at their bytes."""

import errno
import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path, PurePosixPath
from stat import S_ISDIR
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from evalreport.errors import InputError
from evalreport.files import remote
from evalreport.files.table_folders import refuse_marked
from evalreport.spellings import in_natural_order

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".zip": "zip"}
_WILDCARD = re.compile(r"(\*\*/|\*+|\{[^\W\d][\w -]*\})")
# Narrower than in a folder of parts, since a model's name may start with "_".
_NO_BOOKKEEPING = (
    r"(?!\.|~\$|_SUCCESS|_temporary|_committed_|_started_|_(?:common_)?metadata|(?i:desktop\.ini|thumbs\.db))"
)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class FilePart:
    """One file, or some of its Parquet row groups. It pickles, so another process can read it."""

    name: str  # for messages and reports: as the config gives it, without secrets
    address: str = field(repr=False)  # a local path or a URL
    size: int | None  # in bytes as stored, if known before reading
    fields: dict[str, str] = field(default_factory=dict)  # columns that come from its path
    row_groups: tuple[int, ...] | None = None
    version: str = field(default="", repr=False)  # when it was listed; any write changes it
    copies: remote.Copies | None = field(default_factory=remote.RUN_COPIES.get, repr=False, compare=False)

    @property
    def suffix(self) -> str:
        """The ending that tells the format, in lower case: ".csv" for "a.CSV.gz"."""
        path = self._path
        return (path.with_suffix("") if path.suffix in _COMPRESSIONS else path).suffix

    @property
    def compression(self) -> str | None:
        return _COMPRESSIONS.get(self._path.suffix)

    @property
    def is_whole(self) -> bool:
        """Whether no piece of it can be had without downloading all of it."""
        return remote.is_url(self.address) and not remote.has_ranges(self.address)

    @property
    def _path(self) -> Path:
        inner = self.name.partition("::")[0] if remote.is_url(self.name) else self.name  # as in zip://a.csv::s3://...
        return Path((inner if "." in inner else self.name).lower())

    @contextmanager
    def fetched(self) -> Iterator["FilePart"]:
        """The same file on this machine's disk for the time being, so that it is downloaded once."""
        if not remote.is_url(self.address) or self.row_groups is not None:
            yield self
            return
        # A bucket's Parquet files may be more than a disk holds, and they name a row without being read again.
        kept = None if remote.has_ranges(self.address) and self.suffix == ".parquet" else self.copies
        with nullcontext(kept) if kept else remote.keeping_copies() as copies:
            yield replace(self, address=str(copies.fetch(self.address, self.name)))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes from the start, unpacked."""
        with ExitStack() as stack:
            file: Any = stack.enter_context(Path(stack.enter_context(self.fetched()).address).open("rb"))
            if self.compression == "zip":
                file = stack.enter_context(_only_member(file, self.name))
            elif self.compression == "xz":
                import lzma

                file = stack.enter_context(lzma.open(file))
            elif self.compression:
                file = stack.enter_context(pa.CompressedInputStream(file, self.compression))
            yield file

    @contextmanager
    def open_seekable(self) -> Iterator[pa.NativeFile]:
        """For formats that jump about in a file."""
        if self.compression:
            with self.open() as packed:
                yield pa.BufferReader(packed.read())
        elif remote.has_ranges(self.address):
            with remote.RemoteFile(self.address, self.name) as file:
                yield pa.PythonFile(file, "r")
        else:
            with self.fetched() as local, pa.OSFile(local.address) as file:
                yield file


def list_parts(source: str | os.PathLike[str], folder: Path) -> list[FilePart]:
    """The files of a source in natural order, with their sizes. Nothing is read."""
    written = os.fspath(source)
    disk = remote.Store(written) if remote.is_url(written) else _LocalDisk(written, folder)
    path = disk.path

    def part(root: str, file: remote.Listed) -> FilePart:
        fields = _hive_fields(file.path[len(top) :]) | roots[root]
        name = disk.name if file.path == path else disk.shown(file.path)
        return FilePart(name, disk.address(file.path), file.size, fields, version=file.version)

    def whole(found: str) -> PurePosixPath:
        return PurePosixPath(posixpath.normpath(disk.start + found))

    is_pattern = disk.has_patterns and _WILDCARD.search(path)
    if is_pattern and not (isinstance(disk, _LocalDisk) and Path(disk.address(path)).exists()):
        wildcards, reader = _compile(path)
        matches = [(found, reader.fullmatch(found)) for found in disk.glob(wildcards)]
        top = path[: is_pattern.start()].rpartition("/")[0]
        roots = {found: _fields(path, match) for found, match in matches if match}
    else:
        top, roots = path, {path: {}}
    listed = [(root, file) for root in roots for file in disk.files(root)]
    files = [(root, file) for root, file in listed if not any(map(_is_bookkeeping, file.path[len(root) :].split("/")))]
    if disk.has_patterns and any(file.path != path for _, file in listed):
        # A folder that so far holds only bookkeeping counts too.
        inside = {f"{root}/_" for root, file in listed if file.path != root} | {file.path for _, file in files}
        refuse_marked(disk.name, whole(top), [*map(whole, inside)], disk.names_in, disk.exists)
    if not files:
        raise InputError(disk.nothing_found("no file matches this pattern" if is_pattern else "no such file"))
    by_name = {one.name: one for one in starmap(part, files)}  # ** finds a file itself, and again in its folder
    return [by_name[name] for name in in_natural_order(by_name)]


@contextmanager
def unchanged(source: str | os.PathLike[str], folder: Path, parts: Sequence[FilePart]) -> Iterator[None]:
    """Around the reading of a source's `parts`. What a writer's doing causes is not blamed on the data."""

    def compare() -> None:
        then, now = ({part.name: part.version for part in each} for each in (parts, list_parts(source, folder)))
        if changed := [name for name in then | now if then.get(name) != now.get(name)]:
            raise InputError(f"{changed[0]} changed while it was read.\nRun again once it is fully written.") from None

    try:
        yield
    except InputError:
        compare()
        raise
    compare()


class _LocalDisk:
    """What `remote.Store` does for URLs, without the cost of importing fsspec."""

    has_patterns = True
    exists = staticmethod(os.path.lexists)

    def __init__(self, written: str, folder: Path) -> None:
        self.name = written
        self.path = os.path.expanduser(written).replace(os.sep, "/")  # noqa: PTH111 (Path would raise for "~x.csv")
        self.start = "" if Path(self.path).is_absolute() else f"{folder.absolute().as_posix()}/"

    def glob(self, wildcards: str) -> list[str]:
        def matches(steps: list[str]) -> list[str]:
            pattern, root = "/".join(steps), self.start or None
            found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (Path's finds dot files)
            return [path.replace(os.sep, "/") for path in found]

        # Without a word, glob passes over a folder that it cannot enter.
        steps = wildcards.split("/")
        for depth in (depth for depth in range(1, len(steps)) if "*" in "".join(steps[:depth])):
            for above in (Path(self.start + found) for found in matches(steps[:depth])):
                if not (_is_bookkeeping(above.name) or (steps[depth - 1] == "**" and above.suffix)):
                    with _readable():
                        if S_ISDIR(above.stat().st_mode):
                            os.scandir(above).close()
        return matches(steps)

    def files(self, root: str) -> list[remote.Listed]:
        top = Path(self.start + root)
        with _readable():
            if not (top.is_symlink() or top.exists()):
                return []
            if not top.is_dir():
                return [_listed(root, top)]
            walk = os.walk(top, onerror=_raise, followlinks=True)
            inside = [Path(folder, name) for folder, _, names in walk for name in names]
            return [_listed(f"{root.rstrip('/')}/{file.relative_to(top).as_posix()}", file) for file in inside]

    def names_in(self, folder: str) -> list[str]:
        with _readable():
            return [path.name for path in Path(folder).iterdir()]

    def shown(self, path: str) -> str:
        return path

    def address(self, path: str) -> str:
        return self.start + path

    def nothing_found(self, problem: str) -> str:
        if Path(local := self.address(self.path)).is_dir():
            return f"{self.name}: the folder holds no data files."
        hint = f"\nLooked for {local}; a relative path starts at the config's folder." if local != self.name else ""
        return f"{self.name}: {problem}.{hint}"


def _listed(path: str, file: Path) -> remote.Listed:
    found = file.stat()
    return remote.Listed(path, found.st_size, str((found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns)))


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOENT and (link := Path(error.filename)).is_symlink():
            raise InputError(
                f"{link} is a link to {link.readlink()}, which is not there.\nRestore that, or remove the link."
            ) from None
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).") from None


def _raise(error: OSError) -> None:
    raise error


def _compile(pattern: str) -> tuple[str, re.Pattern[str]]:
    """A pattern for glob, and an expression that reads the `{name}` parts from what it finds."""
    wildcards, expression, names = "", "", _names(pattern)
    for place, piece in enumerate(_WILDCARD.split(pattern.rstrip("/"))):
        if place % 2 == 0:
            wildcards, expression = wildcards + glob.escape(piece), expression + re.escape(piece)
        elif piece == "**/":
            wildcards, expression = wildcards + piece, expression + f"(?:{_NO_BOOKKEEPING}[^/]+/)*"
        else:
            wildcards += "" if wildcards.endswith("*") else "*"
            if not expression or expression.endswith("/"):
                expression += _NO_BOOKKEEPING
            group = f"g{names.index(piece[1:-1])}" if piece[0] == "{" else None
            seen = f"<{group}>" in expression
            expression += "[^/]*" if not group else f"(?P={group})" if seen else f"(?P<{group}>[^/]+)"
    return wildcards, re.compile(expression)


def _names(pattern: str) -> list[str]:
    return list(dict.fromkeys(piece[1:-1] for piece in _WILDCARD.findall(pattern) if piece[0] == "{"))


def _fields(pattern: str, match: re.Match[str]) -> dict[str, str]:
    return {name: match[f"g{place}"] for place, name in enumerate(_names(pattern))}


def _hive_fields(path: str) -> dict[str, str]:
    pairs = (step.partition("=") for step in path.split("/")[:-1])
    return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, mark, value in pairs if key and mark}


def _is_bookkeeping(step: str) -> bool:
    """What Spark, Excel and file managers leave in a folder."""
    of_windows = step.casefold() in ("desktop.ini", "thumbs.db")
    return of_windows or step.startswith((".", "~$")) or (step.startswith("_") and "=" not in step)


def _only_member(file: IO[bytes], name: str) -> IO[bytes]:
    import zipfile

    archive = zipfile.ZipFile(file)
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith((".", "__MACOSX"))]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise InputError(f"{name}: a zip archive must hold one file, without a password.\nUnpack it, and name a file.")
    return archive.open(members[0])
