"""Each format as bytes. A format's libraries are imported only if it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import fields

from evalreport.errors import RunError
from evalreport.result import Result
from evalreport.second_core import SecondCore
from evalreport.tracking import result_json
from evalreport.tracking.formats import FILE_NAMES


def _html(result: Result, saved: bytes) -> bytes:
    from evalreport.render.html import to_html

    return to_html(result).encode()


def _pdf(result: Result, saved: bytes) -> bytes:
    from evalreport.render.pdf import to_pdf

    return to_pdf(result, {"config.yaml": result.provenance["config"].encode(), "result.json": saved})


def _csv(result: Result, saved: bytes) -> bytes:
    from evalreport.tracking.tables import metrics_csv

    return metrics_csv(result)


def _markdown(result: Result, saved: bytes) -> bytes:
    from evalreport.render.markdown import to_markdown

    return to_markdown(result).encode()


def _junit(result: Result, saved: bytes) -> bytes:
    from evalreport.tracking.junit import junit_xml

    return junit_xml(result)


# Each takes the result and its JSON.
_MAKERS: dict[str, Callable[[Result, bytes], bytes]] = {
    "html": _html,
    "pdf": _pdf,
    "json": lambda result, saved: saved,
    "csv": _csv,
    "md": _markdown,
    "junit": _junit,
}
_CHART_IMPORTS = ["matplotlib.figure", "matplotlib.backends.backend_svg", "evalreport.render.html"]
# The formats that are worth another process, the slowest first.
_SLOW_IMPORTS = {"pdf": [*_CHART_IMPORTS, "evalreport.render.pdf", "weasyprint"], "html": _CHART_IMPORTS}


def slow_imports(formats: Sequence[str]) -> list[str]:
    """What a second core should import ahead of `make_files`."""
    return _SLOW_IMPORTS.get(_slowest(formats), [])


def make_files(
    result: Result, formats: Sequence[str], core: SecondCore | None = None
) -> tuple[dict[str, bytes], list[RunError]]:
    """The files by name, and why the PDF is not among them if this machine cannot make one."""
    saved = result_json.dump(result)
    started = {}
    if core and (slowest := _slowest(formats)):
        started[slowest] = core.start(_MAKERS[slowest], _portable(result), saved)
    files, problems = {}, []
    for name in sorted(formats, key=started.__contains__):
        try:
            files[FILE_NAMES[name]] = started[name]() if name in started else _MAKERS[name](result, saved)
        except RunError as error:
            if name != "pdf":
                raise
            problems.append(error)
    return {file: files[file] for file in FILE_NAMES.values() if file in files}, problems


def _slowest(formats: Sequence[str]) -> str:
    return next((name for name in _SLOW_IMPORTS if name in formats), "")


def _portable(result: Result) -> Result:
    """Without the rows and the config, which may be large or impossible to send."""
    return Result(**{f.name: getattr(result, f.name) for f in fields(Result) if f.name != "changed_rows"})
