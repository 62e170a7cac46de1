"""A whole report as data, and its way through the templates. Charts are drawn here, once for all formats."""

from dataclasses import dataclass

from evalreport.render import fonts
from evalreport.render.blocks import Figure, Section
from evalreport.render.figures import figures
from evalreport.render.opening import Opening, opening
from evalreport.render.sections import sections
from evalreport.render.templating import branding, render
from evalreport.result import Result


@dataclass(frozen=True)
class Document:
    result: Result
    opening: Opening
    figure: Figure | None  # page 1's
    sections: list[Section]


def document(result: Result) -> Document:
    rows = figures(result, "trend", limit=1) or figures(result, "changes")
    return Document(result, opening(result), rows[0].figures[0] if rows else None, sections(result))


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
