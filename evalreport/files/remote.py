"""Files behind URLs. A library's own error text may hold the URL's secrets, so it is never passed on."""

import gzip
import hashlib
import io
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from evalreport.errors import EvalReportError, InputError, RunError
from evalreport.secrets import mask_secrets

_URL = re.compile(r"(\w+::)*[a-zA-Z][\w+.-]+://|runs:/")
_WEB = ("http://", "https://")
_CONNECT_SECONDS = 10
_READ_SECONDS = 60
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime", "modify")  # each kind of store has its own
_PACKAGES = {
    **dict.fromkeys(["s3", "s3a"], "'evalreport[s3]'"),
    **dict.fromkeys(["sftp", "ssh"], "'evalreport[sftp]'"),
    **dict.fromkeys(["gs", "gcs"], "gcsfs"),
    **dict.fromkeys(["az", "abfs", "abfss"], "adlfs"),
}


class Listed(NamedTuple):
    path: str
    size: int | None = None
    version: str = ""


def is_url(path: str) -> bool:
    return bool(_URL.match(path))


def has_ranges(path: str) -> bool:
    """Whether it lies in a store that can be listed and read in pieces. A link on the web may open only once."""
    return is_url(path) and not path.lower().startswith((*_WEB, "runs:/"))


def shown(url: str) -> str:
    """As a file's name: masked, and then without the login and the query that held the secrets."""
    ends = "[?#]" if url.lower().startswith(_WEB) else "[?]"
    links = re.split(r"::(?=\w+://)", re.sub(r"://[^/]*\*\*\*@", "://", mask_secrets(url, every_query=True)))
    return "::".join(re.split(ends, link)[0] for link in links)


class Store:
    """Lists files for `locations.list_parts`. A web address or an MLflow artifact is always one file."""

    start = ""  # a path here is never relative

    def __init__(self, url: str) -> None:
        self.url, self.name = url, shown(url)
        self.has_patterns = has_ranges(url)
        self.path = url
        if self.has_patterns:
            with _explained(self.name):
                self.system, self.path = connect(url)

    def glob(self, wildcards: str) -> list[str]:
        with _explained(self.name):
            return list(self.system.glob(wildcards))

    def files(self, root: str) -> list[Listed]:
        if not self.has_patterns:
            return [Listed(root)]
        with _explained(self.name):
            entry = self.system.info(root)
            found = self.system.find(root, detail=True) if entry["type"] == "directory" else {root: entry}
        files = {path: entry for path, entry in found.items() if not path.endswith("/")}
        return [Listed(path, entry["size"], str([*map(entry.get, _VERSION_KEYS)])) for path, entry in files.items()]

    def names_in(self, folder: str) -> list[str]:
        with _explained(self.name):
            found = self.system.ls("" if folder == "." else folder, detail=False)
        return [path.rstrip("/").rpartition("/")[2] for path in found]

    def nothing_found(self, problem: str) -> str:
        return f"{self.name}: {problem}."

    def exists(self, path: str) -> bool:
        """No, if the credentials do not reach that far."""
        with _explained(self.name), suppress(PermissionError):
            return bool(self.system.exists(path))
        return False

    def shown(self, path: str) -> str:
        return shown(self.address(path))

    def address(self, path: str) -> str:
        """The URL with another path in it. Its login and options stay."""
        before, found, after = self.url.rpartition(self.path.lstrip("/"))
        return before + path.lstrip("/") + after.lstrip("/") if found else str(self.system.unstrip_protocol(path))


@dataclass(frozen=True)
class Copies:
    """One run's downloads. Each machine that works for the run keeps its own, in its temporary folder."""

    run: str

    @property
    def _folder(self) -> Path:
        return Path(tempfile.gettempdir(), f"evalreport-{self.run}")

    def has(self, url: str) -> bool:
        return self._place(url).exists()

    def _place(self, url: str) -> Path:
        return self._folder / hashlib.sha256(url.encode(errors="replace")).hexdigest()

    def fetch(self, url: str, name: str) -> Path:
        if not (copy := self._place(url)).exists():
            self._folder.mkdir(0o700, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as arriving:
                _download(url, name, Path(arriving)).replace(copy)
        return copy

    def remove(self) -> None:
        with suppress(OSError):  # nothing was downloaded, or a full disk has no temporary folder to offer
            shutil.rmtree(self._folder)


RUN_COPIES: ContextVar[Copies | None] = ContextVar("copies", default=None)


@contextmanager
def keeping_copies() -> Iterator[Copies]:
    """Files that are listed meanwhile are downloaded once, however often they are opened."""
    copies = Copies(uuid.uuid4().hex)
    before = RUN_COPIES.set(copies)
    try:
        yield copies
    finally:
        RUN_COPIES.reset(before)
        copies.remove()


def _download(url: str, name: str, folder: Path) -> Path:
    if url.startswith("runs:/"):
        from evalreport.files.mlflow_client import download_artifact

        return download_artifact(url, folder)
    copy = folder / "download"
    with _explained(name):
        system, path = connect(url)
        if has_ranges(url):
            system.get_file(path, str(copy))
            return copy
        from fsspec.asyn import sync

        encoding = sync(system.loop, _get, system, url, copy)
        return _unpacked(copy, name) if encoding in ("gzip", "x-gzip") else copy


async def _get(system: Any, url: str, copy: Path) -> str:
    """One plain request, which is all that a signed link allows. Gives the `Content-Encoding` of what was sent."""
    session = await system.set_session()
    options = system.kwargs | {"headers": system.kwargs.get("headers", {}) | {"Accept-Encoding": "gzip"}}
    async with session.get(system.encode_url(url), raise_for_status=True, **options) as response:
        with copy.open("wb") as target:
            async for block in response.content.iter_any():
                target.write(block)
        return str(response.headers.get("Content-Encoding", "")).lower()


def _unpacked(sent: Path, name: str) -> Path:
    """Servers call a stored .gz encoded, though they did not pack it again. That one is left as it is."""
    with gzip.open(sent) as content:
        if name.lower().endswith(".gz") and not content.peek(2).startswith(b"\x1f\x8b"):
            return sent
        with (copy := sent.with_name("unpacked")).open("wb") as target:
            shutil.copyfileobj(content, target, 1 << 23)
    return copy


class RemoteFile(io.RawIOBase):
    """Read by ranges. A request that fails on the way must not pass for a damaged file."""

    def __init__(self, url: str, name: str) -> None:
        self._name = name
        with _explained(name):
            system, path = connect(url)
            self._file = system.open(path)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        with _explained(self._name):
            return bytes(self._file.read(size))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _explained(self._name):
            self._file.seek(offset, whence)
            return int(self._file.tell())


def connect(url: str, **options: Any) -> tuple[Any, str]:
    """An fsspec file system, and the path in it."""
    import fsspec

    if url.lower().startswith(_WEB):
        import aiohttp

        timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=_READ_SECONDS)
        # Left alone, aiohttp rewrites escapes such as %3D, also in a redirect, and that breaks a URL's signature.
        options["encoded"] = url.isascii() and " " not in url
        options["client_kwargs"] = {"timeout": timeout, "trust_env": True, "requote_redirect_url": False}
        options["client_kwargs"]["auto_decompress"] = False  # aiohttp would not notice a stream that is cut off
    if ssh := re.search(r"(?:^|::)((sftp|ssh)://.*)", url):  # also behind another, as in zip://a.csv::sftp://...
        from evalreport.files.sftp import CheckedTransport

        server = fsspec.utils.infer_storage_options(ssh[1])
        checked = partial(CheckedTransport, server["host"], server.get("port", 22))
        options[ssh[2]] = {"transport_factory": checked, "timeout": _CONNECT_SECONDS}
    system, path = fsspec.core.url_to_fs(url, **options)
    system.invalidate_cache()  # or a second run in one process would miss new files
    return system, path


def package_for(scheme: str) -> str:
    return _PACKAGES.get(scheme, f"fsspec's package for {scheme}://")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except EvalReportError:
        raise
    except Exception as error:
        raise _explain(name, error) from None


def _explain(name: str, error: BaseException) -> EvalReportError:
    scheme = name.partition(":")[0].lower()
    if isinstance(error, ImportError):
        return RunError(f"{name}: reading this address needs another package.\nInstall {package_for(scheme)}.")
    if isinstance(error, ValueError) and "Protocol not known" in str(error):
        return InputError(f"{name}: {scheme}:// is not a kind of address that fsspec knows.")
    if isinstance(error, EOFError | gzip.BadGzipFile | zlib.error):
        return InputError(f"{name}: the file is damaged or cut off.\nWrite or copy it again.")
    status, kind = getattr(error, "status", None), type(error).__name__
    if isinstance(error, PermissionError) or status in (401, 403) or re.search("Credentials|Authentic", kind):
        return InputError(f"{name}: access was refused.\nCheck the credentials, and that a signed URL has not expired.")
    if isinstance(error, FileNotFoundError) or status in (404, 410):
        return InputError(f"{name}: no such file.")
    if isinstance(error, ValueError) or "ParamValidation" in kind:
        return InputError(f"{name}: this is not a valid address.")
    cause = f"HTTP status {status}" if status else kind
    return RunError(f"{name}: the download failed ({cause}).\nCheck the address, and that the server is up.")
