from pathlib import Path

import pytest
from PIL import Image

from evalreport.config.schema import Report
from evalreport.errors import InputError
from evalreport.render.sections import SECTIONS
from evalreport.render.style import load_style

SVG = '<svg xmlns="http://www.w3.org/2000/svg">{}</svg>'


@pytest.mark.parametrize("written", ["teal", "Teal", "#008080", "008080", "rgb(0, 128, 128)"])
def test_colours_become_hex_codes(written):
    assert load_style(Report(colour=written))["colour"] == "#008080"


def test_a_logo_is_known_by_its_content(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "logo.png", "JPEG")
    assert load_style(Report(logo=tmp_path / "logo.png"))["logo"].startswith("data:image/jpeg;base64,")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("logo.png", "not a picture", "not a whole PNG"),
        ("logo.png", "x" * 500_001, "500,001 bytes"),
        ("logo.svg", "<svg", "not valid SVG"),
        ("logo.svg", SVG.format('<image href="other.png"/>'), "loads 'other.png'"),
    ],
    ids=["text", "large", "cut", "linked"],
)
def test_a_bad_logo_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_style(Report(logo=tmp_path / name))


def test_all_faults_come_at_once_with_their_places(tmp_path):
    report = Report(logo=tmp_path / "no.png", colour="red; }", sections=["slice"], templates=tmp_path / "no")
    with pytest.raises(InputError) as caught:
        load_style(report, lambda *keys: f"at {keys[1]}")
    lines = str(caught.value).splitlines()
    assert [line.split(":")[0] for line in lines] == ["at logo", "at colour", "at sections", "at templates"]
    assert 'Did you mean "slices"?' in lines[2]


def test_every_section_is_accepted_and_documented():
    manual = (Path(__file__).parents[2] / "docs/report.md").read_text(encoding="utf-8")
    assert load_style(Report(sections=list(SECTIONS)))["sections"] == list(SECTIONS)
    assert all(f"| `{name}` |" in manual for name in SECTIONS)
