"""Whether all processes run the same code. A version number stays the same from one commit to the next."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import Client

from evalreport.errors import InputError, RunError


def _digest(package: Path = Path(__file__).parents[2]) -> str:
    """Of the modules alone: an editor's lock file or a notebook's checkpoint may lie among them."""
    files = (file.relative_to(package) for file in package.rglob("*.py"))
    modules = sorted(file.as_posix() for file in files if all(map(str.isidentifier, file.with_suffix("").parts)))
    return hashlib.sha256(repr([(name, (package / name).read_text("utf-8")) for name in modules]).encode()).hexdigest()


# Taken on import, since a process goes on running what it has loaded when newer files are installed.
CODE = _digest()


def check_code(client: Client) -> None:
    # Defined here, it is sent whole, and so runs where this package is not installed.
    def installed() -> tuple[str | None, str | None]:
        from importlib.metadata import distributions

        version = next((found.version for found in distributions(name="evalreport")), None)
        try:
            from evalreport.engine.dask import code
        except ImportError:
            return version, None
        return version, code.CODE

    own, _ = installed()
    found = {f"The worker {at}": theirs for at, theirs in client.run(installed, on_error="ignore").items()}
    for process, (version, code) in (found | {"The scheduler": client.run_on_scheduler(installed)}).items():
        if version != own:
            has = f"evalreport {version}" if version else "no evalreport"
            raise RunError(f"{process} has {has}.\nInstall evalreport[dask]=={own} on every worker and the scheduler.")
        if code != CODE and code == _digest():
            raise InputError(
                "evalreport's files have changed since this process loaded them, and the cluster runs the new ones.\n"
                "Restart this process, such as the notebook's kernel."
            )
        if code != CODE:
            raise _other_code(process)


def with_code(code: str, work: Callable[..., Any], *arguments: Any) -> Any:
    """Every task asks, since a worker may join at any time."""
    if code != CODE:
        raise _other_code("A worker")
    return work(*arguments)


def _other_code(process: str) -> InputError:
    return InputError(
        f"{process} runs other code than this process, under the same version of evalreport.\n"
        "Install the same files everywhere, and restart the scheduler and the workers."
    )
