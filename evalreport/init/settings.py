"""The keys that hold for all files: the task, the classes, and what is done about odd rows."""

from collections.abc import Iterator
from typing import Any

from evalreport.errors import InputError
from evalreport.init import names
from evalreport.init.draft import Given, Question
from evalreport.init.labels import ENOUGH_ROWS, Interpretation
from evalreport.init.model_columns import FEW_STRAYS, MOST_STRAYS, ModelColumns
from evalreport.init.sample import TableSample, commonest_beside
from evalreport.spellings import USUAL_PAIRS, in_order, is_numeric, value_key
from evalreport.tasks.classification.markers import MARKERS
from evalreport.text import listed

Setting = tuple[str, Any, str]  # a key, its value and the reason

_RARE = 0.1


def settings(
    found: Interpretation, labelled: TableSample, has_truth: bool, by_id: bool, given: Given
) -> Iterator[Setting]:
    labels, models = found.labels, found.models
    held = f"{len(labels.classes):,} classes: {listed(labels.classes, 5)}" if labels.classes else "amounts"
    yield "task", found.open_task or labels.task, "" if found.open_label else f'"{labels.name}" holds {held}'
    columns = [model.file.sample[name] for model in models for name in model.columns[:2]]
    if not found.open_label:  # on which these depend
        classes = [] if "classes" in given else list(_classes(found))
        yield from classes
        if labels.task == "binary":
            yield from _positive(found, labelled[labels.name].counts, given)
        if labels.task != "multilabel":  # where a blank may well mean no class
            yield from _unlabelled(found, labelled, by_id and has_truth, given)
            strays = 0 if classes or "classes" in given else max(model.strays for model in models)
            # Multiclass needs no key to count a stray answer as wrong.
            if any(column.has_blanks for column in columns) or strays > (0 if labels.task == "binary" else FEW_STRAYS):
                are_answers = labels.classes and all(model.roles.keys() == {"prediction"} for model in models)
                text = "Some predictions are empty or no class. What becomes of those rows?"
                yield _ask("missing", text, ["wrong", "drop"] if are_answers else ["drop"])
    yield from _held_out(models[0].file.sample, labelled)
    if any(column.is_ambiguous for column in [*columns, *([] if labels.classes else [labelled[labels.name]])]):
        yield _ask("decimal", "Which is the decimal mark?", [".", ","])
    if has_truth and not by_id:
        yield "match", "position", "there are no ids, so all files must list the rows in one order"
        for model in filter(_seems_shuffled, [] if found.open_label or found.open_task else models):
            text = (
                f"{model.file.sample.whole.name} has no ids, and does no better than chance. Is its order the truth's?"
            )
            yield _ask("match", text, ["position"])


def _ask(key: str, text: str, candidates: list[Any]) -> Setting:
    return key, Question(key, text, candidates), ""


def _classes(found: Interpretation) -> Iterator[Setting]:
    labels = found.labels
    if needed := [model.classes for model in found.models if model.classes]:
        yield "classes", next((one for one in needed if isinstance(one, Question)), needed[0]), "as the scores stand"
    elif labels.name == "{class}":
        yield "classes", labels.classes, ""
    for model in found.models:
        if (said := model.decided) is None or model.strays < (MOST_STRAYS if said.numbers is None else FEW_STRAYS):
            continue
        both = f"{listed(in_order(said.counts))}, and the labels are {listed(labels.classes)}"
        if said.numbers is not None and set(said.keys) & labels.keys:
            raise InputError(f"{said.whole.name}: the predictions are {both}.\nWrite both with the same codes.")
        if len(said.counts) <= len(labels.classes):
            spelled = {value_key(text): text for text in (*said.counts, *labels.classes)}
            pairs = commonest_beside(said.keys, model.file.true.keys)
            mapping = {spelled[key]: spelled[pairs[key]] for key in in_order(pairs)}
            if not all(map(is_numeric, mapping)):  # the report should show the words
                mapping = {label: answer for answer, label in mapping.items()}
            is_whole = len(set(pairs.values())) == len(labels.classes)
            yield _ask("classes", f"The predictions are {both}. Which is which?", [mapping] if is_whole else [])
            return


def _positive(found: Interpretation, counts: dict[str, int], given: Given) -> Iterator[Setting]:
    spelled = {value_key(name): name for name in found.labels.classes}
    usual = next((pair[1] for pair in USUAL_PAIRS if spelled.keys() <= set(pair)), None)
    # The classes that lone scores are named after, as "p_spam" is, and those that they are clearly higher for.
    named, higher = set(), set()
    for model in (model for model in found.models if model.width == 1):
        own = {key for key in spelled if model.favours(key) > 3 / len(model.file.sample.places) ** 0.5}
        ends = spelled.keys() & {*names.words(model.name)[-1:], value_key(names.stem(model.name))}
        higher |= own
        named |= {key for key in ends if key in own or not is_numeric(key)}  # a number may as well count folds
    # A score that favours 0 may just be a bad model's, unless its name says so too.
    fitting = {usual} if usual and named <= {usual} else named | higher or spelled.keys() & {"positive", "pos"}
    if "positive" not in given and len(fitting) != 1:
        yield _ask("positive", "Which class is to be found?", sorted(spelled.values(), key=counts.__getitem__))
        return
    positive = value_key(str(given["positive"])) if "positive" in given else min(fitting)
    if "positive" not in given and positive != usual:
        yield "positive", spelled[positive], "the class that the scores are for" if named or higher else ""
    share = counts[spelled[positive]] / sum(counts[name] for name in spelled.values()) if positive in spelled else 1
    if share < _RARE and all(model.width for model in found.models):
        yield "primary", "average_precision", f"only {share:.1%} of rows are positive, which flatters ROC AUC"


def _unlabelled(found: Interpretation, labelled: TableSample, joined: bool, given: Given) -> Iterator[Setting]:
    column = labelled[found.labels.name]
    if found.labels.classes and len(column.counts) > 2 and "classes" not in given:
        answered = {value_key(name) for model in found.models for name in model.order}
        answered |= {key for model in found.models if model.decided for key in model.decided.keys}
        marks = [name for name in column.counts if value_key(name) in MARKERS - answered]
        if marks == ["-100"]:
            yield "ignore", marks, "PyTorch's mark for a row without a label"
        elif marks:
            yield _ask("ignore", f'Does {listed(marks)} mean "no label"? If not, list the `classes` instead.', [marks])
    if column.has_blanks or (joined and any(model.file.truth.places.null_count for model in found.models)):
        yield "unlabelled", "drop", "some rows have no label"


def _held_out(*samples: TableSample) -> Iterator[Setting]:
    """A file may hold the rows that the model was trained on, too."""
    for column in (sample[name] for sample in samples for name in sample.names):
        if (
            names.has_word(column.name, "split|set|subset|dataset|partition|sample|phase|stage")
            and not column.has_lists
        ):
            parts = list(column.counts) if column.variety < 10 else []
            held_out = [{column.name: part} for part in parts if not part.lower().startswith("train")]
            if 0 < len(held_out) < len(parts):
                yield _ask("where", f'"{column.name}" marks training rows. Which rows count?', [*held_out, {}])
                return


def _seems_shuffled(model: ModelColumns) -> bool:
    """Rows in another order would look like a model that knows nothing."""
    rows, said = len(model.file.sample.places), model.decided.keys if model.decided else model.scores
    if rows < ENOUGH_ROWS or model.file.labels.task == "multilabel" or isinstance(model.classes, Question):
        return False
    return (
        said is not None and bool((said != said[0]).any()) and model.skill < 2 / rows**0.5 and model.strays < FEW_STRAYS
    )
