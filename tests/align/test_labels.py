"""Labels that are none, and scores that are not what the config says. Each refusal has a valid neighbour."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import evalreport
from evalreport.errors import InputError

MULTI, LABELS = "task: multiclass\n", "task: multilabel\n"
DECIDED = "label,prediction,score "
BY_CLASS = 'columns: {label: "y_{class}", prediction: "p_{class}"}\n'


@pytest.mark.parametrize("marker", ["-1", "-100", "-100.0", "-", "?", "\\N", "NA", "None"])
def test_a_marker_that_no_model_answers_asks_what_it_is(read, marker):
    rows = f"label,prediction x,x y,y {marker},x"
    with pytest.raises(InputError, match=r"`classes: \[.*`ignore: "):
        read(MULTI, a=rows)
    ignored, _ = read(MULTI + f"ignore: ['{marker}']", a=rows)
    assert (ignored.classes, ignored.rows, ignored.unlabelled) == (("x", "y"), 2, 1)
    assert read(MULTI + f"classes: [x, y, '{marker}']", a=rows)[0].rows == 3
    assert read(MULTI, a=rows, b=f"label,prediction x,x y,{marker} {marker},x")[0].rows == 3


def test_a_marker_with_a_score_is_a_class(read):
    by_name = read(MULTI + 'columns: {score: "p{class}"}', a="label,p-1,p0,p1 -1,0,1,0 0,0,1,0 1,0,0,1")
    in_lists = read(MULTI, a="label,score -1,0|1|0 0,0|1|0 1,0|0|1")
    assert by_name[0].classes == in_lists[0].classes == ("-1", "0", "1")


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("ignore: -1", {"a": "label,score 1,0.9 -1.0, 0,0.1"}),
        ("ignore: -100", {"a": "label,prediction 1,1 -100,-100 0,0"}),
        ("ignore: -1", {"t": "id,label 1,1 2,-1 3,0", "a": "id,score 3,0.1 1,0.9"}),
        ("task: regression\nignore: -999", {"a": "label,prediction 1,1 -999,5 0,0"}),
        ("task: regression\nignore: ['?']", {"a": "label,prediction 1,1 ?,5 0,0"}),
        ("task: regression\nignore: NA", {"a": "label,prediction 1,1 NA,5 0,0"}),
        (LABELS + "ignore: ['?']", {"a": "label,prediction x|y,x ?,y y,y"}),
        (LABELS + "ignore: -100", {"a": "label,prediction [0|1],[0] [-100],[1] [2],[2]"}),
        (LABELS + BY_CLASS + "ignore: -1", {"a": "y_a,y_b,p_a,p_b 1,0,1,1 -1,-1,0,0 0,1,0,0"}),
    ],
)
def test_ignored_rows_are_counted_as_unlabelled(read, config, files):
    predictions, _ = read(config, **files)
    assert (predictions.rows, predictions.unlabelled) == (2, 1)


@pytest.mark.parametrize(
    ("config", "refused", "words", "neighbour"),
    [
        ("ignore: -1", "label,score 1,1 -1,1 ,1 0,0", "line 4.*blank.*1 of 4", "label,score 1,1 -1,1 0,0"),
        (MULTI, "label,prediction 0,0 1,1 \\N,1", "`classes`.*`ignore`", "label,prediction 0,0 1,1"),
        (LABELS, "label,prediction a;b,a \\N,b", "`classes: .*`ignore: ", "label,prediction a;b,a;\\N \\N,b"),
        (LABELS + BY_CLASS, "y_a,p_a 1,1 0,1 -1,0", "`ignore: ", "y_a,y_b,p_a,p_b 1,0,1,1 -1,1,0,0"),
        (LABELS + "classes: [a, b]", "label,score [1|0],1|0 [-1|1],1|0", "`ignore: ", "label,score [1|-1],1|0"),
        (LABELS + BY_CLASS + "ignore: -1", "y_a,y_b,p_a,p_b -1,,1,1", "unlabelled", "y_a,y_b,p_a,p_b -1,1,1,1"),
        (MULTI + "scores: logit", "label,score 0,0.7|0.3 1,0.2|0.8", "`scores: ", "label,score 0,0.7|0.3 1,0.2|0.9"),
        ("scores: logit", "label,score 0,[0.7|0.3] 1,[0.2|0.8]", "`scores: ", "label,score 0,0.3 1,0.8"),
        ("scores: logit", "label,score" + " 0,0.3 1,0.8" * 15, "`scores: ", "label,score" + " 0,0.3 1,1.8" * 15),
        ("scores: logit", "label,score" + " 0,0 1,1" * 15, "`scores: ", "label,score" + " 0,0 1,0" * 15),
        (
            LABELS + "classes: [a, b]\nscores: logit",
            "label,score" + " a,0.9|0.3 b,0.2|0.6" * 15,
            "`scores: ",
            "label,score" + " a,0.9|-0.3 b,0.2|0.6" * 15,
        ),
        ("", "label,prediction,score 1,1,0.6 0,0,0.9", "confidence", "label,prediction,score 1,1,0.9 0,0,0.6"),
        ("", "label,prediction,score 1,1,1 0,0,1", "confidence", "label,prediction,score 1,1,0.6 0,0,0.9 0,0,0.4"),
        ("threshold: 0.7", DECIDED + "1,1,0.6 0,0,0.9", "confidence", DECIDED + "1,1,0.9 0,0,0.6 0,?,0.95 1,,0.5"),
        ("threshold: {maximize: f1}", DECIDED + "1,1,0.6 0,0,0.9", "confidence", DECIDED + "1,0.3,0.6 0,2.5,0.9"),
        ("", "label,score 1,1.0002 0,0", "not a probability", "label,score 1,1.0001 0,-0.0001"),
        (MULTI, "label,prediction 1.1,1.1 1.10,1.1", "one class or two", "label,prediction 1,1 1.0,2 2.0,2"),
        (MULTI, "label,prediction [1|1],0", "multilabel", "label,prediction [1|0],0"),
        (MULTI + 'columns: {label: "y_{class}"}', "y_a,y_b,prediction 1,1,a", "several", "y_a,y_b,prediction 1,0,a"),
    ],
)
def test_a_refusal_and_its_valid_neighbour(read, config, refused, words, neighbour):
    def spaced(rows):
        return rows.replace(" ", "\n").replace("|", " ") + "\n"

    with pytest.raises(InputError, match=f"(?s){words}"):
        read(config, a=spaced(refused))
    assert read(config, a=spaced(neighbour))[0].rows


@pytest.mark.parametrize(("kind", "classes"), [(str, "\nclasses: [1, 10, 2]"), (int, "")])
def test_labels_typed_as_text_do_not_say_the_order_of_lists(read, kind, classes):
    lines = "".join(json.dumps({"label": kind(label), "score": [1, 0, 0]}) + "\n" for label in (1, 10, 2))
    config = MULTI + "models: {a: a.jsonl}"
    if classes:
        with pytest.raises(InputError, match="`classes`"):
            read(config, {"a.jsonl": lines})
    assert read(config + classes, {"a.jsonl": lines})[0].classes == (("1", "10", "2") if classes else ("1", "2", "10"))


def test_one_hot_truths(read):
    by_column = read(MULTI + 'columns: {label: "y_{class}"}', a="y_b,y_a,prediction 1,0,b False,True,b")
    in_lists = read(MULTI + "classes: [a, b]", a='label,prediction "[0,1]",b "[1.0,0.0]",b')
    assert by_column[1].truth.tolist() == in_lists[1].truth.tolist() == [1, 0]
    truth = {"path": np.eye(2)[[1, 0, 1]], "header": "label"}
    config = {"task": "binary", "match": "position", "truth": truth, "models": {"m": np.array([0.9, 0.1, 0.2])}}
    assert evalreport.evaluate(config).estimate("m", "recall")["value"] == 0.5


def test_classes_may_share_a_name(read):
    predictions, rows = read(
        "classes: {0: ham, 1: spam, LABEL_0: ham, LABEL_1: spam}", a="label,prediction 0,LABEL_1 1,1"
    )
    assert (predictions.classes, rows.outputs[0].predicted.tolist()) == (("ham", "spam"), [True, True])


def test_probabilities_past_1_keep_their_order_and_are_clipped_for_the_losses():
    frame = pd.DataFrame({"label": [1, 0, 1, 0], "score": [1.00001, 1.0, -0.00001, 0.2]})
    result = evalreport.evaluate({"task": "binary", "models": {"m": frame}})
    assert result.estimate("m", "roc_auc")["value"] == metrics.roc_auc_score(frame.label, frame.score)
    for name, loss in (("brier", metrics.brier_score_loss), ("log_loss", metrics.log_loss)):
        assert result.estimate("m", name)["value"] == pytest.approx(loss(frame.label, frame.score.clip(0, 1)))


@pytest.mark.parametrize("form", ["columns", "blanks", "lists"])
def test_an_unknown_cell_is_left_out_for_its_class_alone(form):
    random = np.random.default_rng(0)
    truth, weights = random.random((300, 3)) < 0.4, random.gamma(2, size=300)
    scores, known = (truth * 0.3 + random.random((300, 3)) * 0.7), random.random((300, 3)) < [2, 0.7, 0.4]
    labels = np.where(known, truth, np.nan if form == "blanks" else -1)
    frame = pd.DataFrame(labels, columns=["y_a", "y_b", "y_c"]).assign(
        label=list(labels), score=list(scores), w=weights
    )
    config = {"task": "multilabel", "classes": list("abc"), "models": {"m": frame}, "costs": {"fp": 1, "fn": 1}}
    config |= {"unlabelled": "drop"} if form == "blanks" else {"ignore": [-1]}
    config["columns"] = {"weight": "w", "label": "label" if form == "lists" else "y_{class}"}
    result = evalreport.evaluate(config)
    each = np.broadcast_to(weights[:, None], truth.shape)
    for name, cells in [*((name, known & (np.arange(3) == at)) for at, name in enumerate("abc")), (None, known)]:
        y, s, w = truth[cells], scores[cells], each[cells]
        expected = {
            "roc_auc": metrics.roc_auc_score(y, s, sample_weight=w),
            "average_precision": metrics.average_precision_score(y, s, sample_weight=w),
            "f1": metrics.f1_score(y, s >= 0.5, sample_weight=w),
            "specificity": metrics.recall_score(~y, s < 0.5, sample_weight=w),
        }
        for metric, value in expected.items():
            rows = (row for row in result.estimate_rows if row["class"] == name and row["slice"] is None)
            found = next(row for row in rows if row["metric"] == (metric if name else f"{metric}_micro"))
            assert found["value"] == pytest.approx(value)
    wrong = (truth != (scores >= 0.5)) & known
    assert result.estimate("m", "subset_accuracy")["value"] == pytest.approx(np.average(~wrong.any(1), weights=weights))
    assert result.estimate("m", "hamming_loss")["value"] == pytest.approx(each[wrong].sum() / each[known].sum())
    assert result.estimate("m", "cost")["value"] == pytest.approx(each[wrong].sum() / weights.sum())


def test_a_threshold_rule_sees_only_the_known_cells():
    frame = pd.DataFrame({"y_a": [1, 1, -1, -1, -1, 0], "y_b": [1, 0] * 3, "p_a": [0.9, 0.4, 0.6, 0.6, 0.6, 0.1]})
    columns, rule = {"label": "y_{class}", "score": "p_{class}"}, {"maximize": "f1", "fit_on": "all"}
    config = {"task": "multilabel", "columns": columns, "threshold": rule, "ignore": -1}
    result = evalreport.evaluate(config | {"models": {"m": frame.assign(p_b=frame.y_b)}})
    assert result.estimate("m", "f1_macro")["value"] == 1


def test_ignore_is_refused_where_there_are_no_labels_for_it_to_leave_out(read):
    with pytest.raises(InputError, match="`ignore` has no meaning in a scored task"):
        read("task: scored\nignore: -1", a="id,score a,1 b,-1")
