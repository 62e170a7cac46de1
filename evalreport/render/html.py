"""HTML: the report, its fragment for a notebook, and the index of runs."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalreport.render.opening import VERDICTS, compact_table, opening
from evalreport.render.templating import render
from evalreport.result import Result


def to_html(result: Result) -> str:
    """One file that loads nothing. For the PDF too, `pdf.to_html_and_pdf` draws the charts only once."""
    from evalreport.render.document import document, page

    return page(document(result), pdf=False)


def to_fragment(result: Result) -> str:
    """The verdict and the table, with no charts, scripts or style that could reach the page around it."""
    first = opening(result)
    return render("fragment.html", opening=first, table=compact_table(result, first))


def to_index(runs: Iterable[Mapping[str, Any]]) -> str:
    """A page that lists runs, the newest first.

    Each has an id, period, time, verdict, title, rows, and links from a format to a relative path.
    """
    newest_first = sorted(runs, key=lambda run: (run["period"], run["time"], run["id"]), reverse=True)
    return render("index.html", runs=newest_first, verdicts=VERDICTS)
