"""The formats that a result can be written in. A format's libraries are imported only if it is asked for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from evalreport.errors import InputError, RunError
from evalreport.store.folder import Folder, open_folder

if TYPE_CHECKING:
    from evalreport.render.document import Document
    from evalreport.result import Result


@dataclass(frozen=True)
class Material:
    """A result, and its document, which is made once for both HTML and PDF."""

    result: Result

    @cached_property
    def document(self) -> Document:
        from evalreport.render.document import document

        return document(self.result)


def _html(material: Material) -> str:
    from evalreport.render.document import page

    return page(material.document, pdf=False)


def _pdf(material: Material) -> bytes:
    from evalreport.render.pdf import require_pango, write_pdf

    require_pango()
    return write_pdf(material.document)


def _late(function: str) -> Callable[[Material], Any]:
    """A function of the result alone, as `module:name` within this package."""
    return lambda material: resolve_name(f"evalreport.{function}")(material.result)


@dataclass(frozen=True)
class Writer:
    path: str  # of its file or folder
    make: Callable[[Material], bytes | str | Mapping[str, bytes]]  # a file's content, or a folder's files by name


FORMATS = {
    "html": Writer("report.html", _html),
    "pdf": Writer("report.pdf", _pdf),
    "json": Writer("result.json", _late("store.result_json:dump")),
    "csv": Writer("metrics.csv", _late("render.csv_tables:metrics_csv")),
    "md": Writer("summary.md", _late("render.markdown:to_markdown")),
    "junit": Writer("junit.xml", _late("render.junit:junit_xml")),
    "xlsx": Writer("report.xlsx", _late("render.workbook:to_xlsx")),
    "png": Writer("charts", _late("render.charts:slides")),
}
DEFAULT_FORMATS = ("html", "pdf", "json", "csv", "md")


def make_files(result: Result, formats: Iterable[str]) -> tuple[dict[str, bytes], list[RunError]]:
    """The files by path, and why any format is missing. One that this machine cannot make does not stop the rest."""
    material, wanted = Material(result), set(formats)
    files: dict[str, bytes] = {}
    problems = []
    for writer in (writer for name, writer in FORMATS.items() if name in wanted):
        try:
            made = writer.make(material)
        except RunError as error:
            problems.append(error)
            continue
        if isinstance(made, Mapping):
            files |= {f"{writer.path}/{name}": content for name, content in made.items()}
        else:
            files[writer.path] = made.encode() if isinstance(made, str) else made
    return files, problems


def format_names(formats: str | Iterable[str]) -> list[str]:
    """Checked names, from a list or from text such as "html,pdf"."""
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names:
        if name not in FORMATS:
            raise InputError(f"{name!r} is not a format. Choose from {', '.join(FORMATS)}.")
    return list(dict.fromkeys(names))


def out_folder(name: str | os.PathLike[str]) -> Folder:
    """Refuses a name such as report.pdf, whose writer expects a file and would get a folder."""
    if not os.fspath(name).strip():
        raise InputError('The folder to write to is empty text, as from a variable that is not set. Name one, or ".".')
    folder = open_folder(name)
    suffix = Path(folder.name).suffix.lower()
    for kind, writer in FORMATS.items():
        if suffix and suffix == Path(writer.path).suffix and not Path(folder.address).is_dir():
            raise InputError(
                f"{folder} looks like a file. Name a folder: the format {kind} is written there as {writer.path}."
            )
    return folder
