"""Labels such as -100 that may mean "no label". As a class that nobody predicts, one would pull every average down."""

from collections import Counter

from evalreport.align.classes import Classes
from evalreport.align.facts import Seen, Survey, count_values
from evalreport.align.parts import Part
from evalreport.align.roles import Use
from evalreport.config.schema import Config
from evalreport.errors import InputError
from evalreport.spellings import MISSING
from evalreport.tasks.classification.classes import labels_seen

MARKERS = frozenset(
    {"-1", "-9", "-99", "-100", "-999", "-9999", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", *MISSING}
)
# Entries of the survey: a marker that a model predicts or scores, and the length of a model's lists of scores.
_ANSWERED, _WIDTH = Use("answered marker"), Use("scores a row")


def _marker(text: str) -> str | None:
    plain = text.casefold().removesuffix(".0")
    return plain if plain in MARKERS else None


def survey(part: Part) -> Survey:
    answers = [*part.of("score"), *part.of("prediction")]
    if Use("prediction") in part.columns:
        answers += [entry.value or "" for entry in count_values(part, Use("prediction"))]
    found = [(_ANSWERED, marker) for marker in map(_marker, answers) if marker]
    if lists := part.columns.get(Use("score")):
        found.append((_WIDTH, str(lists.data.shape[1])))
    return Counter(Seen(part.training, part.table.name, use, value) for use, value in found)


def refuse_markers(config: Config, seen: Survey, classes: Classes) -> None:
    if any(entry.use == _WIDTH and entry.value == str(len(classes)) for entry in seen):
        return  # the lists have a score for it
    answered = {None, *(entry.value for entry in seen if entry.use == _ANSWERED)}
    for (_, file), counts in labels_seen(config, seen).items():
        for label in (label for label in classes.values if label in counts and _marker(label) not in answered):
            listed = ", ".join(f"'{value}'" for value in classes.values[:12])
            raise InputError(
                f'{file}: no model predicts the label "{label}", which often stands for "no label".\nIf it is a real'
                f" class, list them all: `classes: [{listed}{', …' if len(classes) > 12 else ''}]`. If not, set"
                f" `ignore: ['{label}']` to leave those rows out."
            )
