"""The small SVG, as a browser and as WeasyPrint draw it."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageFilter

from evalreport.render import charts, fonts
from evalreport.render.style import data_url
from tests.render.charts.samples import sample


def image_tag(kind, name):
    return f'<img style="display:block" src="{data_url(charts.picture(sample(kind), name).svg, "image/svg+xml")}">'


def blurred(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB").filter(ImageFilter.GaussianBlur(6)), float)


@pytest.mark.slow
def test_a_browser_shows_what_matplotlib_draws():
    """Not long broken lines, whose dashes drift with rounding, nor dots, which only matplotlib darkens in a heap."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for kind, name in (
            ("hostile", "ranking"),
            ("two", "trend"),
            ("three classes", "confusion"),
            ("timestamps", "residuals"),
        ):
            expected = io.BytesIO()
            charts.draw(sample(kind), name).savefig(expected, format="png", dpi=432)
            width, height = Image.open(expected).size
            page.set_content(f"<style>img{{width:{width}px;height:{height}px}}</style>{image_tag(kind, name)}")
            difference = blurred(page.locator("img").screenshot()) - blurred(expected.getvalue())
            assert np.abs(difference).max() < 30, name


def test_in_a_pdf_labels_are_text_in_the_pages_font():
    from pypdf import PdfReader
    from weasyprint import HTML

    pdf = HTML(string=f"<style>{fonts.font_faces('')}</style>{image_tag('two', 'roc')}").write_pdf()
    page = PdfReader(io.BytesIO(pdf)).pages[0]
    assert "candidate" in "".join(page.extract_text().split())
    assert all("Report-Text" in font.get_object()["/BaseFont"] for font in page["/Resources"]["/Font"].values())
