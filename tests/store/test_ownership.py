"""Nothing of the user's is replaced or deleted, and no config loses a run to another."""

import os
import tempfile
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from unittest.mock import patch

import fsspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalreport
from evalreport.cli import dispatch
from evalreport.render.formats import FORMATS, Writer
from evalreport.store.bucket import Bucket
from evalreport.store.disk import Disk
from evalreport.store.result_json import dump
from tests.nights import config, config_file, night, predictions, run_folders, saved

pytestmark = pytest.mark.filterwarnings("error:Run .* is damaged")


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.fixture
def pictures(monkeypatch):
    """A format that is a folder, with a file for each model."""
    writer = Writer(
        "pictures", lambda material: {f"{m['name']}.txt": dump(material.result)[:300] for m in material.result.models}
    )
    monkeypatch.setitem(FORMATS, "pictures", writer)


@pytest.mark.parametrize("make", [lambda p: p.write_text("mine"), Path.mkdir, lambda p: p.symlink_to("nowhere")])
@pytest.mark.parametrize("command", ["run", "render"])
def test_a_foreign_file_in_the_way_stops_everything(tmp_path, monkeypatch, capsys, command, make):
    monkeypatch.chdir(tmp_path)
    source = config_file(tmp_path / "c.yaml") if command == "run" else night(tmp_path / "other", 1).run
    make(tmp_path / "metrics.csv")
    before = contents(tmp_path)
    assert dispatch([command, str(source), "--out", ".", "--format", "md,csv"]) == 2
    assert "metrics.csv" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_our_file_is_the_users_once_they_change_it(tmp_path):
    night(tmp_path, 1, formats=["md"])
    for name in ("summary.md", "index.html"):
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(b"report", b"REPORT"))
    edited = {name: (tmp_path / name).read_bytes() for name in ("summary.md", "index.html")}
    with pytest.raises(evalreport.InputError, match=r"summary\.md"):
        night(tmp_path, 2, formats=["md"])
    night(tmp_path, 2)
    assert {name: (tmp_path / name).read_bytes() for name in edited} == edited


def test_a_config_beside_its_reports_is_not_taken_for_its_copy(tmp_path):
    path = config_file(tmp_path / "config.yaml", output={"dir": "."})
    assert [dispatch(["run", str(path), "--format", "json"]) for _ in range(2)] == [0, 0]
    assert path.read_bytes() == (run_folders(tmp_path)[0] / "config.yaml").read_bytes()


def test_render_writes_twice_to_one_folder(tmp_path):
    for day in (1, 2):
        evalreport.write(evalreport.load(night(tmp_path / "runs", day).run), tmp_path / "out", ["json", "md"])
    assert saved(tmp_path / "out")["period"] == "2026-03-02"


def test_files_in_a_subfolder_are_replaced_removed_and_pruned(tmp_path, pictures):
    first = night(tmp_path, 1, formats=["pictures"]).run
    (tmp_path / "pictures" / "mine.txt").write_text("mine")
    night(tmp_path, 2, formats=["pictures"], names=("old", "newer"), output={"keep": 1})
    assert {file.name for file in (tmp_path / "pictures").iterdir()} == {"old.txt", "newer.txt", "mine.txt"}
    assert not first.exists()
    (tmp_path / "pictures" / "mine.txt").unlink()
    night(tmp_path, 3)
    (tmp_path / "pictures").write_text("a file of that name")
    with pytest.raises(evalreport.InputError, match="pictures"):
        night(tmp_path, 4, formats=["pictures"])


def test_pruning_leaves_what_the_user_added_or_changed_and_goes_on(tmp_path):
    signed, rendered = (night(tmp_path, day, formats=["md"]).run for day in (1, 2))
    (signed / "signoff.txt").write_text("approved")
    (signed / "summary.md").write_bytes((signed / "summary.md").read_bytes().swapcase())
    evalreport.write(evalreport.load(rendered), rendered, ["csv"])
    newest = night(tmp_path, 3, output={"keep": 1}).run
    assert run_folders(tmp_path) == [signed, newest]
    assert {file.name for file in signed.iterdir()} == {"signoff.txt", "summary.md"}
    assert night(tmp_path, 4).result.history["notes"] == []


@pytest.mark.parametrize("removable", [True, False])
def test_a_file_that_cannot_be_replaced_is_removed_or_named(tmp_path, removable):
    night(tmp_path, 1, formats=["csv", "md"])

    def refusing(call):
        def refuse(*paths, **options):
            if Path(paths[-1]) == tmp_path / "metrics.csv":
                raise PermissionError(13, "in use by another program")
            return call(*paths, **options)

        return refuse

    with (
        patch("os.replace", refusing(os.replace)),
        patch("os.unlink", os.unlink if removable else refusing(os.unlink)),
        pytest.raises(evalreport.RunError, match=r"metrics\.csv .*" + ("missing" if removable else "OUT OF DATE")),
    ):
        night(tmp_path, 2, formats=["csv", "md"])
    assert (tmp_path / "metrics.csv").exists() != removable
    assert (tmp_path / "summary.md").read_bytes() == (run_folders(tmp_path)[-1] / "summary.md").read_bytes()
    night(tmp_path, 3, formats=["csv", "md"])


class Crash(BaseException):
    pass


@cache
def evaluated(name, keep):
    return evalreport.evaluate(config(predictions(rows=40), name=name, output={"keep": keep}), history="memory://none")


CRASH = st.none() | st.integers(0, 14)
SOME_FORMATS = st.sets(st.sampled_from(["csv", "junit"])).map(sorted)
NAMES = st.sampled_from(["metrics.csv", "junit.xml", "index.html", "config.yaml", "signoff.txt", "notes/a.txt"])
STEP = st.one_of(
    st.tuples(
        st.just("run"), st.sampled_from([("a", 1), ("b", 2), ("c", None)]), st.integers(1, 5), SOME_FORMATS, CRASH
    ),
    st.tuples(st.just("render"), st.integers(0, 3), SOME_FORMATS, CRASH),
    st.tuples(st.just("user"), st.integers(0, 3), NAMES),
)


@pytest.mark.parametrize("kind", [Disk, Bucket])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(steps=st.lists(STEP, min_size=5, max_size=12))
def test_any_sequence_keeps_the_users_bytes_and_each_configs_runs(kind, steps):
    with tempfile.TemporaryDirectory() as scratch:
        out = scratch if kind is Disk else f"memory://{uuid.uuid4().hex}"
        files, root = fsspec.url_to_fs(out, **({"auto_mkdir": True} if kind is Disk else {}))
        files.pipe(f"{root}/README", b"mine")
        foreign, runs = {f"{root}/README": b"mine"}, {}
        for action, *details in [*steps, ("run", ("a", 1), 6, [], None)]:
            places = [root, *(f"{root}/runs/{run}" for run in runs)]
            writer = done = None
            if action == "user":
                path = f"{places[details[0] % len(places)]}/{details[1]}"
                foreign[path] = uuid.uuid4().bytes
                files.pipe(path, foreign[path])
            elif action == "render":
                place, formats, crash = details
                loaded = evalreport.load(run_folders(Path(__file__).with_name("format_1"))[0])
                write(kind, crash, loaded, out + places[place % len(places)].removeprefix(root), formats, foreign)
            else:
                (writer, keep), day, formats, crash = details
                result = replace(evaluated(writer, keep), period=f"2026-03-0{day}")
                done = write(kind, crash, result, out, formats, foreign)

            assert {path: files.cat(path) for path in foreign} == foreign
            table = evalreport.history(out)  # a damaged run would warn, which fails a test
            before, runs = runs, {row.run: (row.name, row.period) for row in table.itertuples()}
            assert {before[run][0] for run in before.keys() - runs.keys()} <= {writer} - {"c"}
            for name, period in before.values():
                assert any(other == name and later >= period for other, later in runs.values())
            if done:
                assert files.cat(f"{root}/result.json") == files.cat(f"{root}/runs/{Path(done.run).name}/result.json")
                assert not keep or [name for name, _ in runs.values()].count(writer) <= max(keep, 2)
        assert done


def write(kind, crash, result, out, formats, foreign):
    """Dies just before its nth change to the folder, if it gets that far. Only a foreign file may get it refused."""
    changes = count()

    def mortal(call):
        def change(*arguments):
            if next(changes) == crash:
                raise Crash
            return call(*arguments)

        return change

    methods = {name: mortal(getattr(kind, name)) for name in ("put", "delete", "move_out")}
    with patch.multiple(kind, **methods), suppress(Crash):
        try:
            return evalreport.write(result, out, formats)
        except evalreport.InputError as refusal:
            assert "stored run" in str(refusal) or any(Path(path).name in str(refusal) for path in foreign)
    return None


def test_an_edited_result_at_the_top_is_refused_like_a_stored_one(tmp_path):
    night(tmp_path, 1)
    assert evalreport.load(tmp_path).period == "2026-03-01"
    (tmp_path / "result.json").write_text((tmp_path / "result.json").read_text().replace("2026-03-01", "2026-03-02"))
    with pytest.raises(evalreport.InputError, match="Restore it"):
        evalreport.load(tmp_path)


def test_an_empty_out_is_not_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config_file(tmp_path / "c.yaml")
    assert dispatch(["run", "c.yaml", "--out", ""]) == 2
    assert not (tmp_path / "runs").exists()


def test_render_names_the_files_that_are_still_another_runs(tmp_path, capsys):
    earlier, latest = (night(tmp_path, day).run for day in (1, 2))
    for run, is_named in [(latest, False), (earlier, True)]:
        assert dispatch(["render", str(run), "--out", str(tmp_path), "--format", "md"]) == 0
        assert ("also holds result.json, from another run" in capsys.readouterr().err) == is_named
