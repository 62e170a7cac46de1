"""A whole report as data, and its way through the templates. Charts are drawn here, once for all formats."""

from dataclasses import dataclass

from evalreport.render import fonts
from evalreport.render.blocks import Figure, Section
from evalreport.render.figures import arranged
from evalreport.render.opening import Opening, focus, opening
from evalreport.render.sections import sections
from evalreport.render.sections.history import trends
from evalreport.render.templating import branding, render
from evalreport.result import Result


@dataclass(frozen=True)
class Document:
    result: Result
    opening: Opening
    figure: Figure  # page 1's
    sections: list[Section]


def document(result: Result) -> Document:
    # Of many models, the chart shows the best. If a gate stopped one, it is about that one, as the table is.
    stopped = {"model": focus(result)} if result.exit_status and len(result.models) > 2 else {}
    (row,) = arranged(result, trends(result)[:1] or [("changes", stopped)], "opening")
    return Document(result, opening(result), row.figures[0], sections(result))


def page(report: Document, *, pdf: bool) -> str:
    """The report as one self-contained HTML page, for a browser or for the PDF's layout."""
    result = report.result
    text = render(
        "report.html",
        result.templates,
        result=result,
        opening=report.opening,
        figure=report.figure,
        sections=report.sections,
        pdf=pdf,
        **branding(result),
    )
    text = fonts.visible(text)
    return text.replace("</head>", f"<style>{fonts.font_faces(text)}</style></head>", 1)
