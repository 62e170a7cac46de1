import io
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfReader

import evalreport
from evalreport.config.schema import Report
from evalreport.errors import InputError, RunError
from evalreport.render import charts
from evalreport.render.document import document
from evalreport.render.html import to_html
from evalreport.render.opening import opening
from evalreport.render.pdf import require_pango, write_pdf
from evalreport.render.style import load_style
from tests.render import reports
from tests.render.reports import HOSTILE, blocked, hostile


def to_pdf(result):
    return write_pdf(document(result))


def read(pdf):
    return PdfReader(io.BytesIO(pdf))


def squeezed(text):
    return "".join(text.split())


def lowest_text(page):
    """As a share of the page's height, leaving out its number."""
    heights = []
    page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and heights.append(tm[5] * cm[3] + cm[5]))
    return min(height for height in heights if height > 50) / float(page.mediabox.height)


def page_1(result, **style):
    return replace(result, style={"sections": []} | style)


def test_a_two_model_report_reads_back():
    pdf = to_pdf(blocked())
    reader = read(pdf)
    pages = [page.extract_text() for page in reader.pages]
    assert len(pdf) < 1_000_000
    assert len(pages) <= 7
    assert squeezed(opening(blocked()).reason) in squeezed(pages[0])
    assert set(reader.attachments) == {"config.yaml", "result.json", "metrics.csv", "changed_rows.csv"}
    assert all("Fraud check" in text and f"{n} of {len(pages)}" in text for n, text in enumerate(pages, 1))
    assert len(reader.outline[1]) >= 7
    assert "Input files" in pages[-1]  # the config is not alone there
    assert any("Code" in font.get_object()["/BaseFont"] for font in reader.pages[-1]["/Resources"]["/Font"].values())
    assert all(lowest_text(page) < 0.42 for page in reader.pages[:-1])
    for bookmark in reader.outline[1]:
        number = reader.get_destination_page_number(bookmark)
        assert squeezed(bookmark.title) in squeezed(pages[number])
        assert squeezed(f"{bookmark.title} p. {number + 1}") in squeezed(pages[0] + pages[1])  # the contents


def test_page_1_is_one_page_at_its_fullest():
    gates = [{"metric": "recall", "max_regression": 0.02, "each": "region"}, {"metric": "log_loss", "max": 0.3}]
    frame = reports.binary_frame(reports.long_names(40).values(), rows=400)
    frame["region"] += " of a region with a rather long name"
    keys = {"title": "Long title " * 30, "description": "Some words. " * 90, "threshold": {"maximize": "f1"}}
    result = reports.binary(reports.long_names(40), frame, slices=["region"], gates=gates, **keys)
    reader = read(to_pdf(page_1(replace(result, findings=[], notes=["A warning. " * 60] * 3), paper="Letter")))
    assert len(reader.pages) == 1
    assert reader.pages[0].mediabox.width == 612


def with_lines(result, folder, count, **style):
    lines = "<p>One more line from the team.</p>" * count
    template = '{% extends "evalreport/report.html" %}{% block verdict %}{{ super() }}' + lines + "{% endblock %}"
    (folder / "report.html").write_text(template)
    return read(to_pdf(replace(page_1(result, **style), templates=str(folder)))).pages


def type_size(page):
    sizes = []
    page.extract_text(visitor_text=lambda text, cm, tm, font, size: "One more" in text and sizes.append(size * cm[0]))
    return sizes[0]


def test_page_1_shrinks_only_when_it_overflows(tmp_path):
    one, many, too_many = (with_lines(blocked(), tmp_path, count) for count in (1, 14, 70))
    assert (len(one), len(many), len(too_many)) == (1, 1, 3)
    assert type_size(many[0]) < type_size(one[0]) == type_size(too_many[0]) == pytest.approx(10, abs=0.01)


def test_page_1_shrinks_whatever_follows_it(tmp_path):
    first, *_ = with_lines(blocked(), tmp_path, 14, sections=["method"], signoff=["Owner"])
    assert "accuracy misleads" in first.extract_text()  # its last line


def test_each_role_gets_a_line_to_sign_on():
    result = reports.binary({"old": 1, "new": 2}, report={"signoff": ["Model owner", "Risk <b>"], "sections": []})
    text = squeezed(read(to_pdf(result)).pages[-1].extract_text())
    assert "RoleNameDateSignatureModelownerRisk<b>" in text
    assert "Signature" not in to_html(result)


def test_without_sections_the_sign_off_shares_page_1():
    (page,) = read(to_pdf(page_1(blocked(), signoff=["Owner", "Validator", "Head of risk"]))).pages
    assert "Head of risk" in page.extract_text()


@pytest.mark.parametrize("name", ["diabetes", "credit_review"])
def test_the_contents_fit_on_page_1_and_the_last_page_is_not_nearly_empty(name):
    pages = read(to_pdf(evalreport.evaluate(Path(__file__).parents[2] / f"config/{name}.yaml"))).pages
    assert "Provenance" in pages[0].extract_text()
    assert all(lowest_text(page) < 0.6 for page in pages)


def test_wide_tables_stay_on_the_page():
    result = reports.binary({"아주 긴 모델 이름 " * 8 + str(index): 2 for index in range(5)}, slices=["region"])
    models = [
        model | {"about": {f"a_rather_long_parameter_{key}": f"{index}" * 70 for key in range(9)}}
        for index, model in enumerate(result.models)
    ]
    starts = []
    for page in read(to_pdf(page_1(replace(result, models=models), sections=["slices", "about"]))).pages:
        page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and starts.append(tm[4] * cm[0] + cm[4]))
    assert 500 < max(starts) < (210 - 18) / 25.4 * 72


def test_the_same_result_gives_the_same_bytes_from_one_drawing(monkeypatch):
    drawn, picture = [], charts.picture
    monkeypatch.setattr(charts, "picture", lambda *args, **keys: drawn.append(1) or picture(*args, **keys))
    pdf = to_pdf(page_1(blocked()))
    assert len(drawn) == 2  # page 1's chart, and its drawing for phones
    assert to_pdf(page_1(blocked())) == pdf


@pytest.mark.parametrize(
    "svg",
    [b"<svg", b'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h1" stroke="red" stroke-miterlimit="x"/></svg>'],
)
def test_a_chart_that_cannot_be_drawn_fails(monkeypatch, svg):
    picture = charts.picture
    monkeypatch.setattr(charts, "picture", lambda *args, **keys: replace(picture(*args, **keys), svg=svg))
    with pytest.raises(RunError, match="incomplete"):
        to_pdf(page_1(blocked()))


def test_no_glyph_is_drawn_as_a_box(caplog):
    text = read(to_pdf(page_1(replace(hostile(), title="모델 二 カナ שלום עולם 🚀 ก")))).pages[0].extract_text()
    assert "모델二カナ" in squeezed(text)
    assert "[U+1F680]" in text
    assert [record.getMessage() for record in caplog.records if record.name == "weasyprint"] == []


def test_a_template_cannot_load_a_file(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "private.png")
    (tmp_path / "report.html").write_text(f'<html lang="en"><img alt="x" src="{(tmp_path / "private.png").as_uri()}">')
    with pytest.raises(InputError, match="loads nothing"):
        to_pdf(replace(page_1(blocked()), templates=str(tmp_path)))


@pytest.mark.parametrize(("platform", "line"), [("linux", "apt install libpango"), ("darwin", "brew install pango")])
def test_without_pango_the_error_has_the_install_line(monkeypatch, tmp_path, capsys, platform, line):
    (tmp_path / "weasyprint.py").write_text("print('advice'); raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(RunError, match=line):
        require_pango()
    assert capsys.readouterr().out == ""


@pytest.mark.slow
def test_verapdf_accepts_reports_with_any_script_a_logo_and_densities(tmp_path):
    tools = Path(__file__).parents[2] / ".tools/verapdf/bin"
    if not (verapdf := shutil.which("verapdf") or shutil.which("verapdf", path=tools)):
        pytest.skip("veraPDF is not installed: micromamba create -y -p .tools/verapdf -c conda-forge verapdf")
    Image.new("RGBA", (40, 20), (0, 90, 80, 128)).save(tmp_path / "logo.png")
    style = load_style(
        Report(logo=tmp_path / "logo.png", notes="# Why\n\n- *one*\n- `two` [three](https://example.com)")
    )
    pdf = to_pdf(replace(hostile(), style=style))
    text = squeezed("".join(page.extract_text() for page in read(pdf).pages))
    assert all(squeezed(name) in text for name in HOSTILE)
    (tmp_path / "a.pdf").write_bytes(pdf)
    (tmp_path / "b.pdf").write_bytes(to_pdf(reports.regression(rows=20_000)))
    command = [verapdf, "--flavour", "3a", "--format", "text", "--verbose", tmp_path / "a.pdf", tmp_path / "b.pdf"]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    assert [line.split()[0] for line in said.splitlines()] == ["PASS", "PASS"], said
