"""What holds for every chart of every sample."""

import io
import re
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from evalreport.render import charts
from evalreport.render.charts.text import Label
from evalreport.render.sections import SECTIONS
from tests.render.charts.samples import HOSTILE, SAMPLES, sample

SVG = "{http://www.w3.org/2000/svg}"


def labels(figure):
    return [artist for artist in figure.artists if isinstance(artist, Label) and artist.get_text()]


def assert_legible(figure, name):
    boxes = [(label.get_text(), label.get_window_extent().extents) for label in labels(figure)]
    width, height = figure.bbox.size
    assert boxes
    for text, (left, bottom, right, top) in boxes:
        assert left >= 0 and bottom >= 0 and right <= width and top <= height, f"{name}: {text!r} is clipped"
    for (first, a), (second, b) in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], f"{name}: {first!r} is on {second!r}"


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_label_is_clipped_or_overlaps_another(kind):
    result = sample(kind)
    for name, variants in charts.available(result).items():
        width = charts.SLIM if charts.registry()[name].slim(result) else charts.PANEL
        assert_legible(charts.draw(result, name, width=width, **variants[-1]), name)


@pytest.mark.parametrize("width", [70, 174])
@pytest.mark.parametrize(("kind", "name"), [("no intervals", "slices"), ("two", "changes"), ("answers", "confusion")])
def test_other_widths(kind, name, width):
    figure = charts.draw(sample(kind), name, width=width)
    assert figure.get_figwidth() * 25.4 == pytest.approx(width)
    assert_legible(figure, name)


def test_the_samples_reach_every_chart_and_each_has_a_section():
    assert {name for kind in SAMPLES for name in charts.available(sample(kind))} == set(charts.registry())
    assert {name for name, chart in charts.registry().items() if chart.section not in SECTIONS} == {"changes"}


def test_pictures_are_small_and_the_same_under_any_matplotlib_style():
    result = sample("two")
    first = {name: charts.picture(result, name) for name in charts.available(result)}
    style = {"text.usetex": True, "font.size": 30, "lines.linewidth": 9, "lines.marker": "x", "figure.autolayout": True}
    with matplotlib.rc_context(style):
        assert {name: charts.picture(result, name) for name in first} == first
    for picture in first.values():
        assert len(picture.svg) < 40_000
        assert picture.title and picture.hint
        assert re.search(r"\d", picture.alt)


@pytest.mark.slow
def test_another_process_draws_the_same_bytes_and_leaves_matplotlib_alone():
    script = (
        "import sys, matplotlib; before = matplotlib.rcParams.copy()\n"
        "from evalreport.render import charts; from tests.render.charts.samples import sample\n"
        "sys.stdout.buffer.write(charts.picture(sample('hostile'), 'roc').svg)\n"
        "assert dict.items(matplotlib.rcParams) == dict.items(before) and 'matplotlib.pyplot' not in sys.modules"
    )
    drawn = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert drawn == charts.picture(sample("hostile"), "roc").svg


def test_a_long_ranking_is_two_halves_in_the_report_and_whole_from_python():
    result = sample("forty")
    whole, upper, lower = (
        {text for label in labels(charts.draw(result, "ranking", **which)) if "…" in (text := label.get_text())}
        for which in ({}, *charts.available(result)["ranking"])
    )
    assert (len(upper), len(lower), upper | lower) == (20, 20, whole)


def test_hostile_names_stay_text():
    shown = {label.get_text() for label in labels(charts.draw(sample("hostile"), "roc"))}
    assert {*HOSTILE[:-1], "go[U+0007][U+1F680]"} <= shown
    root = ElementTree.fromstring(charts.picture(sample("hostile"), "roc").svg)
    assert {element.tag.removeprefix(SVG) for element in root.iter()} == {
        "svg",
        "style",
        "defs",
        "path",
        "g",
        "use",
        "text",
    }
    written = {element.text for element in root.iter(f"{SVG}text")}
    assert {"$10_$20", "<b>v2</b>"} <= written
    assert "שלום עולם" not in written  # as text, a PDF would have it backwards


def test_a_figure_saves_as_png_and_svg():
    figure = charts.draw(sample("hostile"), "ranking")
    assert isinstance(figure, Figure)
    png, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.savefig(svg, format="svg", bbox_inches="tight")
    assert ElementTree.fromstring(svg.getvalue()).tag == f"{SVG}svg"
    pixels = np.asarray(Image.open(png).convert("L"))[::-1]
    for label in labels(figure):
        left, bottom, right, top = label.get_window_extent().extents.astype(int)
        assert pixels[bottom:top, left:right].min() < 150, label.get_text()


def test_frames_say_where_a_point_is_drawn():
    result = sample("one")
    picture = charts.picture(result, "roc")
    frame, root = picture.frames[0], ElementTree.fromstring(picture.svg)
    marker = next(path for path in root.iter(f"{SVG}path") if path.get("fill") == "#0072b2")
    drawn = np.array(re.match(r"M(\d+) (\d+)", marker.get("d")).groups(), float)
    x, y = (result.estimate("only", metric)["value"] for metric in ("fpr", "recall"))
    expected = (
        frame.left + frame.width * np.interp(x, frame.x, (0, 1)),
        frame.top + frame.height * np.interp(y, frame.y, (1, 0)),
    )
    assert drawn / np.array(root.get("viewBox").split()[2:], float) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("name", "which", "message"),
    [
        ("residuals", {}, "It has: roc, "),
        ("threshold", {"model": "nobody"}, "nobody"),
        ("slices", {"metric": "speed"}, "speed"),
        ("roc", {"model": "candidate"}, "model"),
        ("roc", {"width": 20}, "70 mm"),
    ],
)
def test_a_chart_that_cannot_be_had_says_why(name, which, message):
    with pytest.raises(ValueError, match=message):
        charts.draw(sample("two"), name, **which)
