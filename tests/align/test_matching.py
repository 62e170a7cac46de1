from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest

from evalreport.align import read as reading
from evalreport.align.facts import settle, survey
from evalreport.align.parts import parts_of
from evalreport.align.roles import readings, wanted_kind
from evalreport.align.rows import align
from evalreport.buffers import from_numpy
from evalreport.config import load
from evalreport.errors import InputError
from evalreport.files.sources import read_table
from tests.made_up import read_predictions


def by_id(rows):
    columns = [rows.truth, rows.units, *rows.slices, *(output.scores for output in rows.outputs)]
    return dict(zip(map(str, rows.ids.to_pylist()), zip(*columns, strict=True), strict=True))


def frames(seed, spell):
    rng = np.random.default_rng(seed)
    truth = pd.DataFrame({"id": [spell(i) for i in range(300)], "label": rng.integers(0, 2, 300)})
    truth["region"] = rng.choice(["n", "s", None], 300)
    models = [truth[["id"]].assign(score=rng.random(300)).sample(280, random_state=rng) for _ in range(2)]
    return truth.sample(290, random_state=rng), *models


def config_of(truth, a, b):
    keys = {"task": "binary", "missing": "drop", "unlabelled": "drop", "slices": ["region"]}
    return load(keys | {"truth": truth, "models": {"a": a, "b": b}})


@pytest.mark.parametrize("spell", [int, lambda i: i * 10**15, "row-{}".format, lambda i: str(i) if i else "x"])
def test_the_join_equals_pandas_and_row_order_changes_nothing(spell):
    truth, a, b = frames(0, spell)
    predictions, rows = read_predictions(config_of(truth, a, b))
    merged = truth.merge(a, on="id").merge(b, on="id")
    expected = {str(row.id): (row.label, row.score_x, row.score_y) for row in merged.itertuples()}
    assert {key: (row[0], *row[-2:]) for key, row in by_id(rows).items()} == expected
    assert predictions.unlabelled == len({*a.id, *b.id} - {*truth.id})
    assert [model.dropped for model in predictions.models] == [len({*truth.id} - {*frame.id}) for frame in (a, b)]
    shuffled = (frame.sample(frac=1, random_state=1) for frame in (truth, a.astype({"id": str}), b))
    again, rows_again = read_predictions(config_of(*shuffled))
    assert (by_id(rows_again), again.slicings) == (by_id(rows), predictions.slicings)


@pytest.mark.parametrize("long", [False, True])
def test_partitions_aligned_alone_add_up_to_the_whole(long):
    truth, a, b = frames(1, int)
    config = config_of(truth, a, b)
    if long:
        one = {
            "models": load({"task": "binary", "models": pd.concat([a.assign(model="a"), b.assign(model="b")])}).models
        }
        config = config.model_copy(update=one)
    lone = min({*truth.id} & {*a.id} - {*b.id})

    def partition(number, runs=()):
        parts = []
        for r in readings(config):
            table = read_table(r.source.path, r.keys, config.folder, partial(wanted_kind, [r]))
            ids = table.ids("id").to_numpy()
            own = table.take(from_numpy(np.flatnonzero(np.where(ids == lone, 2, ids % 2) == number)))
            parts += parts_of(own, r, r.resolve(table.name, table.header), runs)
        return parts

    seen = Counter()
    for number in range(4):  # the third lacks a model, and the last is empty
        seen.update(survey(partition(number)))
    facts = settle(config, seen)
    pieces = [align(config, partition(number, facts.trainings), facts) for number in range(4)]
    predictions, rows = read_predictions(config)
    assert {key: row for piece, _ in pieces for key, row in by_id(piece).items()} == by_id(rows)
    assert sum(counts.dropped for _, counts in pieces) == predictions.dropped > 0
    assert sum(counts.unlabelled for _, counts in pieces) == predictions.unlabelled > 0


def test_an_id_of_several_columns(read):
    a, b = "u,v,label,score x|y,z,1,0.1 x,y|z,0,0.2 1,2,1,0.3", "v,u,score 2.0,1,0.6 y|z,x,0.5 z,x|y,0.4"
    assert read("columns: {id: [u, v]}", a=a, b=b)[1].outputs[1].scores.tolist() == [0.4, 0.5, 0.6]


def test_a_file_that_models_share_is_read_once(read, monkeypatch):
    reads = []
    monkeypatch.setattr(reading, "read_table", lambda *args: reads.append(args[0]) or read_table(*args))
    models = "models: {p: {path: a.csv, columns: {score: p}}, q: {path: a.csv, columns: {score: q}}}"
    predictions, rows = read(models + "\ntruth: a.csv\ncolumns: {label: y}", a="y,p,q 1,0.1,0.2 0,0.3,0.4")
    assert (reads, predictions.matched_by, rows.ids.to_pylist()) == (["a.csv"], "position", [1, 2])


def test_match_position_overrides_ids(read):
    _, rows = read("match: position", t="id,label 1,1 1,0", a="id,score 9,0.1 8,0.2")
    assert rows.outputs[0].scores.tolist() == [0.1, 0.2] and len(set(rows.units)) == 2


def test_a_submission_may_share_the_label_s_column_name(read):
    _, rows = read("columns: {label: target, score: target}", t="id,target 1,1 2,0", a="id,target 2,0.1 1,0.2")
    assert rows.outputs[0].scores.tolist() == [0.2, 0.1]


def test_a_model_s_blank_label_does_not_contradict_the_truth(read):
    assert read("", t="id,label 1,1 2,0", a="id,label,score 1,,0.5 2,0,0.5")[0].rows == 2


def test_label_null_at_the_top_level_lets_the_truth_settle_it(read):
    _, rows = read("columns: {label: null}", t="id,label 1,1 2,0", a="id,label,score 1,0,0.5 2,1,0.5")
    assert rows.truth.tolist() == [True, False]


def test_missing_multilabel_answers_are_wrong_for_every_class(read):
    predictions, rows = read("task: multilabel\nmissing: wrong", t="id,label 1,x 2,y", a="id,prediction 1,x")
    assert rows.outputs[0].predicted.tolist() == [[1, 0], [1, 0]]
    assert "1 of 2 answers" in predictions.findings[0]["text"]


def test_missing_wrong_accepts_complete_scores(read):
    assert read("missing: wrong", a="id,label,score 1,1,0.5 2,0,0.5")[0].rows == 2


def test_a_label_that_one_model_lacks_comes_from_another(read):
    files = {"a": "id,label,prediction 1,1,1 2,0,0 3,,1", "b": "id,label,prediction 1,1,1 2,, 3,,1"}
    predictions, rows = read("unlabelled: drop\nmissing: wrong", **files)
    assert (predictions.unlabelled, rows.outputs[1].predicted.tolist()) == (1, [True, True])


@pytest.mark.parametrize("rows", ["0.950;948.213", "950;948.213 7.25;7"])
def test_three_decimals_are_not_ambiguous_without_cause(read, rows):
    assert read("task: regression", a=f"label;prediction {rows}")[1].outputs[0].predicted[0] == 948.213


@pytest.mark.parametrize(
    ("config", "cells"), [("classes: [clear, haze]", ("clear haze", "haze")), ("", ("AF (atrial)|b", "b"))]
)
def test_lists_without_brackets_may_be_blank(read, config, cells):
    text = "label,prediction,id\n" + "".join(f"{cell},{cell},{row}\n" for row, cell in enumerate([*cells, ""]))
    assert read(f"task: multilabel\n{config}", a=text)[1].truth.tolist() == [[1, 1], [0, 1], [0, 0]]


A = "id,label,score 1,1,0.5 2,0,0.5"


@pytest.mark.parametrize(
    ("config", "files", "words"),
    [
        ("", {"a": A + " 1.0,1,0.5"}, 'line 4.*"1" is repeated.*line 2'),
        ("", {"a": A + " 1,1,0.5"}, r"\{repeat: seed\}.*\{id: \[a, b\]\}.*too narrow"),
        ("", {"a": A + " ,1,0.5"}, "line 4.*id is blank"),
        ("", {"a": A, "b": A + " 3,1,0.5"}, '"a" has no row for the id "3", which is at b.csv, line 4'),
        ("", {"t": "id,label 1,1 02,0", "a": A}, 'a.csv, line 3.*"2"(.|\n)*unlabelled'),
        ("", {"a": A, "b": "id,label,score 2,1,0.5 1,1,0.5"}, 'id "2":\n.*a.csv, line 3.*"0"\n.*b.csv, line 2.*"1"'),
        ("", {"t": "id,label 1,1 2,0", "a": "id,label,score 1,7,0.5 2,0,0.5"}, '"7"(.|\n)*label: null'),
        ("", {"a": A, "b": "score 0.5 0.5"}, "match: position"),
        ("", {"a": A, "b": "label,score 0,0.5 1,0.5"}, "row 1(.|\n)*by position"),
        ("", {"a": A, "b": "id,label,score 2,1,0 1,0,0", "c": "label,score 1,0 0,0"}, "same order"),
        ("", {"t": "label 1 0", "a": "label,score ,0.1 ,0.9"}, "a.csv, line 2.*blank(.|\n)*match: position"),
        ("unlabelled: drop", {"a": A, "b": "id,label,score 1,1,0.5 2,,"}, 'b.csv, line 3.*score of the model "b"'),
        ("task: regression", {"a": "label,prediction 1,1 2,1e308"}, "line 3.*overflow"),
        ("task: regression", {"a": "label;prediction 950;1 1.200;1"}, 'line 3.*"1.200" is ambiguous'),
        ("task: regression", {"a": "label;prediction" + " 9;9" * 200 + " 1.200;1"}, '"1.200" is ambiguous'),
        ("positive: Spam", {"a": 'label,score Spam,"[0.9,0.1]" ham,"[0.1,0.9]"'}, "scikit-learn.*`classes`"),
        ("task: multilabel", {"a": "label,prediction\nclear haze,haze\n"}, '"clear haze" may be one class'),
        ("task: regression", {"a": "label;prediction\n950 €;1\n1.200 €;1\n"}, "line 3.*ambiguous"),
        ("task: multiclass\nmodels: {a: a.jsonl}", {"a.jsonl": '{"label":["x"],"prediction":"x"}'}, "multilabel"),
        ("match: id", {"a": "label,score 1,0.5"}, "no id column"),
        ("match: position\nmissing: drop", {"a": A, "b": "score 0.5"}, "1 rows.*has 2"),
        ("missing: wrong", {"t": "id,label 1,1 2,0 3,0", "a": A}, "but not a score"),
        ("missing: wrong", {"a": "label,prediction,score 1,1,0.5 0,,"}, "line 3(.|\n)*score: null"),
        ("missing: drop", {"a": A, "b": "id,label,score 3,1,0.5"}, "No row"),
        ("columns: {id: key}", {"a": A}, 'no column "key"'),
        ("task: regression", {"a": "label,prediction 1.00001,1", "b": "label,prediction 1,1"}, "1.00001"),
    ],
)
def test_refusals(read, config, files, words):
    with pytest.raises(InputError, match=words):
        read(config, **files)


def test_a_blank_line_in_a_lone_column_never_shifts_the_rows(read):
    assert read("match: position", t="label 1 0 1", a="prediction\n1\n\n0\n1\n\n")[0].rows == 3
    assert read("match: position", t="label\n\n1\n\n0\n\n1\n", a="prediction\n\n1\n\n0\n\n1\n")[0].rows == 3
    for truth in ("label 1 0 1 0", "label\n1\n0\n\n0\n"):
        with pytest.raises(InputError, match=r"a\.csv.*blank line"):
            read("match: position", t=truth, a="prediction\n1\n\n0\n1\n")


def test_a_blank_score_in_a_lone_column_is_not_skipped(read):
    gapped, whole = "score\n1\n\n0\n1\n", "score 1 0 1"
    pattern = "task: scored\nmatch: position\nmodels: runs/{model}.csv"
    with pytest.raises(InputError, match="blank line"):
        read("task: scored", a=gapped)
    with pytest.raises(InputError, match="blank line"):
        read(pattern, {"runs/x.csv": gapped, "runs/y.csv": gapped})
    assert read(pattern, {"runs/x.csv": gapped, "runs/y.csv": whole})[0].rows == 3


def test_a_no_break_space_is_a_space(read):
    files = {"t": "id,label\n1,sea\xa0lion\n2,cat\n3,eel\n", "a": "id,prediction\n1,sea lion\n2,cat\n3,eel\n"}
    predictions, rows = read("task: multiclass", **files)
    assert predictions.classes == ("cat", "eel", "sea lion")
    assert rows.outputs[0].predicted.tolist() == rows.truth.tolist()


def test_id_columns_may_be_listed_in_any_order(read):
    config = "truth: {path: t.csv, columns: {id: [u, i]}}\ncolumns: {id: [i, u]}"
    _, rows = read(config, t="u,i,label 1,2,1 2,1,0", a="u,i,score 1,2,0.9 2,1,0.1")
    assert rows.outputs[0].scores.tolist() == [0.9, 0.1]
