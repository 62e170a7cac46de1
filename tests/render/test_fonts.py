import base64
import io
import re

from fontTools.ttLib import TTFont

from evalreport.render import fonts


def embedded(text):
    rules = re.findall(
        r'font-family:"([^"]+)";font-weight:(\d+);src:url\(data:font/ttf;base64,([^)]+)', fonts.font_faces(text)
    )
    return {(family, int(weight)): TTFont(io.BytesIO(base64.b64decode(data))) for family, weight, data in rules}


def test_latin_text_needs_only_two_small_faces():
    faces = embedded("Größe")
    assert set(faces) == {("Report Text", 400), ("Report Text", 600)}
    for face in faces.values():
        assert set(map(ord, {*"Größe", *fonts.ALWAYS_EMBEDDED})) <= set(face.getBestCmap())
    assert len(fonts.font_faces("Größe")) < 60_000


def test_korean_japanese_and_chinese_come_as_truetype():
    text = "한국어かな中文"
    face = embedded(text)["Report CJK", 400]
    assert "CFF " not in face
    assert ord(" ") in face.getBestCmap()  # or a PDF shows a box between two Korean words
    assert all(face["glyf"][face.getBestCmap()[ord(char)]].numberOfContours for char in text)
    assert fonts.font_faces(text) == fonts.font_faces(text[::-1])


def test_what_no_font_draws_is_shown_as_its_code_point():
    assert fonts.visible("é한ש\n🚀\x00\u202e") == "é한ש\n[U+1F680][U+0000][U+202E]"


def test_figures_are_tabular():
    assert len({fonts.width(digit) for digit in "0123456789+−"}) == 1
    assert fonts.width("한") > fonts.width("0") > 0
