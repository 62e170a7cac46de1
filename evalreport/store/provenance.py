"""When a run was made, from what, and with which software."""

import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from evalreport.errors import InputError
from evalreport.result import InputFile, Provenance

_PACKAGES = ("evalreport", "numpy", "scipy", "pyarrow", "matplotlib", "weasyprint")


def provenance(name: str, text: str, folder: Path, files: Iterable[InputFile]) -> Provenance:
    return Provenance(
        time=now(),
        config_name=name,
        config=text,
        files=list(files),
        versions=dict(_versions()),
        commit=_commit(folder),
    )


def now() -> str:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        time = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {fixed!r}. Set it to whole seconds since 1970, or unset it.") from None
    # It is the default period, and two runs within a second are still two periods.
    return time.isoformat(timespec="seconds" if fixed else "milliseconds").replace("+00:00", "Z")


@cache
def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions | {"python": sys.version.split()[0]}


def _commit(folder: Path) -> str | None:
    try:
        git = subprocess.run(
            ["git", "rev-parse", "--verify", "--quiet", "HEAD"], cwd=folder, capture_output=True, text=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return git.stdout.strip() or None
