"""The connection to a cluster, and how work is handed to it. Scheduling, retries and spilling are left to Dask."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields
from functools import partial, reduce
from math import inf
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import Delayed, delayed
from dask.sizeof import sizeof
from dask.system import CPU_COUNT
from dask.utils import funcname
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.comm.core import CommClosedError
from distributed.system import MEMORY_LIMIT

from evalreport.engine.dask import code
from evalreport.engine.dask.trimming import trimming
from evalreport.errors import RunError
from evalreport.files.faults import Place, RowError
from evalreport.files.remote import RUN_COPIES, is_url, shown

CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 60
_FAN_IN = 4
_WORKER_BYTES = 2 << 30
_SETTINGS = {
    # Without routes, the web server that every Dask process starts has nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1GB",
}


@dataclass(frozen=True)
class Workers:
    client: Client
    name: str  # for messages

    @property
    def memory(self) -> float:
        """What the smallest worker may use, in bytes."""
        return float(min((worker["memory_limit"] or inf for worker in self._listed()), default=inf))

    def _listed(self) -> list[dict[str, Any]]:
        return list(self.client.scheduler_info(n_workers=-1)["workers"].values())

    def share(self, value: Any) -> Future[Any]:
        """As a task and not scattered, so that it can be had again if the worker that holds it dies."""
        return self.submit(lambda: value)

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.start([task(work, *arguments)])[0]

    def start(self, tasks: Sequence[Delayed]) -> list[Future[Any]]:
        return list(self.client.compute(list(tasks), optimize_graph=False))

    def keep(
        self, tasks: Sequence[Delayed], looks: Sequence[Callable[[Any], Any]]
    ) -> tuple[list[Future[Any]], list[Future[Any]]]:
        """Starts the tasks, and a look at each result while it is still in memory."""
        futures = self.start([*tasks, *map(task, looks, tasks)])
        return futures[: len(tasks)], futures[len(tasks) :]

    def merged(self, tasks: Sequence[Delayed], merge: Callable[[Any, Any], Any]) -> Future[Any]:
        """The tree's shape is fixed, so sums do not depend on which worker finishes first."""
        while len(tasks) > 1:
            tasks = [task(partial(_merge, merge), *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
        return self.start(tasks)[0]

    def fetch(self, future: Future[Any]) -> Any:
        """Dask itself would wait for ever for workers that are gone, or that have paused for want of memory."""
        moving = looked = time.monotonic()
        # Not by a timeout: its traceback would keep the callers' futures, and so their rows, alive on the workers.
        while not future.done():
            time.sleep(0.005)
            if (now := time.monotonic()) - looked > 1:
                listed, looked = self._listed(), now
                busy = any(worker["metrics"].get("task_counts", {}).get("executing") for worker in listed)
                if listed and (busy or all(worker["status"] != "paused" for worker in listed)):
                    moving = now
                elif now - moving > WORKERLESS_SECONDS:
                    raise _out_of_memory(self.name, "work has stood still") if listed else _workerless(self.name)
        return future.result()


def task(work: Callable[..., Any], *arguments: Any) -> Delayed:
    """A call to be made on a worker. Arguments that are tasks or futures arrive as their results."""
    key = f"{funcname(work)}-{uuid4()}"  # Dask schedules by groups, which it tells by their keys
    made: Delayed = delayed(partial(code.with_code, code.CODE, work), pure=False)(*arguments, dask_key_name=key)
    return made


def weighed(*kinds: type) -> None:
    """Dask spills by the size of results, and takes a dataclass to be tiny unless told otherwise."""
    for kind in kinds:
        sizeof.register(kind)(lambda value: sum(sizeof(getattr(value, field.name)) for field in fields(value)))


def _merge(merge: Callable[[Any, Any], Any], *values: Any) -> Any:
    return reduce(merge, values)


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    name = "the local cluster" if address == "local" else f"the Dask scheduler at {shown(address)}"
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_SETTINGS))
        try:
            target = stack.enter_context(_local_cluster()) if address == "local" else address
            client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise _unreachable(address, name, error) from None
        try:
            workers = Workers(client, name)
            # An adaptive cluster starts a worker only once a task waits, and keeps it while it holds the result.
            workers.fetch(first := client.submit(int, pure=False))
            code.check_code(client)
            if copies := RUN_COPIES.get():
                stack.callback(_on_all_that_are_left, client, copies.remove)
            with trimming(client):
                yield workers
            del first
        except RowError as error:
            raise error.worded(partial(_where, client)) from None
        except KilledWorker as error:
            raise _out_of_memory(name, f"{error.allowed_failures + 1} workers died on the same step") from None
        except (CommClosedError, CancelledError):
            raise RunError(f"The connection to {name} was lost.\nCheck its log, and run again.") from None


def _where(client: Client, place: Place) -> str:
    """The worker that downloaded a file finds the line in its copy."""
    if (file := place.origin.file) and file.copies and is_url(file.address):
        for worker, has_it in client.run(file.copies.has, file.address, on_error="ignore").items():
            if has_it:
                return client.submit(partial(str, place), workers=[worker], allow_other_workers=True).result()
    return str(place)


def _on_all_that_are_left(client: Client, work: Callable[[], None]) -> None:
    if client.status == "running":
        with suppress(OSError):
            client.run(work, on_error="ignore")


def _local_cluster() -> LocalCluster:
    count = max(min(CPU_COUNT, MEMORY_LIMIT // _WORKER_BYTES), 1)
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        memory_limit=int(0.9 * MEMORY_LIMIT / count),
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _unreachable(address: str, name: str, error: Exception) -> RunError:
    if address == "local":
        return RunError(
            f"The local cluster did not start ({error}).\n"
            'A script must call evalreport under `if __name__ == "__main__":`.'
        )
    why = f"no answer within {CONNECT_SECONDS} seconds" if isinstance(error, OSError) else error
    return RunError(f"Cannot reach {name} ({why}).\nCheck the address and that it is running, or set `cluster: local`.")


def _out_of_memory(name: str, sign: str) -> RunError:
    return RunError(
        f"On {name}, {sign}, most likely for want of memory.\n"
        "Give each worker more memory or fewer threads, or write smaller files or row groups."
    )


def _workerless(name: str) -> RunError:
    return RunError(f"For {WORKERLESS_SECONDS} seconds, {name} has had no workers.\nStart some with `dask worker`.")
