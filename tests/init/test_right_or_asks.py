"""Layouts whose names mislead. Each draft gives scikit-learn's value, or asks and then gives it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.metrics import accuracy_score, f1_score, log_loss, r2_score, recall_score, roc_auc_score

import evalreport
from tests.init.drafts import CONFIG, ROWS, amounts, asked, binary, choose, drafted, features, multiclass, values

PETS = np.array(["cat", "dog", "eel"])
MOODS = np.array(["negative", "positive"])


def lines(cells):
    return "".join(f"{cell}\n" for cell in cells)


def test_a_target_among_features_is_the_column_that_the_predictions_are_near():
    y, said = amounts()
    drafted({"a.csv": features().assign(charges=y, prediction_label=said)})
    assert values("r2") == {"a": approx(r2_score(y, said))}


def test_two_columns_that_the_predictions_are_near_are_asked_about():
    y, said = amounts()
    draft = drafted({"a.csv": features().assign(last_year=amounts(5)[1].round(1), charges=y, prediction_label=said)})
    assert asked(draft) == {"columns.label": ["charges", "last_year"]}


def test_columns_for_each_class_that_end_in_their_role_are_multilabel():
    runs = {name: binary(at, truth=at) for at, name in enumerate(["toxic", "rude", "spam"])}
    table = pd.DataFrame()
    for name, (y, score) in runs.items():
        table = table.assign(**{f"{name}_true": y, f"{name}_pred": 1 * (score > 0.7), f"{name}_proba": score})
    drafted({"a.csv": table})
    y, score = (np.array(part).T for part in zip(*runs.values(), strict=True))
    assert values("f1_macro") == {"a": approx(f1_score(y, score > 0.7, average="macro"))}


def numbered(ids, truth):
    """runs/<model>/<number>/predictions.csv"""
    files = {}
    for at, model in enumerate(["forest", "linear"]):
        for number in range(3):
            y, score = binary(10 * at + number, truth(number))
            key = {} if ids is None else {"id": ids(number)}
            files[f"runs/{model}/{number}/predictions.csv"] = pd.DataFrame(key | {"label": y, "score": score})
    return files


def pooled(files):
    rows = pd.concat(table for name, table in files.items() if "forest" in name)
    return approx(roc_auc_score(rows.label, rows.score))


@pytest.mark.parametrize("ids", [None, lambda n: np.arange(ROWS), lambda n: np.arange(ROWS) + n * ROWS])
def test_numbered_folders_with_other_rows_are_folds(ids):
    files = numbered(ids, truth=lambda number: number)
    assert drafted(files, "runs").models == ["forest", "linear"]
    assert values("roc_auc")["forest"] == pooled(files)


def test_numbered_folders_with_the_same_ids_are_trainings():
    files = numbered(lambda n: [f"r{row}" for row in range(ROWS)], truth=lambda number: 0)
    drafted(files, "runs")
    each = [roc_auc_score(table.label, table.score) for name, table in files.items() if "forest" in name]
    assert values("roc_auc")["forest"] == approx(np.mean(each))


@pytest.mark.parametrize("ids", [None, lambda n: np.arange(ROWS)])
def test_numbered_folders_with_the_same_labels_and_no_real_ids_may_be_either(ids):
    files = numbered(ids, truth=lambda number: 0)
    assert asked(drafted(files, "runs")) == {"columns.repeat": ["run", None]}
    choose("null")
    assert values("roc_auc")["forest"] == pooled(files)


def test_numbered_files_of_the_same_rows_are_models():
    files = {f"model_{n}.csv": pd.DataFrame(dict(zip(["label", "score"], binary(n), strict=True))) for n in (1, 2)}
    assert drafted(files).models == ["model_1", "model_2"]


@pytest.mark.parametrize("header", ["", "text\tsentiment\n"])
def test_a_dataset_beside_outputs_is_the_truth(header):
    y = binary()[0]
    said = {name: 1 * (binary(seed)[1] > 0.5) for seed, name in enumerate(["cnn", "lstm"])}
    files = {f"{name}-output.txt": lines(MOODS[answers]) for name, answers in said.items()}
    drafted(files | {"dataset.tsv": header + lines(f"review {row}\t{mood}" for row, mood in enumerate(MOODS[y]))})
    assert values("recall") == {name: approx(recall_score(y, answers)) for name, answers in said.items()}


def test_files_that_all_look_alike_leave_the_truth_open():
    files = {f"{name}.txt": lines(1 * (binary(seed)[1] > 0.5)) for seed, name in enumerate("abc")}
    assert asked(drafted(files)) == {"truth": list(files)}
    assert drafted(files, truth="b.txt").models == ["a", "c"]


@pytest.mark.parametrize("as_list", [True, False])
def test_three_logits_are_three_classes_though_two_occur(as_list):
    y, logits = multiclass(classes=2)
    scores = {"logits": list(map(str, logits.tolist()))} if as_list else {f"logit_{k}": logits[:, k] for k in range(3)}
    drafted({"a.csv": pd.DataFrame({"label": y, "pred": logits.argmax(1)} | scores)})
    assert values("log_loss") == {"a": approx(log_loss(y, softmax(logits, 1), labels=[0, 1, 2]))}


def test_three_logits_beside_two_words_need_the_classes():
    y, logits = multiclass(classes=2)
    assert "classes" in asked(drafted({"a.csv": pd.DataFrame({"label": PETS[y], "logits": logits.tolist()})}))


def test_scores_in_another_order_than_the_sorted_classes_are_asked_about():
    y, logits = multiclass()
    draft = drafted({"a.csv": pd.DataFrame({"label": PETS[::-1][y], "logits": logits.tolist()})})
    assert asked(draft)["classes"][0] == ["eel", "dog", "cat"]


def test_of_two_spellings_of_the_label_the_predictions_own_is_taken():
    y, logits = multiclass()
    drafted({"a.csv": pd.DataFrame({"Label": PETS[y], "label_numeric": y, "prediction": logits.argmax(1)})})
    assert values("accuracy") == {"a": approx(accuracy_score(y, logits.argmax(1)))}


def test_codes_beside_words_are_asked_about():
    y, logits = multiclass()
    draft = drafted({"a.csv": pd.DataFrame({"label": PETS[y], "prediction": logits.argmax(1)})})
    assert asked(draft) == {"classes": [{"0": "cat", "1": "dog", "2": "eel"}]}
    choose("{0: cat, 1: dog, 2: eel}")
    assert values("accuracy") == {"a": approx(accuracy_score(y, logits.argmax(1)))}


def test_codes_that_are_off_by_one_are_refused():
    y, logits = multiclass()
    with pytest.raises(evalreport.InputError, match="same codes"):
        drafted({"a.csv": pd.DataFrame({"label": y + 1, "prediction": logits.argmax(1)})})


@pytest.mark.parametrize("column", ["logS", "prediction"])
def test_text_that_names_each_row_in_both_files_is_the_id(column):
    y, said = amounts()
    smiles = ["C" * (row + 1) + "O" for row in range(ROWS)]
    preds = pd.DataFrame({"smiles": smiles, column: said}).sample(frac=1, random_state=0)
    drafted({"test.csv": pd.DataFrame({"smiles": smiles, "logS": y}), "preds.csv": preds})
    assert values("r2") == {"preds": approx(r2_score(y, said))}


def test_probabilities_a_hair_over_one_are_probabilities():
    y, score = binary()
    score[np.flatnonzero(y)[0]] = 1.00001
    drafted({"a.csv": pd.DataFrame({"label": y, "prob": score})})
    assert values("log_loss") == {"a": approx(log_loss(y, score.clip(0, 1)))}


def test_a_wide_table_without_a_hint_is_asked_about():
    y, score = binary()
    table = features().assign(left=y, score=score)
    assert asked(drafted({"a.csv": table}))["columns.label"][0] == "left"
    with pytest.raises(evalreport.InputError, match=r"line \d: `columns.label` is still CHOOSE"):
        values("roc_auc")
    choose("left")
    assert values("roc_auc") == {"a": approx(roc_auc_score(y, score))}


def test_a_wide_table_without_any_name_asks_for_label_and_score():
    y, score = binary()
    table = features().assign(left=y, risk=score)
    assert "columns.label" in asked(drafted({"a.csv": table}))
    assert asked(drafted({"a.csv": table}, columns={"label": "left"}))["columns.score"][0] == "risk"
    drafted({"a.csv": table}, columns={"label": "left", "score": "risk"})
    assert values("roc_auc") == {"a": approx(roc_auc_score(y, score))}


def test_a_label_that_is_the_models_answer_is_not_taken_for_the_truth():
    y, score = binary()
    table = features().assign(left=y, Label=1 * (score > 0.5), Score=np.maximum(score, 1 - score))
    assert "left" in asked(drafted({"a.csv": table}))["columns.label"]
    drafted({"a.csv": table}, columns={"label": "left"})
    assert values("roc_auc") == {"a": approx(roc_auc_score(y, score))}


def test_a_label_with_more_digits_than_its_predictions_is_asked_about():
    y, said = amounts()
    assert "price" in asked(drafted({"a.csv": pd.DataFrame({"price": y, "Label": said.round(4)})}))["columns.label"]


def test_a_pipelines_label_and_confidence_beside_a_truth():
    y, logits = multiclass()
    answers = pd.DataFrame({"label": PETS[logits.argmax(1)], "score": softmax(logits, 1).max(1)})
    draft = drafted({"gold.csv": pd.DataFrame({"label": PETS[y]}), "a.csv": answers})
    assert draft.config["models"]["a"]["columns"] == {"confidence": "score", "prediction": "label"}
    assert values("accuracy") == {"a": approx(accuracy_score(y, logits.argmax(1)))}


def test_the_positive_class_is_the_one_that_a_score_is_higher_for_or_else_open():
    y, score = binary()
    words = np.array(["spam", "ham"])[y]
    assert drafted({"a.csv": pd.DataFrame({"label": words, "score": score})}).config["positive"] == "ham"
    assert asked(drafted({"a.csv": pd.DataFrame({"label": words, "pred": words})})) == {"positive": ["ham", "spam"]}


def test_rows_without_ids_that_seem_shuffled_are_asked_about():
    y, score = binary()
    files = {"truth.csv": pd.DataFrame({"label": y}), "a.csv": pd.DataFrame({"score": score})}
    assert not drafted(files).questions
    assert "match" in asked(drafted(files | {"a.csv": pd.DataFrame({"score": np.sort(score)})}))


def test_training_rows_are_asked_about():
    y, score = binary()
    table = pd.DataFrame({"split": ["train", "test"] * (ROWS // 2), "label": y, "score": score})
    assert asked(drafted({"a.csv": table}))["where"][0] == {"split": "test"}


def test_marks_for_no_label():
    y, logits = multiclass()
    table = pd.DataFrame({"label": np.where(np.arange(ROWS) < 9, -100, y), "pred": logits.argmax(1)})
    assert drafted({"a.csv": table}).config["ignore"] == ["-100"]
    assert asked(drafted({"a.csv": table.replace(-100, -1)})) == {"ignore": [["-1"]]}
    assert "ignore" not in drafted({"a.csv": pd.DataFrame({"label": y - 1, "pred": logits.argmax(1) - 1})}).config


@pytest.mark.parametrize("word", ["NA", "none"])
def test_a_word_for_no_label_is_a_class_if_a_model_predicts_it(word):
    y, logits = multiclass()
    classes = np.array([word, "EU", "US"])
    assert not asked(drafted({"a.csv": pd.DataFrame({"label": classes[y], "pred": classes[logits.argmax(1)]})}))
    assert values("f1_macro") == {"a": approx(f1_score(y, logits.argmax(1), average="macro"))}


def test_any_mark_that_a_run_would_refuse_is_asked_about():
    y, score = binary()
    table = pd.DataFrame({"label": np.where(np.arange(ROWS) < 9, -999, y), "score": score})
    assert asked(drafted({"a.csv": table})) == {"ignore": [["-999"]]}
    choose("[-999]")
    assert values("roc_auc") == {"a": approx(roc_auc_score(y[9:], score[9:]))}


def test_an_open_decimal_mark_is_asked_about():
    assert "decimal" in asked(drafted({"a.csv": "label;prediction\n1.200;1.300\n2.500;2.100\n7.000;6.900\n"}))


def test_whole_numbers_are_amounts_if_the_wrong_ones_are_near():
    y, said = amounts()
    assert drafted({"a.csv": pd.DataFrame({"label": y.round(), "pred": said.round()})}).config["task"] == "regression"
    y, logits = multiclass(classes=40, width=40)
    assert drafted({"a.csv": pd.DataFrame({"label": y, "pred": logits.argmax(1)})}).config["task"] == "multiclass"


def test_a_rare_class_at_the_end_of_a_long_file_is_seen():
    labels = np.r_[np.zeros(15_000, int), np.ones(15_000, int), 2]
    assert drafted({"a.csv": pd.DataFrame({"label": labels, "pred": labels.clip(0, 1)})}).config["task"] == "multiclass"


@pytest.mark.parametrize("label", ["label", "y_true", "target", "Actual", "ground_truth", "y"])
@pytest.mark.parametrize("output", ["score", "y_pred", "prob", "prediction", "y_pred_proba", "churn_probability"])
def test_plain_names_need_no_edit_even_among_features(label, output):
    y, score = binary()
    draft = drafted({"a.csv": features().assign(**{"credit_score": 600 + np.arange(ROWS), label: y, output: score})})
    columns = {"label": "label", "score": "score"} | draft.config.get("columns", {})
    assert (draft.config["task"], columns["label"], columns["score"]) == ("binary", label, output)
    assert "CHOOSE" not in CONFIG.read_text()


def test_of_several_targets_the_chosen_one_gets_its_own_predictions():
    (y, said), other = amounts(), amounts(1)[1]
    table = pd.DataFrame({"rent_true": y, "rent_pred": said, "fee_true": y[::-1], "fee_pred": other[::-1]})
    assert set(asked(drafted({"a.csv": table}))["columns.label"]) == {"rent_true", "fee_true"}
    drafted({"a.csv": table}, columns={"label": "rent_true"})
    assert values("r2") == {"a": approx(r2_score(y, said))}


def test_a_spread_beside_a_mean_is_no_model():
    y, said = amounts()
    drafted({"a.csv": pd.DataFrame({"label": y, "pred_mean": said, "pred_std": said / 9})})
    assert values("r2") == {"a": approx(r2_score(y, said))}


def test_a_file_with_oddly_named_scores_is_no_truth():
    y, score = binary()
    files = {"a.csv": pd.DataFrame({"label": y, "score": score}), "b.csv": pd.DataFrame({"label": y, "risk": score})}
    assert drafted(files).models == ["a", "b"]


def test_sample_weights_are_asked_about():
    y, score = binary()
    table = pd.DataFrame({"target": y, "prediction": score, "sample_weight": 1 + np.arange(ROWS) % 3})
    assert asked(drafted({"a.csv": table})) == {"columns.weight": ["sample_weight", None]}
    choose("sample_weight")
    assert values("roc_auc") == {"a": approx(roc_auc_score(y, score, sample_weight=table.sample_weight))}


def test_a_score_among_many_features_does_not_make_the_one_that_it_follows_a_label():
    smoker, score = binary()
    table = features().drop(columns="urban").assign(smoker=smoker, height=amounts()[0], score=score)
    assert asked(drafted({"a.csv": table}))["columns.label"][0] == "smoker"


def test_the_file_with_the_features_is_the_truth():
    y, score = binary()
    answers = pd.DataFrame({"PassengerId": range(ROWS), "Survived": 1 * (score > 0.5)})
    drafted({"a.csv": answers, "b.csv": answers.assign(Survived=y).join(features())})
    assert values("recall") == {"a": approx(recall_score(y, score > 0.5))}


@pytest.mark.parametrize(("name", "positive"), [("prob_0", "0"), ("p0", "0"), ("score", None)])
def test_a_score_that_favours_0_is_its_score_only_if_it_is_named_so(name, positive):
    y, score = binary()
    assert drafted({"a.csv": pd.DataFrame({"label": y, name: 1 - score})}).config.get("positive") == positive


def test_a_feature_that_both_files_hold_is_no_perfect_prediction():
    y, score = binary()
    shared = features()[["age"]].assign(id=range(ROWS))
    drafted({"gold.csv": shared.assign(left=y), "a.csv": shared.assign(risk=score)})
    assert values("roc_auc") == {"a": approx(roc_auc_score(y, score))}


def test_a_label_that_nothing_fits_is_not_passed_over_for_a_feature():
    flag, score = binary()
    table = pd.DataFrame({"label": PETS[multiclass()[0]], "flag": flag, "score": score})
    assert "columns.label" in asked(drafted({"a.csv": table}))


@pytest.mark.parametrize("output", ["score", "prediction"])
@pytest.mark.parametrize("spelling", [[0, 1], ["no", "yes"]])
def test_a_lone_feature_that_the_predictions_follow_is_not_taken_for_the_label(output, spelling):
    smoker, score = binary()
    said = score if output == "score" else np.array(spelling)[1 * (score > 0.5)]
    table = pd.DataFrame({"id": range(ROWS), "smoker": np.array(spelling)[smoker], output: said})
    assert asked(drafted({"a.csv": table})) == {"columns.label": ["smoker"]}


@pytest.mark.parametrize("is_confidence", [True, False])
def test_a_pipelines_output_without_any_truth_is_not_judged_against_itself(is_confidence):
    score = binary()[1]
    table = pd.DataFrame(
        {"label": 1 * (score > 0.5), "score": np.maximum(score, 1 - score) if is_confidence else score}
    )
    assert asked(drafted({"a.csv": table})) == {"columns.label": ["label"]}


@pytest.mark.parametrize("odd", ["", "maybe"])
def test_even_one_empty_or_stray_answer_is_asked_about(odd):
    y, score = binary()
    said = np.array([odd, *MOODS[1 * (score[1:] > 0.5)]])
    assert asked(drafted({"a.csv": pd.DataFrame({"label": MOODS[y], "pred": said})})) == {"missing": ["wrong", "drop"]}
    choose("wrong")
    assert values("accuracy") == {"a": approx(accuracy_score(MOODS[y], said))}


@pytest.mark.parametrize(("old", "name"), [("baseline_score", "baseline"), ("score_prod", "prod")])
def test_a_baselines_score_beside_a_score_is_a_model_and_comes_first(old, name):
    (y, score), other = binary(), binary(1)[1]
    assert drafted({"a.csv": pd.DataFrame({"label": y, "score": score, old: other})}).models == [name, "score"]
    assert values("roc_auc") == approx({name: roc_auc_score(y, other), "score": roc_auc_score(y, score)})


def test_two_columns_with_a_labels_name_are_asked_about():
    y, said = amounts()
    table = pd.DataFrame({"actual": y + np.arange(ROWS) / 1e4, "target": amounts(3)[1], "pred": said})
    assert set(asked(drafted({"a.csv": table}))["columns.label"]) == {"actual", "target"}


def test_a_vague_name_does_not_outweigh_the_values():
    y, score = binary()
    table = pd.DataFrame({"response": features().urban, "left": y, "score": score})
    assert asked(drafted({"a.csv": table})) == {"columns.label": ["left", "response"]}


def test_a_feature_or_a_bound_beside_a_plain_output_is_no_model():
    (y, score), (amount, said) = binary(), amounts()
    assert drafted({"a.csv": pd.DataFrame({"label": y, "score": score, "new_user_score": score[::-1]})}).models == ["a"]
    assert drafted({"a.csv": pd.DataFrame({"y": amount, "yhat": said, "yhat_upper": said + 5})}).models == ["a"]


def test_files_may_call_their_labels_differently():
    (y, score), other = binary(), binary(1)[1]
    drafted({"a.csv": pd.DataFrame({"label": y, "score": score}), "b.csv": pd.DataFrame({"y_true": y, "prob": other})})
    assert values("roc_auc") == approx({"a": roc_auc_score(y, score), "b": roc_auc_score(y, other)})


def test_whole_numbers_that_are_often_right_and_else_near_may_be_either():
    y = (amounts()[0] // 4).astype(int)
    table = pd.DataFrame({"label": y, "pred": y + (np.arange(ROWS) % 3 == 0)})
    assert asked(drafted({"a.csv": table})) == {"task": ["regression", "multiclass"]}


def test_numbered_scores_beside_words_are_in_sorted_order_or_asked_about():
    y, logits = multiclass()
    table = pd.DataFrame(softmax(logits, 1)).add_prefix("p")
    drafted({"a.csv": table.assign(label=PETS[y])})
    assert values("log_loss") == {"a": approx(log_loss(y, table))}
    draft = drafted({"a.csv": table.assign(label=PETS[::-1][y])}, columns={"score": "p{class}"})
    assert asked(draft)["classes"][0] == {"0": "eel", "1": "dog", "2": "cat"}


@pytest.mark.parametrize("separator", [";", ", "])
def test_classes_that_also_stand_alone_are_lists_at_any_separator(separator):
    rng = np.random.default_rng(0)
    y = rng.random((ROWS, 3)) < 0.5
    said = y ^ (rng.random(y.shape) < 0.1)
    label, prediction = ([separator.join(PETS[row]) for row in flags] for flags in (y, said))
    drafted({"a.csv": pd.DataFrame({"id": range(ROWS), "label": label, "prediction": prediction})})
    assert values("f1_macro") == {"a": approx(f1_score(y, said, average="macro"))}
