"""The models in a file: the columns that could be predictions of some labels."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import reduce

import numpy as np

from evalreport.init import names
from evalreport.init.draft import Given, Question
from evalreport.init.model_columns import FEW_STRAYS, MOST_STRAYS, ModelColumns, PredictionFile
from evalreport.init.sample import (
    Floats,
    agree,
    are_ticks,
    commonest_beside,
    correlation,
    has_fractions,
    is_share,
    sums_to_one,
)
from evalreport.spellings import is_numeric, value_key
from evalreport.tasks.classification.markers import MARKERS


def find_models(file: PredictionFile, roles: Given) -> list[ModelColumns]:
    """None if nothing fits the file's labels. `roles` are those that the user has named."""
    free = [name for name in file.free if not _is_the_truth(file, name)]
    pieces = _as_given(file, roles)
    if not pieces:
        per_class = _per_class(file, free)
        rest = [name for name in free if not any(name in piece.columns for piece in per_class)]
        named = list(filter(names.output_role, rest))
        if not any(names.output_role(name) == "prediction" for name in named):
            named += [name for name in rest if _may_be_an_answer(file, name)]
        pieces = [*per_class, *filter(None, (_piece(file, name) for name in named))]
        if not pieces:
            return _unnamed(file, free) if all(map(names.stem, named)) else []
    found = list(filter(None, pieces))
    if len(found) < len(pieces) or any(map(_has_a_third_class, found)):
        return []
    models = list(map(_with_confidence, _by_model(found)))
    rest = file.numeric([name for name in free if not any(name in piece.columns for piece in found)])
    # Among features, "credit_score" may be one more.
    if rest and "score" not in roles and all(m.scale == "raw" and m.width == 1 and names.stem(m.name) for m in models):
        return [_ask([*models, *filter(None, (_piece(file, name, "score") for name in rest))])]
    return models


def _is_the_truth(file: PredictionFile, name: str) -> bool:
    """Beside a truth file, a column of the labels' name may be a copy of them, or the model's answer."""
    columns = file.labels.columns
    if file.holds_labels or name not in columns:
        return name in columns
    if file.labels.task == "multilabel" and any(map(names.output_role, file.free)):
        return True
    copies = all(n in file.free and agree(file.sample[n].keys, file.truth[n].keys) for n in columns)
    return copies and len(file.free) > len(columns)


def _may_be_an_answer(file: PredictionFile, name: str) -> bool:
    """Hugging Face's pipelines and PyCaret 2 call theirs "label", and Kaggle's files call it as the truth does."""
    return name == file.labels.name or names.plain(name) in ("label", "labels")


def _as_given(file: PredictionFile, roles: Given) -> list[ModelColumns | None]:
    """None for a named column that does not fit the labels."""
    pieces = []
    for role in ("prediction", "score"):
        if isinstance(wanted := roles.get(role), str) and "{class}" in wanted:
            form = re.compile("(.+)".join(map(re.escape, wanted.split("{class}", 1))))
            ends = {match[1]: name for name in file.numeric(file.free) if (match := form.fullmatch(name))}
            pieces += [_from_family(file, wanted, ends)] if ends else []
        elif isinstance(wanted, str) and (name := file.sample.spelled(wanted)):
            pieces.append(_piece(file, name, role))
    return pieces


def _piece(file: PredictionFile, name: str, role: str | None = None) -> ModelColumns | None:
    """One column's role by its values, whatever its name: some tools call a probability "prediction"."""
    values, task = file.sample[name], file.labels.task
    decision = ModelColumns(file, name, {"prediction": name}, [name], decided=values)
    if task == "regression":
        return decision if values.numbers is not None else None
    if values.has_lists:
        if values.matrix is not None and (task != "multilabel" or has_fractions(values.matrix)):
            return _scores_in(file, name, values.matrix)
        return decision if task == "multilabel" else None
    if (role or names.output_role(name)) != "score" and not values.has_fractions:
        return decision
    return _scores_in(file, name, values.numbers) if task == "binary" and values.numbers is not None else None


def _has_a_third_class(piece: ModelColumns) -> bool:
    if piece.file.labels.task != "binary":
        return False
    if (said := piece.decided) is None:
        return piece.width > 2
    answers = set(said.keys) - {""}
    # A label such as "none" was taken for no label, but one that a model predicts is a class.
    has_marker = answers & set(piece.file.true.keys) - piece.file.labels.keys
    return bool(has_marker) or (said.numbers is not None and len(answers) > 2)


def _worth(piece: ModelColumns) -> tuple[bool, ...]:
    labels = piece.file.labels
    return (
        piece.width > 1,
        piece.scale == "probability",
        names.stem(piece.name) in ("", names.stem(labels.name)) or names.is_version(piece.name),
        piece.skill > -1 if labels.task == "regression" else piece.strays < MOST_STRAYS,
        (names.output_role(piece.name) == "score") == ("score" in piece.roles),
        "{class}" in piece.name,  # which needs no order
        not piece.name.endswith(".values"),  # Spark's vector is a column too
    )


def _by_model(pieces: list[ModelColumns]) -> list[ModelColumns]:
    """Equally good columns of one role are several models, if their names tell them apart."""
    best: list[ModelColumns] = []
    for role in ("prediction", "score"):
        rivals = [piece for piece in pieces if role in piece.roles]
        top = max(map(_worth, rivals), default=None)
        best += [piece for piece in rivals if _worth(piece) == top]
    is_pair = len(best) == 2 and best[0].roles.keys() != best[1].roles.keys()
    if is_pair and not any(names.is_version(piece.name) for piece in best):
        return [_paired(*best)]
    models: dict[str, dict[str, list[ModelColumns]]] = defaultdict(lambda: defaultdict(list))
    for piece in sorted(best, key=lambda piece: not names.has_word(piece.name, names.BASELINE)):
        models[names.stem(piece.name)][next(iter(piece.roles))].append(piece)
    return [
        reduce(ModelColumns.joined, [s[0] if len(s) == 1 else _ask(s) for s in m.values()]) for m in models.values()
    ]


def _paired(decision: ModelColumns, score: ModelColumns) -> ModelColumns:
    """Where their names do not show that they are one model's, the score must explain the decisions."""
    file, said = decision.file, decision.decided
    if said is None or file.labels.task == "multilabel" or score.may_be_confidence or score.gives(said.keys):
        return decision.joined(score)
    if _may_be_an_answer(file, decision.name):
        return score
    return decision.joined(score) if names.stem(score.name) in ("", names.stem(decision.name)) else decision


def _with_confidence(model: ModelColumns) -> ModelColumns:
    """The probability of the predicted class is no score of the positive one."""
    file, stems = model.file, ("", names.stem(model.name))
    if model.decided and file.labels.task == "multiclass" and model.scores is None:
        named = [name for name in file.free if names.output_role(name) == "score" and names.stem(name) in stems]
        if len(shares := [name for name in named if file.sample[name].is_probability]) == 1:
            return model.joined(ModelColumns(file, "", {"confidence": shares[0]}, shares))
    if model.decided and model.may_be_confidence and not model.gives(model.decided.keys):
        roles = {"prediction": model.roles["prediction"], "confidence": model.roles["score"]}
        return replace(model, roles=roles, scores=None)
    return model


def _unnamed(file: PredictionFile, free: list[str]) -> list[ModelColumns]:
    """Where no name helps. Beside the labels alone, each column is a model; among features, only the user knows."""
    if not file.holds_labels:
        free = [name for name in free if name not in file.truth.names] or free
    pieces = []
    for name in free:
        piece = _piece(file, name)
        if piece and _has_a_third_class(piece):  # whole numbers may be a score too
            piece = _piece(file, name, "score") if piece.strays > MOST_STRAYS else None
        pieces += [piece] if piece else []
    if not file.holds_labels and len(free) == 1:
        return pieces
    pieces = [piece for piece in pieces if piece.strays < FEW_STRAYS]
    fitting = {piece.name: piece for piece in pieces if piece.skill > -1 and (piece.scale != "raw" or piece.order)}
    features = file.numeric([name for name in free if name not in fitting])
    if len({role for piece in fitting.values() for role in piece.roles}) == 1 and not features:
        return list(fitting.values())
    pieces.sort(key=lambda piece: (piece.width > 0 and piece.scale == "probability", piece.skill), reverse=True)
    return [_ask(pieces)] if pieces else []


def _ask(rivals: list[ModelColumns]) -> ModelColumns:
    role = next(iter(rivals[0].roles))
    candidates = [rival.name for rival in rivals if role in rival.roles]
    question = Question(f"columns.{role}", f"Which column holds the model's {role}s?", candidates)
    # The scale must be true of whichever is chosen.
    scale = rivals[0].scale if len({rival.scale for rival in rivals}) == 1 else "probability"
    return replace(rivals[0], roles={role: question}, scale=scale)


def _scores_in(file: PredictionFile, name: str, scores: Floats) -> ModelColumns:
    """A column of numbers, or of lists of them."""
    model = ModelColumns(file, name, {"score": name}, [name], scores=scores, scale=_scale(file, name, scores))
    if scores.ndim == 1:
        return model
    order = _order(file, scores)
    return replace(model, order=[] if isinstance(order, Question) else order, classes=order)


def _per_class(file: PredictionFile, free: list[str]) -> list[ModelColumns]:
    numeric = [] if file.labels.task == "regression" else file.numeric(free)
    bare = {name: name for name in numeric if value_key(name) in file.labels.keys}
    shares = {name: name for name in numeric if file.sample[name].is_probability}
    if len(bare) > 1 and shares.keys() > bare.keys() and sums_to_one(file.sample.matrix(shares)):
        bare = shares  # some class has no rows
    found = (
        _from_family(file, pattern, {cls: name for cls, name in ends.items() if name in numeric})
        for pattern, ends in (file.sample.families | {"{class}": bare}).items()
        if names.label_rank(pattern) > names.SURE
    )
    return list(filter(None, found))


def _from_family(file: PredictionFile, pattern: str, ends: dict[str, str]) -> ModelColumns | None:
    """Columns as one score for each class, unless they are more like several models, or features."""
    labels, real, kept = file.labels, file.labels.keys - MARKERS, ends
    if len(ends) < max(len(real), 2):
        return None
    is_named = real <= set(map(value_key, ends))
    if is_named and not sums_to_one(file.sample.matrix(ends.values())):  # leave out the likes of p_max
        alike = {cls: name for cls, name in ends.items() if value_key(cls) in labels.keys or is_numeric(cls)}
        kept = alike if len(alike) > 1 and is_share(file.sample.matrix(alike.values())) else ends
    columns, matrix, numbered = list(kept.values()), file.sample.matrix(kept.values()), all(map(is_numeric, kept))
    model = ModelColumns(file, pattern, {"score": pattern}, columns, scores=matrix, scale=_scale(file, pattern, matrix))
    if labels.task == "multilabel":
        if not is_named and not (numbered and len(columns) == len(labels.classes)):
            return None
        choice = pattern if is_named else dict(zip(labels.classes, columns, strict=True))
        if are_ticks(matrix):
            return ModelColumns(file, pattern, {"prediction": choice}, columns)
        model = replace(model, roles={"score": choice})
    elif not sums_to_one(matrix):
        two_models = len(columns) == 2 and correlation(*matrix.T) > 0.3
        decisions = numbered and not has_fractions(matrix)
        if two_models or decisions or not (is_named or numbered or model.scale == "logit"):
            return None
    if is_named:
        matches_more = pattern == "{class}" or kept != ends
        return replace(model, order=list(kept), classes=list(kept) if matches_more else None)
    if isinstance(order := _order(file, matrix), Question):
        text = f'Which class does each column of "{pattern}" stand for? Map its ending to the label.'
        mappings = [dict(zip(kept, candidate, strict=True)) for candidate in order.candidates]
        return replace(model, classes=Question("classes", text, mappings))
    if all(map(is_numeric, order)) and not any(map(is_numeric, kept)):  # the columns name the labels' codes
        return replace(model, order=order, classes=dict(zip(order, kept, strict=True)))
    return replace(model, order=order, roles={"score": dict(zip(order, columns, strict=True))})


def _order(file: PredictionFile, matrix: Floats) -> list[str] | Question:
    """The class of each of a row's scores: numbers by place and text sorted, as is usual, if the rows agree."""
    labels, by_place = file.labels, [str(place) for place in range(matrix.shape[1])]
    real = [cls for cls in labels.classes if value_key(cls) not in MARKERS]
    usual = [own if all(map(is_numeric, real)) or labels.per_class else sorted(own) for own in (labels.classes, real)]
    usual += [by_place] if set(map(value_key, real)) <= set(by_place) else []
    text = f"Which classes do the {len(by_place)} scores stand for, in their order?"
    if not (order := next((classes for classes in usual if len(classes) == len(by_place)), None)):
        return Question("classes", f"{text} The labels show {len(real)}.", [])
    if labels.task == "multilabel":
        return order
    true, top, keys = file.true.keys, matrix.argmax(axis=1), np.array([*map(value_key, order)], object)
    best = commonest_beside(keys[top], true)
    other = np.array([best.get(key, key) for key in keys], object)
    if set(other) == set(keys) and np.mean(other[top] == true) - np.mean(keys[top] == true) > 2 / len(true) ** 0.5:
        return Question("classes", text, [[order[list(keys).index(key)] for key in other], order])
    return order


def _scale(file: PredictionFile, name: str, values: Floats) -> str:
    """`raw` claims no more than a ranking, which is true of any score."""
    one_each = values.ndim == 1 or file.labels.task == "multilabel"
    if is_share(values):
        return "probability" if one_each or sums_to_one(values) else "raw"
    logarithms = not one_each and (values <= 0).all() and sums_to_one(np.exp(values))
    return "logit" if logarithms or file.says_logits or names.has_word(name, "logits?") else "raw"
