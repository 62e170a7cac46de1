"""Times whole processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

import psutil

EVALREPORT = Path(sys.executable).with_name("evalreport")
# These would slow one side or the other for reasons that users do not have.
UNSET = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OMP_NUM_THREADS")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET} | {"DO_NOT_TRACK": "1"}


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    gigabytes: float  # the most that the process and its children held at once
    output: str = ""
    status: int = 0
    cpu_seconds: float = 0


def time_process(command, statuses=(0,), stop_at=(inf, inf)):
    """Past either of `stop_at`, in seconds and gigabytes, the process is killed."""
    peak, over = [0], threading.Event()

    def watch(process):
        while not over.wait(0.1):
            with suppress(psutil.Error):
                peak.append(sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
                if time.perf_counter() - start > stop_at[0] or peak[-1] > stop_at[1] * 1e9:
                    process.kill()

    os.sync()  # or writing out the generated files would slow whichever side runs first
    with tempfile.TemporaryFile("w+") as output:
        start, before = time.perf_counter(), os.times()
        process = psutil.Popen(
            [str(word) for word in command], env=ENVIRONMENT, stdout=output, stderr=subprocess.STDOUT
        )
        threading.Thread(target=watch, args=(process,), daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        over.set()
        output.seek(0)
        said = output.read()
    if status not in statuses:
        raise SystemExit(f"{command} exited with {status}:\n{said}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timing(seconds, max(peak) / 1e9, said, status, cpu)


def median_of(repeats, measure):
    return sorted(measure() for _ in range(repeats))[repeats // 2]


def in_turn(*measures, repeats=3):
    """The median of each. Taking turns, they meet a shared machine in the same state."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [sorted(own)[repeats // 2] for own in zip(*rounds, strict=True)]


def time_run(config, formats="html", repeats=3, command=(EVALREPORT,)):
    """`evalreport run`, each time into an empty folder."""

    def once():
        with tempfile.TemporaryDirectory() as out:
            return time_process([*command, "run", config, "--out", out, "--format", formats], statuses=(0, 1, 3))

    return median_of(repeats, once)
