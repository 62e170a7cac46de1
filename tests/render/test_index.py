"""What the dashboard and the overview say. How they look and behave is in test_index_browser.py."""

import base64
import json
import re
import subprocess
import sys
import zlib
from datetime import date, timedelta
from functools import cache

import pytest

import evalreport
from evalreport.render.index import headline_of, index_page
from evalreport.render.opening import opening
from evalreport.summary import DamagedRun, summarise
from tests.nights import config, config_file, night, predictions
from tests.render.test_html import text_of

GATES = [{"metric": "accuracy", "max_regression": 0.1}, {"metric": "recall", "min": 0.7}]


def dashboard(folder):
    return (folder / "index.html").read_text(encoding="utf-8")


def rows_of(html):
    return [text_of(row).strip() for row in re.findall('<tr[^>]*><th scope="row">.*?</tr>', html, re.S)]


def verdict_of(html):
    return text_of(re.search('<div class="verdict.*?</div>', html, re.S)[0])


def tips_of(html):
    charts = re.findall('<script type="application/zlib"[^>]*>(.*?)<', html)
    return [[tip["text"] for tip in json.loads(zlib.decompress(base64.b64decode(c)))["wide"]] for c in charts]


@cache
def summary_of(right):
    result = evalreport.evaluate(config(predictions(right=right), period="2026-03-01", gates=GATES))
    files = dict.fromkeys(["report.html", "report.pdf", "result.json", "summary.md", "changed_rows.csv"], 1)
    return summarise(result, headline_of(result)) | {"files": files}


def generated_runs(count, names=1, variants=False):
    """Summaries of nightly runs, every third of them blocked, and each with values of its own."""
    runs = []
    for at in range(count):
        run, day = summary_of(0.6 if at % 3 == 1 else 0.9), date(2023, 1, 1) + timedelta(at // names)
        if variants:
            run = json.loads(json.dumps(run).replace('"new"', f'"variant-{at}"'))
        noise = (at * 7919 % 101) / 5000
        values = {m: {k: tuple(x + noise for x in p) for k, p in each.items()} for m, each in run["values"].items()}
        own = {"id": f"{day:%Y%m%d}-021500-{at:06}", "period": str(day), "time": f"{day}T02:15:00Z", "values": values}
        runs.append(run | own | {"name": f"config-{at % names}"})
    return runs


def test_the_latest_period_leads_and_a_rerun_has_one_verdict(tmp_path):
    night(tmp_path, 1, gates=GATES)
    replaced = night(tmp_path, 2, predictions(2, right=0.6), gates=GATES).run
    latest = night(tmp_path, 3, predictions(3, right=0.6), gates=GATES).result
    night(tmp_path, 2, gates=GATES)
    html = dashboard(tmp_path)
    assert re.search("Data of 3 March 2026.* Blocked", verdict_of(html))
    assert "".join(opening(latest).reason.split()) in "".join(verdict_of(html).split())
    assert re.search("made last .* 2 March 2026 ?: . Passed", verdict_of(html))
    third, second, first = rows_of(html)
    assert "Blocked Failed: accuracy of new" in third
    assert f"{latest.estimate('new', 'accuracy')['value']:.1%}" in third
    assert "Passed Replaced: run 1" in second and "Blocked" not in second and replaced.name in html
    assert "Passed" in first and "config changed" not in html


def test_a_chart_has_the_values_the_limit_and_what_changed(tmp_path):
    night(tmp_path, 1, gates=GATES)
    result = night(tmp_path, 2, gates=GATES, title="Retitled").result
    accuracy, recall, *_ = tips_of(dashboard(tmp_path))
    new, old = (result.estimate(model, "accuracy") for model in ("new", "old"))
    assert f"new: {new['value']:.1%} ({new['low']:.1%} to {new['high']:.1%})" in accuracy[1]
    assert f"Limit: {old['value'] - 0.1:.1%}" in accuracy[1] and "Limit: 70.0%" in recall[0]
    assert ["config changed" in tip for tip in accuracy] == [False, True]


def test_it_uses_page_1s_word_for_a_pass_that_checked_nothing(tmp_path):
    night(
        tmp_path,
        1,
        gates=[{"metric": "accuracy", "max_regression": 0.1, "against": {"last": 7}, "inconclusive": "allow"}],
    )
    assert "Not checked" in verdict_of(dashboard(tmp_path)) and "Passed" not in dashboard(tmp_path)


def test_a_verdict_on_part_of_the_labels_says_so_until_the_rest_arrive(tmp_path):
    early = predictions().assign(label=lambda rows: rows.label.where(rows.index < 100))
    night(tmp_path, 1, early, unlabelled="drop")
    page = dashboard(tmp_path)
    assert "75% had no label" in verdict_of(page) and "75% had no label" in rows_of(page)[0]
    night(tmp_path, 1, predictions(), unlabelled="drop")
    assert "had no label" not in dashboard(tmp_path)


def test_neither_a_mistyped_year_nor_a_damaged_run_passes_for_tonight():
    passed, blocked, misdated = generated_runs(3)
    html = index_page([passed, blocked, misdated | {"period": "2962-01-03"}])
    assert "Blocked" in verdict_of(html) and "in the future" in rows_of(html)[0]
    html = index_page([passed], [DamagedRun(blocked["id"], "result.json: it is gone", blocked["period"])])
    assert "May be out of date" in verdict_of(html) and re.match("2 January 2023 ! Damaged", rows_of(html)[0])
    assert "out of date" not in index_page([misdated], [DamagedRun(blocked["id"], "gone", blocked["period"])])


def test_runs_that_are_not_comparable_stay_out_of_the_charts():
    runs = generated_runs(3)
    html = index_page([runs[0] | {"settings": {"positive": "0"}}, *runs[1:]])
    assert len(tips_of(html)[0]) == 2 and "Not comparable" in rows_of(html)[-1]


def test_names_that_share_a_folder_keep_apart():
    html = index_page(generated_runs(6, names=3))
    assert [row.split()[0] for row in rows_of(html)[:3]] == ["config-1", "config-0", "config-2"]
    assert html.count("<article") == 3 and {len(tips) for tips in tips_of(html)} == {2}


def test_users_text_stays_text():
    runs = json.loads(json.dumps(generated_runs(2)).replace('"new"', '"<i>\\u001b"'))
    html = index_page([run | {"title": "<i>https://me:hunter22@host/", "id": f"{run['id']} #"} for run in runs])
    assert not re.search("<i>[^\\d]|\x1b|hunter22", html) and "%20%23/report.html" in html


def test_variants_are_ranked_by_their_gain_and_know_their_rows(tmp_path):
    def try_variant(day, rows, right):
        data = predictions(rows, right=right)
        data[["id", "label", "old"]].to_csv(tmp_path / f"base{rows}.csv", index=False)
        data[["id", "label", "new"]].to_csv(tmp_path / f"v{day}.csv", index=False)
        models = {
            "old": {"path": str(tmp_path / f"base{rows}.csv"), "columns": {"prediction": "old"}},
            f"v{day}": {"path": str(tmp_path / f"v{day}.csv"), "columns": {"prediction": "new"}, "about": {"lr": day}},
        }
        keys = {"task": "binary", "models": models, "primary": "accuracy"}
        evalreport.write(evalreport.evaluate(keys), tmp_path / "out", ["json"])

    for day, (rows, right) in enumerate([(1, 0.8), (1, 0.97), (2, 0.9), (1, 0.85)], 1):
        try_variant(day, rows, right)
    html = dashboard(tmp_path / "out")
    variants = [
        re.match(r"\d (v\d) lr: (\d).*?(best so far|best until then)? ([AB]) \d", r).groups() for r in rows_of(html)[:4]
    ]
    assert variants == [
        ("v1", "1", "best until then", "A"),
        ("v2", "2", "best so far", "A"),
        ("v3", "3", None, "B"),
        ("v4", "4", None, "A"),
    ]
    assert "Experiments" not in index_page(generated_runs(5))


@pytest.mark.parametrize(("names", "variants"), [(1, False), (1, True), (6, False), (40, False)])
def test_a_thousand_runs_take_under_a_megabyte(names, variants):
    runs = generated_runs(1000, names, variants)
    html = index_page(runs)
    assert len(html.encode()) < 1_000_000
    assert set(re.findall(r"runs/([\d-]+)/", html)) == {run["id"] for run in runs}


def test_it_needs_no_matplotlib(tmp_path):
    config_file(tmp_path / "c.yaml", gates=GATES)
    code = (
        "import sys; from evalreport.cli import dispatch\n"
        "for _ in 1, 2: dispatch(['run', 'c.yaml', '--format', 'json', '--quiet'])\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "Passed" in dashboard(tmp_path / "reports/c")
