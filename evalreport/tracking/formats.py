"""The names of the formats and of their files."""

from collections.abc import Iterable

from evalreport.errors import InputError

FILE_NAMES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "json": "result.json",
    "csv": "metrics.csv",
    "md": "summary.md",
    "junit": "junit.xml",
}
DEFAULT_FORMATS = ("html", "pdf", "json", "csv", "md")


def format_names(formats: str | Iterable[str]) -> list[str]:
    """Checked names, from a list or from text such as "html,pdf"."""
    names = [name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names:
        if name not in FILE_NAMES:
            raise InputError(f"{name!r} is not a format. Choose from {', '.join(FILE_NAMES)}.")
    return list(dict.fromkeys(names))
