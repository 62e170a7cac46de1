"""`evalreport.compare`, on what people hold in a notebook."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, log_loss, r2_score, recall_score, roc_auc_score

from evalreport import InputError, compare
from tests.files.layouts import overall
from tests.init.drafts import ROWS, amounts, binary, features, multiclass

Y, SCORE = binary()
AUC = {"new": approx(roc_auc_score(Y, SCORE))}
INDEX = pd.Index(np.random.default_rng(0).permutation(1000)[:ROWS])


class Tensor:
    """As PyTorch's behave: one that tracks gradients, or lies on a GPU, refuses to become an array."""

    def __init__(self, values, tracked=True, on_gpu=False):
        self.values, self.tracked, self.on_gpu = values, tracked, on_gpu

    def detach(self):
        return Tensor(self.values, False, self.on_gpu)

    def __array__(self, dtype=None, copy=None):
        if self.tracked or self.on_gpu:
            raise (RuntimeError if self.tracked else TypeError)("can't convert this tensor to numpy")
        return self.values


FORMS = {
    "array": np.asarray,
    "list": lambda values: values.tolist(),
    "column vector": lambda values: values[:, None],
    "Series": lambda values: pd.Series(values, INDEX),
    "frame": lambda values: pd.DataFrame({"anything": values}),
    "Polars": pl.Series,
    "Arrow": pa.array,
    "tensor": Tensor,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_of_a_column(form):
    assert overall(compare(form(Y), {"new": form(SCORE)}), "roc_auc") == AUC


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, Tensor, np.asfortranarray])
def test_each_form_of_a_matrix_beside_one_score_and_decisions(form):
    models = {"old": 1 * (SCORE > 0.7), "one": SCORE, "new": form(np.c_[1 - SCORE, SCORE])}
    result = compare(Y == 1, models)
    expected = {"old": recall_score(Y, SCORE > 0.7)} | dict.fromkeys(["one", "new"], recall_score(Y, SCORE > 0.5))
    assert (result.baseline, overall(result, "recall")) == ("old", approx(expected))


@pytest.mark.parametrize("classes", [["cat", "Other", "dog"], [10, 2, 1], [1, 2, 3]])
def test_predict_probas_columns_are_the_classes_as_scikit_learn_sorts_them(classes):
    codes, logits = multiclass()
    y = np.array(classes)[codes]
    model = LogisticRegression().fit(logits, y)
    named = pd.DataFrame(model.predict_proba(logits), columns=model.classes_).iloc[:, ::-1]
    result = compare(y, {"matrix": model.predict_proba(logits), "frame": named})
    expected = approx(log_loss(y, model.predict_proba(logits)))
    assert overall(result, "log_loss") == {"matrix": expected, "frame": expected}


def test_logits_only_rank_until_they_are_named():
    y, logits = multiclass()
    result = compare(y, {"net": Tensor(logits.astype(np.float32))})
    assert overall(result, "accuracy") == {"net": approx(accuracy_score(y, logits.argmax(1)))}
    assert not overall(result, "log_loss")
    named = compare(y, {"net": logits}, scores="logit")
    assert overall(named, "log_loss") == {"net": approx(log_loss(y, softmax(logits, 1)))}


def test_regression_with_weights_and_slices():
    y, said = amounts()
    table, weight = features(), 1 + np.arange(ROWS) % 3
    result = compare(y, {"new": said}, slices=table[["urban", "age"]], weight=weight, primary="mae")
    assert (result.primary, overall(result, "r2")) == ("mae", {"new": approx(r2_score(y, said, sample_weight=weight))})
    urban = table.urban == 1
    expected = r2_score(y[urban], said[urban], sample_weight=weight[urban])
    assert result.estimate("new", "r2", {"urban": "1"})["value"] == approx(expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, lambda y: pd.DataFrame(y, columns=list("zyx"))])
def test_multilabel(form):
    y, scores = (np.array(part).T for part in zip(*(binary(at, at) for at in range(3)), strict=True))
    result = compare(form(y), {"scores": scores, "ticks": 1 * (scores > 0.7)})
    expected = {name: f1_score(y, scores > cut, average="macro") for name, cut in [("scores", 0.5), ("ticks", 0.7)]}
    assert overall(result, "f1_macro") == approx(expected)


def test_lists_of_classes():
    assert overall(compare([["a", "b"], ["b"]], {"new": [["a"], ["b"]]}), "hamming_loss") == {"new": 0.25}


def test_one_hot_labels_need_the_task():
    y, logits = multiclass()
    with pytest.raises(InputError, match='task="multiclass"'):
        compare(np.eye(3)[y], {"new": logits})
    result = compare(np.eye(3)[y], {"new": logits}, task="multiclass")
    assert overall(result, "accuracy") == {"new": approx(accuracy_score(y, logits.argmax(1)))}


def test_series_are_matched_by_their_index_and_left_unchanged():
    y, shuffled = pd.Series(Y, INDEX), pd.Series(SCORE, INDEX).sort_values()
    region = pd.Series(np.where(SCORE > 0.5, "high", "low"), INDEX, name="region").sort_index()
    result = compare(y, {"new": shuffled}, slices=region)
    assert overall(result, "roc_auc") == AUC and shuffled.is_monotonic_increasing
    assert result.estimate("new", "recall", {"region": "high"})["value"] == 1


@pytest.mark.parametrize(
    ("y", "models"),
    [
        (pd.Series(Y, INDEX), {"new": pd.Series(SCORE)}),
        (pd.Series(Y, INDEX), {"new": pd.Series(SCORE, INDEX + 1)}),
        (pd.Series(Y, np.argsort(INDEX)), {"new": pd.Series(SCORE)}),  # the same numbers, but one has lost its index
        (Y, {"old": pd.Series(SCORE, INDEX), "new": pd.Series(SCORE, INDEX).sort_index()}),
    ],
)
def test_indexes_that_do_not_name_the_same_rows_are_refused(y, models):
    with pytest.raises(InputError, match=r"(?s)index of \"new\".*to_numpy"):
        compare(y, models)


def test_scored_items_need_no_labels():
    result = compare(None, {"old": list(Y == 1), "new": pd.Series(SCORE, INDEX)}, task="scored")
    assert overall(result, "mean") == {"old": approx(Y.mean()), "new": approx(SCORE.mean())}
    urban, weights = features().urban, 1 + Y
    result = compare(None, {"new": SCORE}, task="scored", slices=urban, weight=weights, better="lower")
    expected = np.average(SCORE[urban == 1], weights=weights[urban == 1])
    assert result.estimate("new", "mean", {"urban": "1"})["value"] == approx(expected)


def test_a_gap_in_an_array_is_no_reason_to_drop_rows_unasked():
    with pytest.raises(InputError, match="missing"):
        compare(Y, {"new": np.r_[np.nan, SCORE[1:]]})
    assert compare(Y, {"new": np.r_[np.nan, SCORE[1:]]}, missing="drop").rows == ROWS - 1


@pytest.mark.parametrize(
    ("arguments", "keys", "expected"),
    [
        ((Y, SCORE), {}, "evalreport.compare(y_test, {"),
        ((None, {"new": Y}), {}, 'task="scored")'),
        ((Y, {"new": Y}), {"task": "scored"}, "compare(None, {"),
        ((None, {"old": Y, "new": Y[1:]}), {"task": "scored"}, '"new" has 199 rows, and "old" has 200'),
        ((None, {"new": pd.DataFrame({"id": INDEX, "score": Y})}), {"task": "scored"}, 'evaluate({"task": "scored"'),
        ((Y, {"new": SCORE}), {"task": "ranking"}, 'evaluate({"task": "ranking", "truth"'),
        ((Y, {"new": LogisticRegression()}), {}, "is a model, not its predictions"),
        ((Y, {"new": SCORE[1:]}), {}, '"new" has 199 rows, and y_true has 200'),
        ((Y, {"new": np.zeros((ROWS, 2, 2))}), {}, "shape (200, 2, 2)"),
        ((Y, {"new": Tensor(SCORE, on_gpu=True)}), {}, ".cpu()"),
        ((Y, {"new": [SCORE[:150], SCORE[150:]]}), {}, "concatenate"),
        ((Y, {"new": "preds.csv"}), {}, "evalreport compare FILE"),
        ((Y, {"new": None}), {}, "is a NoneType"),
        ((features(), {"new": SCORE}), {}, "Pass the labels alone"),
        ((SCORE, {"new": Y}), {}, "swapped"),
        ((multiclass()[0], {"new": SCORE}), {}, "Classes need a score each"),
        ((np.array(list("abc"))[multiclass()[0]], {"new": SCORE}), {}, "One score is enough for two classes"),
        ((Y, {"new": SCORE}), {"task": "binry"}, "binary"),
        (([], {"new": []}), {}, "no rows"),
        ((Y, {"new": SCORE}), {"slices": ["region"]}, 'slices=X_test[["region"]]'),
        ((Y, {"new": SCORE}), {"primry": "f1"}, "primary"),
        ((np.array(["b", "a"])[Y], {"new": np.array(["b", "a"])[Y]}), {}, "positive='a'"),
    ],
)
def test_a_wrong_argument_shows_the_right_call(arguments, keys, expected):
    with pytest.raises(InputError) as raised:
        compare(*arguments, **keys)
    assert expected in str(raised.value)
