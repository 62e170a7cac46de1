"""What the name of a column or a file suggests. The values have the last word."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

_PREDICTION = "predictions?|predicted|predict|y?preds?|y?hat|forecast"
_SCORE = "probabilities|probability|probas?|probs?|scores?|logits?|confidence|conf|p"
_TRUTH = "labels?|y?true|truth|gold|gt|actuals?|targets?"
_FILLER = "y|class|values?|ground"
_ANY = f"{_PREDICTION}|{_SCORE}|{_TRUTH}|{_FILLER}"

# Whole names, with _ between words, the surest first. Beside one of the first kind, "label" is a model's answer.
_LABELS = (
    r"y_?true|gold|truth|gt|(true|gold|actual)_(label|class|value|y)s?|ground_?truth(_labels?)?",
    rf"({_TRUTH})(_(label|class|value|y)s?)?",
    rf"y|y_test|obs|observed|expected|reference|outcome|response|class|answer|(\w+_)?({_TRUTH})(_\w+)?",
)
SURE, UNNAMED = 1, len(_LABELS)  # ranks: the last that is sure, and that of any other name
BASELINE = "base|baseline|prod|production|old|previous|prev|current|champion"

_IDS = ("id", "(row|sample|example|item|record|case|image|doc|question|task)_?id|uu?id|guid", "idx|index",
        r"\w+_?id|file_?name")  # fmt: skip
QUERY = ("query", "(query|q|topic|search)_?id", "topic")
DOCUMENT = ("(doc|document|corpus|passage|item|product|p|d)_?id|docno", "doc|document", "id")
GRADE = ("label", "rel|relevance|relevant|grade|gain|judge?ment", _LABELS[1])
_PER_CLASS = (
    re.compile(rf"(.*?(?:(?<![a-z])(?:{_ANY})(?:[_. (\[]+|(?=\d)))+)(.+?)([)\]]?)", re.IGNORECASE),
    re.compile(rf"((?:class[_. ]?)?)(.+?)((?:[_. ](?:{_ANY}))+)", re.IGNORECASE),
)


@cache
def words(name: str) -> tuple[str, ...]:
    """In lower case: "predLabel_2" has pred, label and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("{class}", " "))
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


def plain(name: str) -> str:
    return "_".join(words(name))


def has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


@cache
def output_role(name: str) -> str | None:
    """ "score" or "prediction", if the name is that of a model's output."""
    if has_word(name, "y?true|actuals?|gold|truth") and not has_word(name, "probas?|probs?|p"):
        return None
    if has_word(name, _SCORE) and plain(name) != "p_value":
        return "score"
    return "prediction" if has_word(name, _PREDICTION) or plain(name) in ("output", "estimate") else None


@cache
def label_rank(name: str) -> int:
    fitting = (rank for rank, pattern in enumerate(_LABELS) if re.fullmatch(pattern, plain(name)))
    return UNNAMED if output_role(name) else next(fitting, UNNAMED)


def stem(name: str) -> str:
    """The name without the words for roles: "forest" for "y_pred_forest". It may name a model, or a target."""
    pieces = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name.replace("{class}", " "))
    return "_".join(piece for piece in pieces if piece and not re.fullmatch(f"{_ANY}|output|estimate", piece.lower()))


def is_version(name: str) -> bool:
    """Whether the column is another model's, as "baseline_score" is, and "yhat_upper" or "new_user_score" are not."""
    return bool(re.fullmatch(rf"({BASELINE}|new|candidate|challenger|v_\d+)(_model)?", plain(stem(name))))


def like_ids(names: Iterable[str]) -> list[str]:
    """The likeliest first."""
    return [name for pattern in _IDS for name in names if re.fullmatch(pattern, plain(name))]


def families(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """Columns that may stand for one class each: "p_{class}" → class → column."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for form in _PER_CLASS:
            match = form.fullmatch(name)
            if match and (stem(match[2]) or match[2].lower() in ("true", "y", "p")):
                found[f"{match[1]}{{class}}{match[3]}"][match[2]] = name
    return {pattern: columns for pattern, columns in found.items() if len(columns) > 1}


def has_a_ranking_role(name: str) -> bool:
    return bool(output_role(name)) or any(re.fullmatch(one, plain(name)) for one in (*QUERY, *DOCUMENT, *GRADE))


def is_truth_file(name: str) -> bool:
    return has_word(name, f"{_TRUTH}|solutions?|answers?|qrels?") and not is_output_file(name)


def is_output_file(name: str) -> bool:
    return bool(re.search("pred|prob(?!le)|score|logit|output|oof|submission|^samples_", name.lower()))
