import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from evalreport.render.html import to_html
from tests.render.reports import binary, blocked, hostile

pytestmark = pytest.mark.slow

MODELS = {"old": 1.6, "new": 2.2}
COSTS = {"fp": 1, "fn": 5}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report, and at the end checks that it logged no error and asked for nothing."""
    path, problems, pages = tmp_path / "report.html", [], []

    def visit(result, **options):
        path.write_text(to_html(result), encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or problems.append(r.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert problems == []


def shown(page, index):
    fields = page.locator(".matrix").nth(index).locator("b[data-key]").all()
    return {field.get_attribute("data-key"): field.inner_text() for field in fields}


def test_the_slider_shows_what_a_run_at_that_threshold_finds(visit):
    page = visit(binary(MODELS, costs=COSTS))
    before = shown(page, 1)
    for keys in (["ArrowLeft"] * 7, ["PageUp"] * 3):
        for key in keys:
            page.locator(".slider input").press(key)
        run = binary(MODELS, costs=COSTS, threshold=float(page.locator(".slider output").inner_text()))
        for index, model in enumerate(MODELS):
            values = shown(page, index)
            assert values.keys() == {"tn", "fp", "fn", "tp", "precision", "recall", "f1", "cost"}
            for metric, text in values.items():
                assert text == f"{run.estimate(model, metric)['value']:,.{len(text.partition('.')[2])}f}"
    assert shown(page, 1) != before
    page.get_by_role("button", name="Reset").click()
    assert shown(page, 1) == before


def test_the_points_move_along_the_curves(visit):
    page = visit(binary(MODELS))
    ring, slider = page.locator("#chart-roc .ring").last, page.locator(".slider input")
    slider.press("PageUp")
    strict = ring.evaluate("ring => [ring.offsetLeft, ring.offsetTop]")
    slider.press("Home")
    lax = ring.evaluate("ring => [ring.offsetLeft, ring.offsetTop]")
    assert lax[0] > strict[0]  # more false positives
    assert lax[1] < strict[1]  # and higher recall


def test_slices_sort_by_keyboard_and_filter(visit):
    table = visit(blocked()).locator("#slices .table", has_text="ROC AUC in every slice")
    table.locator("thead th").last.press("Enter")
    values = [float(cell.get_attribute("data-v")) for cell in table.locator("td:last-child").all()]
    assert len(values) == 4
    assert values == sorted(values, reverse=True)
    table.get_by_role("searchbox").fill("NOR")
    assert table.locator("tbody tr:visible th").all_inner_texts() == ["region: north"]


def test_without_javascript_the_numbers_are_there_and_no_dead_control(visit):
    page = visit(blocked(), java_script_enabled=False)
    assert shown(page, 1)["tp"] == f"{blocked().estimate('candidate', 'tp')['value']:.0f}"
    assert page.locator("input:visible, button:visible").count() == 0


@pytest.mark.parametrize(
    ("make", "scheme", "width"), [(blocked, "light", 1400), (blocked, "dark", 360), (hostile, "dark", 700)]
)
def test_axe_finds_nothing_serious_and_the_page_fits(visit, make, scheme, width):
    page = visit(make(), color_scheme=scheme, viewport={"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    found = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
