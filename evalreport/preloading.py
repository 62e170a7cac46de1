"""Imports what a run will need later, while its files are read. Parsing frees the GIL, and imports are slow."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from threading import Event, Thread

from evalreport.align.roles import readings
from evalreport.config import Config
from evalreport.files.remote import is_url

# Seconds. By default, the reading threads would wait 5 ms for the GIL after each of their short calls.
_TURN = 0.0002


@contextmanager
def preloading(config: Config, formats: Collection[str]) -> Iterator[None]:
    """For a process of our own, since it changes how threads take turns."""
    if not formats or _imports_other_packages(config):
        yield
        return
    usual, failed = sys.getswitchinterval(), Event()
    thread = Thread(target=_load, args=(formats, failed), name="preloading")
    sys.setswitchinterval(_TURN)
    thread.start()
    try:
        yield
    except BaseException:
        failed.set()
        raise
    finally:
        thread.join()
        sys.setswitchinterval(usual)


def _imports_other_packages(config: Config) -> bool:
    """Two threads that enter one package at different modules can each find it half made."""
    paths = (reading.source.path for reading in readings(config))
    return bool(config.cluster or config.custom) or any(isinstance(path, str) and is_url(path) for path in paths)


def _load(formats: Collection[str], failed: Event) -> None:
    steps: list[Callable[[], object]] = [partial(import_module, "evalreport.analysis.evaluate")]
    if {"html", "pdf", "png"} & set(formats):
        steps += [lambda: import_module("evalreport.render.charts").registry()]
        steps += [
            partial(import_module, name) for name in ("matplotlib.backends.backend_svg", "evalreport.render.document")
        ]
    if "pdf" in formats:
        steps += [lambda: import_module("evalreport.render.pdf").require_pango()]
    steps += [partial(import_module, "evalreport.render.index")]
    for step in steps:
        if not failed.is_set():
            with suppress(Exception):  # it comes up again where the module is needed, and is explained there
                step()
