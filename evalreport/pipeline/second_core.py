"""A second process that imports the drawing libraries while the first reads the data, then draws the reports.

A thread would not do: imports, charts and page layout all hold the interpreter's lock. A process pool would not
either: its workers outlive a parent that is killed.
"""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from evalreport.errors import EvalReportError, RunError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")


@dataclass(frozen=True)
class SecondCore:
    _pipe: Connection
    _calls: Executor  # one thread: sending blocks while the other process still imports, and calls must take turns

    def start(self, function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Start a call there, and give the function that waits for its outcome."""
        return self._calls.submit(self._call, function, arguments).result

    def _call(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        try:
            self._pipe.send((function, arguments))
            outcome: T | Exception = self._pipe.recv()
        except (EOFError, OSError):
            raise RunError("The process that draws the report was killed. The machine may be out of memory.") from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


@contextmanager
def second_core(imports: Sequence[str]) -> Iterator[SecondCore | None]:
    """None where it would not pay or is not safe. It forks, so enter it before any thread starts."""
    if not imports or sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        yield None
        return
    from multiprocessing.connection import Pipe

    here, there = Pipe()
    # The child never sees Ctrl-C, not even while it starts: this process ends it.
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    child = os.fork()
    if child == 0:
        try:
            here.close()
            _serve(there, imports)
        finally:
            os._exit(0)
    there.close()
    with here, ThreadPoolExecutor(1) as calls:
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
            yield SecondCore(here, calls)
        finally:
            os.kill(child, signal.SIGKILL)  # it writes no files, so nothing is cut short
            os.waitpid(child, 0)


def _serve(pipe: Connection, imports: Sequence[str]) -> None:
    """Ends with an error from the pipe once the first process is gone."""
    for module in imports:
        # If it matters, it fails again in the call, where it is explained.
        with suppress(Exception), redirect_stdout(None), redirect_stderr(None):
            import_module(module)
    while True:
        function, arguments = pipe.recv()
        try:
            outcome = function(*arguments)
        except EvalReportError as error:
            outcome = error
        except BaseException:
            outcome = RuntimeError(f"In the process that draws the report:\n{traceback.format_exc()}")
        pipe.send(outcome)
