import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.config import Config, load
from evalreport.config.schema import Rule, Source
from evalreport.errors import InputError

BINARY = "task: binary\nmodels: {m: a.csv}\n"
TWO = "task: binary\nmodels: {old: a.csv, new: b.csv}\nbaseline: old\n"
MULTI = "task: multiclass\nmodels: {m: a.csv}\n"
REGRESSION = "task: regression\nmodels: {m: a.csv}\n"


@pytest.fixture
def loaded(tmp_path):
    def from_text(text):
        (tmp_path / "churn.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "churn.yaml")

    return from_text


def test_names_and_labels_stay_as_written(loaded):
    config = loaded("task: binary\npositive: no\nclasses: [no, 010]\nmodels: {1.10: a.csv, 1.1: a.csv, off: a.csv}")
    assert (config.positive, config.classes, list(config.models)) == ("no", ["no", "010"], ["1.10", "1.1", "off"])


def test_shorthands(loaded):
    config = loaded(
        BINARY + "truth: t.csv\nslices: [a, [a, b], {column: age, bins: [30, 5e1]}]\nmeasures: {ms: p95}\n"
        "intervals: false\nmetrics: f1\nexamples:\ncosts: {fp: 5, fn: amount}\nreport: {paper: letter}\n"
        "gates: [{metric: ms_p95, max: 9, each: a, models: m, decide_by: estimate}]\nthreshold: {minimize: cost}"
    )
    assert [(s.columns, s.bins) for s in config.slices] == [(("a",), None), (("a", "b"), None), (("age",), (30, 50))]
    assert (config.truth.path, config.measures["ms"].summary, config.intervals) == ("t.csv", ["p95"], None)
    assert (config.metrics, config.examples, config.report.paper) == (["f1"], [], "Letter")
    assert (config.costs.fp, config.costs.fn, config.threshold) == (5, "amount", Rule(minimize="cost"))
    assert (config.gates[0].each, config.gates[0].models) == (("a",), ["m"])


@pytest.mark.parametrize(
    ("models", "one"),
    [('"{model}.csv"', True), ("{path: a.csv, columns: {model: x}}", True), ("{path: a.csv, tree: b.csv}", False)],
)
def test_models_is_one_source_or_names(loaded, models, one):
    assert isinstance(loaded(f"task: binary\nmodels: {models}").models, Source) == one


def test_own_keys_override_the_top_level(loaded):
    config = loaded(
        "task: binary\nthreshold: 0.3\nscores: logit\ncolumns: {id: k, score: p}\nmodels:\n"
        "  a: &a {path: a.csv, threshold: null, columns: {score: q}}\n  b: {<<: *a, path: b.csv, scores: raw}\n"
        "  c: c.csv"
    )
    a, b, c = map(config.keys_of, config.models.values())
    assert (a.columns, a.threshold, a.scores) == ({"id": "k", "score": "q"}, None, "logit")
    assert (config.models["b"].path, b.columns, b.scores, c.threshold) == ("b.csv", a.columns, "raw", 0.3)


def test_paths_and_places_survive_pickling(loaded, tmp_path):
    config = pickle.loads(pickle.dumps(loaded(BINARY + "report: {logo: l.png}\ngates:\n  - {metric: f1, min: 0}")))
    assert (config.name, config.folder, config.report.logo) == ("churn", tmp_path, tmp_path / "l.png")
    assert config.output.dir == Path("reports/churn")
    assert config.where("gates", 0, "max").endswith("churn.yaml, line 5")
    assert loaded(BINARY + "output: {dir: out}").output.dir == tmp_path / "out"


def test_variables_are_expanded_but_not_saved(loaded, monkeypatch):
    monkeypatch.setenv("DAY", "3 May 2026")
    config = loaded('task: binary\nperiod: ${DAY}\ntitle: $${DAY}\nmodels:\n  m: "s3://u:hunter2@b/${DAY}.csv"')
    assert (config.period, config.title) == ("2026-05-03", "${DAY}")
    assert config.models["m"].path == "s3://u:hunter2@b/3 May 2026.csv"
    assert "u:***@b/${DAY}.csv" in config.origin.text and "May" not in config.origin.text


def test_a_dict_may_hold_tables_and_python_values():
    frame = pd.DataFrame({"label": ["private"]})
    config = load({"task": "binary", "models": {1: frame, "b": Path("b.csv")}, "classes": np.arange(2), "positive": 1})
    assert config.models["1"].path is frame
    assert (config.models["b"].path, config.classes, config.positive) == ("b.csv", ["0", "1"], "1")
    assert "1: <DataFrame>" in config.origin.text and "private" not in config.origin.text


def test_all_faults_are_reported_at_once_in_order(loaded, monkeypatch):
    monkeypatch.delenv("NO_DAY", raising=False)
    with pytest.raises(InputError) as caught:
        loaded(
            "task: binary\nmodels:\n  old: {path: a.csv, treshold: 1}\n  new: b.csv\nbeta: x\nprimary: auc\n"
            "period: ${NO_DAY}\nbaseline: olde\ngates:\n  - {metric: f1, min: high}\n  - {metric: tp, min: 1}\nbeta: y"
        )
    lines = str(caught.value).splitlines()
    expected = {
        3: '"threshold"?',
        5: "number",
        6: '"roc_auc"?',
        7: "NO_DAY",
        8: '"old"?',
        10: "high",
        11: "no interval",
    }
    assert len(lines) == 8
    for line, (number, words) in zip(lines, (expected | {12: "repeated"}).items(), strict=True):
        assert f"line {number}:" in line and words in line


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not a config"),
        ("task: binary\n\tmodels: a", "line 2.*tabs"),
        ("task: binary\nmodels: {m: runs/{seed}.csv}", "line 2.*quotes"),
        ("task: Binary\nmodels: {m: a.csv}", 'Did you mean "binary"'),
        ("task: binary", "needs the key `models`"),
        ("task: binary\nmodels: {}", "empty"),
        ("task: binary\nmodels: [a.csv, b.csv]", "one path"),
        ("task: binary\nmodels: {m: }", "needs the key `path`"),
        ("task: binary\nmodels: {m: {scores: raw}}", "needs the key `path`"),
        ("task: binary\nmodels: {m: {path: a.csv, label: y}}", "under `columns`"),
        ("task: binary\nmodels: {m: {path: a.csv, positive: y}}", "top level"),
        ('task: binary\nmodels: {m: "{model}.csv"}', "value of `models`"),
        ("title: é".encode("cp1252"), "line 1.*UTF-8"),
        (BINARY + "signoff: [Owner]", "belongs under `report`"),
        (BINARY + "about: {price: 1}", "belongs under `models`"),
        (BINARY + "sets: [test, later]", "names the column"),
        ("task: scored\nmodels: {m: a.csv}\ncolumns: {score: {test: a, later: b}}", "add `sets`"),
        (BINARY + "sets: sample\nthreshold: {maximize: f1, fit_on: validation}", "fit_on: {set: validation}"),
        (BINARY + "fairness: [sex]\nmetrics: [selection_ratio]", 'Write "selection_ratio@sex"'),
        (BINARY + "sets: sample\ngates: [{metric: f1, min: 0.5, each: later}]", "write `each: sample`"),
        (BINARY + "columns: {lable: y}", 'not a role.*"label"'),
        (BINARY + "columns: {label: [a, b]}", "Only `id`"),
        (BINARY + "columns: {model: a}", "one file"),
        (BINARY + "threshold: 1.5", "from 0 to 1"),
        (BINARY + "threshold: nan", "finite"),
        (BINARY + "threshold: {a: 0.5}", "multilabel"),
        (BINARY + "primary: pr_auc", 'Did you mean "average_precision"'),
        (BINARY + "threshold: {maximise: f1}", 'Did you mean "maximize"'),
        (BINARY + "threshold: {maximize: roc_auc}", "threshold rule can name"),
        (BINARY + "threshold: {maximize: fpr}", "worst"),
        (BINARY + "threshold: {minimize: cost}", "needs `costs`"),
        (BINARY + "threshold: {maximize: f1, fit_on: ./a.csv}", "write `all`"),
        (BINARY + "threshold: {maximize: recall, subject_to: {precision: 90}}", "fractions"),
        (BINARY + "intervals: 95", "0.95"),
        (BINARY + "encoding: hex", "text encoding"),
        (BINARY + "period: 03/04/2026", "2026-03-04 or 2026-04-03"),
        (BINARY + "period: soon", "not a date"),
        (BINARY + "classes: [a, b, c]", "has two"),
        (BINARY + "costs: {fp: -1}", "at least 0"),
        (BINARY + "measures: {ms: max}", "p95"),
        (BINARY + "slices: [{column: age, bins: [50, 30]}]", "must rise"),
        (BINARY + "slices: [{colum: age}]", 'Did you mean "column"'),
        (BINARY + "slices: [[a, b], [b, a]]", "twice"),
        (BINARY + "report:\n  colour: #ff0000", "quotes"),
        (BINARY + "output: {formats: [htm]}", 'Did you mean "html"'),
        (BINARY + "truth: {path: t.csv, columns: {score: p}}", "never read for predictions"),
        (BINARY + "primary: rmse", "metric of regression tasks"),
        (BINARY + "top_k: 3", "no meaning"),
        (BINARY + "gates: [{metric: f1}]", "no bound"),
        (BINARY + "gates: [{metric: f1, min: 85}]", "fractions"),
        (BINARY + "gates: [{metric: f1, min: 0.9, max: 0.1}]", "no value could pass"),
        (BINARY + "gates: [{metric: f1, max_regression: 0.1}]", "with itself"),
        (BINARY + "gates: [{metric: f1, min: 0.1, relative: true}]", "goes with"),
        (BINARY + "gates: [{metric: f1, min: 0.1, each: region}]", "entry of `slices`"),
        (BINARY + "gates: [{metric: f1, min: 0.1, each: class}]", "each class"),
        (BINARY + "gates: [{metric: f1, min: 0.1}]\nintervals: false", "decide_by: estimate"),
        (TWO + "gates: [{metric: f1, min: 0.1, max_regression: 0.1}]", "Split"),
        (TWO + "gates: [{metric: f1, max_regression: 2}]", "fractions"),
        (TWO + "gates: [{metric: f1, min: 0.1, models: [newer]}]", 'Did you mean "new"'),
        (TWO + "gates: [{metric: f1, max_regression: 0, against: {lst: 1}}]", 'Did you mean "last"'),
        (TWO.replace("baseline: old", "gates: [{metric: f1, min: 0}]"), "named `baseline`"),
        (MULTI + "columns:\n  score: {class}", "quotes"),
        (MULTI + "threshold: 0.5", "no meaning"),
        (MULTI + "positive: a", "no meaning"),
        (MULTI + "primary: f1", "f1_macro"),
        (MULTI + "classes: [a, b, a]", "repeats"),
        (MULTI + "gates: [{metric: recall, min: 0.5}]", "each: class"),
        (REGRESSION + "missing: wrong", "no meaning"),
        (REGRESSION + "columns: {score: p}", "no meaning"),
        ("a: &a [*a]", "nested"),
        ("a: &a {<<: *a}", "nested"),
        ("a: " + "[" * 40 + "]" * 40, "nested"),
        pytest.param("a: " + "[" * 100_000, "nest", id="deep"),
        ("task: binary\nmodels: {path: a.csv, colums: {model: x}}", 'Did you mean "columns"'),
        pytest.param("#" * 1_000_001, "larger than", id="large"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "aliases",
            id="bomb",
        ),
    ],
)
def test_refusals(loaded, text, words):
    with pytest.raises(InputError, match=words):
        loaded(text)


def test_a_gate_against_history_needs_no_second_model(loaded):
    assert loaded(BINARY + "gates: [{metric: f1, max_regression: 0, against: {last: 7}}]").gates[0].against.last == 7


def test_loading_imports_no_table_library(tmp_path):
    (tmp_path / "c.yaml").write_text(BINARY + "primary: f1")
    code = (
        "import sys, evalreport.config as c; c.load('c.yaml'); print({'pandas', 'pyarrow', 'scipy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "set()"


def test_an_alias_cannot_multiply_a_long_text(loaded):
    with pytest.raises(InputError, match="10,000,000 characters"):
        loaded(BINARY + f"title: &t {'x' * 100_000}\nexamples: [{'*t, ' * 100}]")


_WORDS = st.sampled_from(
    [
        *Config.model_fields,
        *("path", "about", "metric", "each", "against", "column", "bins", "maximize", "fit_on", "dir", "score"),
        *("null", "''", "-1", "nan", "f1", "binary", "'${UNSET}'", "'{class}'", "'[key]'", '"\\0rule"', "~x/y", "<<"),
    ]
)
_VALUES = st.recursive(
    _WORDS,
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(_WORDS, inner, max_size=2).map(lambda d: f"{{{', '.join(map(': '.join, d.items()))}}}")
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(_WORDS, _VALUES, max_size=3))
def test_any_config_loads_or_is_refused_by_name(tmp_path_factory, entries):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text("\n".join(map(": ".join, ({"task": "binary", "models": "{m: a.csv}"} | entries).items())))
    try:
        outcome = load(path).name
    except InputError as error:
        outcome = Path(str(error).partition(".yaml")[0]).name
    assert outcome == "any"


def test_one_gate_or_slicing_stands_for_a_list(loaded):
    config = loaded(BINARY + "slices: {column: age, bins: [30]}\ngates: {metric: f1, min: 0.5}")
    assert (config.slices[0].bins, config.gates[0].min) == ((30,), 0.5)
    with pytest.raises(InputError, match='line 3: Unknown key "least"'):
        loaded(BINARY + "gates: {metric: f1, least: 0.5}")


@pytest.mark.parametrize(
    ("refused", "words", "neighbour"),
    [
        ("slices: {column: age, bins: 4}", "`quantiles: 4`", "slices: {column: age, bins: [4]}"),
        ("slices: {column: age, bins: [4], quantiles: 4}", "not both", "slices: {column: age, quantiles: 4}"),
        ("metrics: [f1]", "f1_macro", "metrics: [f1, f1_macro]"),
        ("classes: {0: a, 1: a}", "`classes` has 1", "classes: {0: a, 1: a, 2: b}"),
        ("classes: [-1, 0]\nignore: -1", "in `ignore`", "classes: [1, 0]\nignore: -1"),
        ("decimal: comma", "not a decimal mark", 'decimal: ","'),
        ("escape: backslash", "one sign", "escape: '\\'"),
    ],
)
def test_a_key_that_would_be_misread_and_its_valid_neighbour(loaded, refused, words, neighbour):
    with pytest.raises(InputError, match=words):
        loaded(f"task: multiclass\nmodels: {{m: a.csv}}\n{refused}")
    assert loaded(f"task: multiclass\nmodels: {{m: a.csv}}\n{neighbour}").task == "multiclass"
