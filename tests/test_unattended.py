"""What a run at night must never do: show a secret, or judge input that is not all there."""

import io
import zipfile

import pytest
import yaml
from pypdf import PdfReader

import evalreport
from evalreport.cli import dispatch
from evalreport.config import load
from evalreport.config.schema import Config, Gate, OutputKeys, Report, Source
from evalreport.errors import InputError
from evalreport.render.formats import FORMATS
from tests.nights import config_file, predictions, saved

PLANTED = "Planted"
SPELLINGS = [
    f"ftp://me:{PLANTED}1@127.0.0.1:1/a.png",
    f" https://127.0.0.1:1/a.csv?X-Amz-Signature={PLANTED}2",
    "http://127.0.0.1:1/${API_TOKEN}/a.csv",
    "${DB_PASSWORD}",
]


@pytest.fixture(autouse=True)
def night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("API_TOKEN", PLANTED + "3" * 80)
    monkeypatch.setenv("DB_PASSWORD", PLANTED + "/4")
    monkeypatch.setenv("DAY", "2026-03-01")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def refuse(url):  # the addresses above name no server
        raise FileNotFoundError(url)

    monkeypatch.setattr("evalreport.files.remote.connect", refuse)


def texts(name, content):
    yield name, content.decode(errors="replace")
    if name.endswith(".pdf"):
        pdf = PdfReader(io.BytesIO(content))
        yield name, "".join(page.extract_text() for page in pdf.pages).replace("\n", "") + str(pdf.metadata)
        for attached, (inner, *_) in pdf.attachments.items():
            yield from texts(f"{name}/{attached}", inner)
    elif name.endswith(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            yield from ((name, book.read(inner).decode(errors="replace")) for inner in book.namelist())


def outputs(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return [found for file in files for found in texts(str(file), file.read_bytes())]


def leaks(found):
    return sorted({name for name, text in found if PLANTED.lower() in (name + text).lower()})


@pytest.mark.slow
def test_no_output_shows_a_secret(tmp_path, capsys):
    prose = " and ".join(SPELLINGS) + " on ${DAY}"
    url = SPELLINGS[0]
    data = predictions(right=0.6).replace({"region": {"north": f"{url}x".replace("1@", "5@"), "south": f"{url}x"}})
    data["image"] = [f"https://host/{row}.png?sig={PLANTED}" for row in data.index]
    data.to_csv("p.csv", index=False)
    (tmp_path / "facts.json").write_text(f'{{"db": {{"password": "{PLANTED}6"}}, "dsn": "host=a password={PLANTED}7"}}')
    about = {"api_key": f"{PLANTED}\n8", "from": prose, "max_tokens": 1024, "tokenizer": "wordpiece", url: "x"}
    config = {
        "task": "binary",
        "baseline": "old",
        "title": prose,
        "description": prose,
        "period": "${DAY}",
        "models": {
            "old": {"path": "p.csv", "columns": {"prediction": "old"}, "about": "facts.json"},
            url: {"path": "p.csv", "columns": {"prediction": "new"}, "about": about},
        },
        "classes": {0: "${DB_PASSWORD}", 1: SPELLINGS[1].strip()},
        "positive": 1,
        "slices": ["region"],
        "examples": ["image"],
        "gates": [
            {"metric": "accuracy", "min": 0.8, "each": "region"},
            {"metric": "accuracy", "max_regression": 0.1, "against": {"last": 3}, "models": [url]},
        ],
        "report": {"notes": f"[data]({SPELLINGS[1].strip()}) {prose}", "signoff": SPELLINGS},
        "output": {"formats": list(FORMATS)},
    }
    (tmp_path / "c.yaml").write_text(f"# from {url}\n" + yaml.safe_dump(config, sort_keys=False))
    assert [dispatch([command, "c.yaml"]) for command in ("check", "run")] == [0, 1]
    (folder,) = (tmp_path / "reports").iterdir()
    assert dispatch(["history", str(folder)]) == 0
    found = [*outputs(tmp_path / "reports"), ("terminal", "".join(capsys.readouterr()))]
    assert any(name.endswith("report.pdf/result.json") for name, _ in found)
    assert leaks(found) == []

    result = saved(folder)
    facts = result["models"][1]["about"]
    assert (facts["api_key"], facts["max_tokens"], facts["tokenizer"]) == ("***", "1024", "wordpiece")
    assert result["title"].endswith("on 2026-03-01")
    assert len({info["slice"]["region"] for info in result["slices"]}) == 3
    assert [gate["model"] for gate in result["gates"] if gate["judges"] == "history"] == [result["models"][1]["name"]]


def every_key():
    sections = {(): Config, ("report",): Report, ("output",): OutputKeys, ("models", "new"): Source, ("gates", 0): Gate}
    return [(*above, key) for above, section in sections.items() for key in section.model_fields]


@pytest.mark.parametrize("keys", [keys for keys in every_key() if keys != ("cluster",)], ids=str)
def test_no_key_gives_a_secret_away(tmp_path, capsys, keys):
    """Most keys refuse such a value, and then the message must not repeat it."""
    for spelling in SPELLINGS:
        file = config_file(tmp_path / "c.yaml", predictions(rows=20), gates=[{"metric": "accuracy", "min": 0}])
        section = config = yaml.safe_load(file.read_text()) | {"report": {}, "output": {}}
        for key in keys[:-1]:
            section = section[key]
        section[keys[-1]] = spelling
        file.write_text(yaml.safe_dump(config))
        dispatch(["check", "c.yaml"])
        assert leaks([(spelling[:4], "".join(capsys.readouterr()))]) == []


def test_a_password_that_is_one_of_our_words_changes_no_outcome(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "blocked")
    file = config_file(tmp_path / "c.yaml", title="${DB_PASSWORD}", gates=[{"metric": "accuracy", "min": 0.99}])
    result = evalreport.evaluate(file)
    assert (result.title, result.exit_status) == ("***", 1)


def test_control_characters_are_spelled_out(tmp_path, capsys):
    data = predictions().replace({"region": {"north": "a\x1b[2Jb\nPassed"}}).rename(columns={"id": "i\x07d"})
    config_file(
        tmp_path / "c.yaml", data, slices=["region"], names=("old", "n\x1b[2J"), output={"formats": ["csv", "md"]}
    )
    config_file(tmp_path / "wrong.yaml", data, slices=["absent"], columns={"label": "region"})
    assert [dispatch([c, f"{name}.yaml"]) for c, name in [("check", "c"), ("run", "c"), ("run", "wrong")]] == [0, 0, 2]
    table, index = ((tmp_path / "reports/c" / name).read_text() for name in ("metrics.csv", "index.html"))
    terminal = "".join(capsys.readouterr())
    assert "a[U+001B][2Jb[U+000A]Passed" in table and "a[U+001B][2Jb[U+000A]Passed" in terminal
    assert not {"\x1b", "\x07"} & set(table + index + terminal)


@pytest.mark.parametrize("path", ["preds/${EMPTY}", "${EMPTY}/a.csv", "a/${EMPTY}${EMPTY}/b", "a/${EMPTY}*.csv"])
def test_an_empty_variable_may_not_widen_a_path(path):
    for keys in ({"models": path}, {"models": {"m": {"path": path}}}, {"truth": path}, {"output": {"dir": path}}):
        with pytest.raises(InputError, match="variable EMPTY is empty"):
            load({"task": "binary", "models": "a.csv"} | keys)


def test_an_empty_variable_may_be_part_of_a_name():
    models = {"m": {"path": "preds${EMPTY}.csv", "about": {"dir": "${EMPTY}"}}}
    assert load({"task": "binary", "models": models, "description": "${EMPTY}"}).models["m"].path == "preds.csv"


def test_a_pasted_url_is_one_despite_a_space():
    assert load({"task": "binary", "models": {"m": " s3://runs/a.csv\n"}}).models["m"].path == "s3://runs/a.csv"


def sweep(tmp_path, names, **keys):
    for name in names:
        (tmp_path / "runs" / name).mkdir(parents=True)
        predictions().rename(columns={"new": "prediction"}).to_csv(tmp_path / "runs" / name / "p.csv", index=False)
    config = {"task": "binary", "models": "runs/{model}/p.csv", "gates": [{"metric": "accuracy", "min": 0.5}]}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config | {"output": {"formats": ["md"]}} | keys))


def test_the_baseline_is_not_judged_in_place_of_a_candidate(tmp_path, capsys):
    sweep(tmp_path, ["prod"], baseline="prod")
    assert dispatch(["run", "c.yaml"]) == 2
    assert 'only the baseline, "prod", was found' in capsys.readouterr().err
    sweep(tmp_path, [], baseline="prod", gates=[{"metric": "accuracy", "min": 0.5, "models": ["prod"]}])
    assert dispatch(["run", "c.yaml"]) == 0


def test_a_candidate_that_is_gone_is_named(tmp_path, capsys):
    sweep(tmp_path, ["prod", "second", "third"], baseline="prod")
    assert dispatch(["run", "c.yaml"]) == 0
    (tmp_path / "runs/third/p.csv").unlink()
    capsys.readouterr()
    assert dispatch(["run", "c.yaml", "--quiet"]) == 0
    assert "third" in capsys.readouterr().err
    assert "third" in (tmp_path / "reports/c/summary.md").read_text()
    (tmp_path / "runs/second/p.csv").unlink()
    assert dispatch(["run", "c.yaml"]) == 2
