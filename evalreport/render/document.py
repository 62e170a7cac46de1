"""A whole report as data, and its way through the templates. Charts are drawn here, once for all formats."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.render import fonts, theme
from evalreport.render.attachments import Attachment
from evalreport.render.blocks import Figure, Section
from evalreport.render.explorer import explorer
from evalreport.render.figures import opening_figure
from evalreport.render.opening import Opening, opening
from evalreport.render.sections import sections
from evalreport.render.templating import render
from evalreport.result import Result


@dataclass(frozen=True)
class Document:
    result: Result
    opening: Opening
    figure: Figure  # page 1's
    sections: list[Section]


def document(result: Result) -> Document:
    return Document(result, opening(result), opening_figure(result), sections(result))


def page(report: Document, *, pdf: bool, attached: Sequence[Attachment] = ()) -> str:
    """The report as one self-contained HTML page, for a browser or for the PDF's layout."""
    result, style, looks = report.result, report.result.style, theme.looks(report.result)
    marks = dict.fromkeys(looks, "rest") | {model: f"m{at}" for at, model in enumerate(theme.featured(result))}
    # A saved result is only a file, so what goes into CSS and addresses is checked again.
    logo, colour = style.get("logo", ""), style.get("colour", "")
    text = render(
        "report.html",
        result.templates,
        result=result,
        opening=report.opening,
        figure=report.figure,
        sections=report.sections,
        pdf=pdf,
        attachments=attached,
        explorer=explorer,
        logo=logo if logo.startswith("data:image/") else None,
        colour=colour if re.fullmatch("#[0-9a-f]{6}", colour) else theme.INK,
        paper="Letter" if style.get("paper") == "Letter" else "A4",
        marks=marks,  # each model's CSS class
        looks={marks[model]: look for model, look in looks.items()},
    )
    return fonts.embedded(text)
