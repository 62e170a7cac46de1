"""The label and the task: the column that the predictions could be predictions of."""

from dataclasses import dataclass, replace

from evalreport.errors import InputError
from evalreport.init import names
from evalreport.init.draft import Given, Question
from evalreport.init.model_columns import MOST_STRAYS, LabelColumn, ModelColumns, PredictionFile
from evalreport.init.outputs import find_models
from evalreport.init.sample import Keys, TableSample, are_ticks, are_twins
from evalreport.spellings import FLAGS, in_order, is_numeric, value_key
from evalreport.tasks.classification.markers import MARKERS

ENOUGH_ROWS = 100  # for a model to show both its skill and its mistakes
_FEW_CLASSES, _MOST_TRIED = 10, 20
_NO_SKILL, _SOME_SKILL = 0.1, 0.2


class Misfit(InputError):
    """Nothing in a file could be a prediction of the labels."""

    def __init__(self, sample: TableSample, label: str) -> None:
        self.name = sample.whole.name
        advice = "Name a file with predictions too, or their column with --score or --prediction."
        super().__init__(*sample.lacks(f'looks like predictions of "{label}"', advice).args)


@dataclass(frozen=True)
class Interpretation:
    """One column taken for the truth, and the models that go with it."""

    labels: LabelColumn
    models: list[ModelColumns]
    open_task: Question | None = None
    open_label: Question | None = None

    @property
    def rank(self) -> int:
        return names.label_rank(self.labels.name)

    @property
    def skill(self) -> float:
        return max(model.skill for model in self.models)

    @property
    def is_possible(self) -> bool:
        roles = {names.output_role(model.name) for model in self.models}
        if self.labels.task == "regression":
            return self.skill > (_SOME_SKILL if roles == {"score"} else -1)
        return any(
            model.strays < MOST_STRAYS
            and not (1 < model.width < len(self.labels.keys - MARKERS))
            and not (model.width == 1 and model.scale == "raw" and roles == {"prediction"})  # more like an amount
            for model in self.models
        )

    @property
    def is_hinted(self) -> bool:
        """Whether the predictions are named after these labels, as "price_pred" is after "price"."""
        own = names.stem(self.labels.name).lower()
        return any(m.name == self.labels.name or (own and own == names.stem(m.name).lower()) for m in self.models)


def interpret(truth: TableSample, free: list[str], files: list[PredictionFile], given: Given) -> Interpretation:
    """`free` are the columns of `truth` that may be labels. Where that is open, the likeliest, with a question."""
    roles = given.get("columns", {})
    free = [name for name in free if name not in (roles.get("score"), roles.get("prediction"))]
    answered = [name for name in free if any(name in file.sample.names for file in files)]
    families = _as_families(truth, [] if files[0].holds_labels else answered or free)

    def read(name: str, files: list[PredictionFile] = files) -> Interpretation | None:
        return _with_models([families[name]] if name in families else _as_column(truth, name), files, given)

    if label := roles.get("label"):
        if not isinstance(label, str) or not (name := label if label in families else truth.spelled(label)):
            raise truth.lacks(f'"{label}" for the labels', "Give one of them to --label.")
        if one := read(name):
            return one
        raise Misfit(next((file for file in files if not read(name, [file])), files[0]).sample, name)

    found = list(filter(None, map(read, families)))
    free = [name for name in free if not any(name in one.labels.columns for one in found)]
    free = sorted((name for name in free if len(free) == 1 or not names.output_role(name)), key=names.label_rank)
    plain = [name for name in free if names.label_rank(name) <= names.SURE]
    found += filter(None, map(read, plain))
    if (one := _by_name(found)) and not _may_be_decisions(one):
        return one
    has_outputs = roles.keys() & {"score", "prediction"} or any(map(names.output_role, files[0].free))
    others = [name for name in free if name not in plain and (truth[name].has_lists or truth[name].variety > 1)]
    found += filter(None, map(read, others if has_outputs or not files[0].holds_labels else others[:_MOST_TRIED]))
    if not found and plain:
        raise Misfit(files[0].sample, plain[0])
    if not found:
        raise truth.lacks("looks like the true labels", "Name the file with them too, or their column with --label.")
    found.sort(key=lambda one: (not one.is_possible, -one.skill))
    if len(free) == 1 and len(found) == 1 and not files[0].holds_labels:
        return found[0]
    return _settled(found, [truth[name].keys for name in plain if not truth[name].has_lists]) or _asked(found)


def _as_column(sample: TableSample, name: str) -> list[LabelColumn]:
    """One for each task that the values allow, the likeliest first."""
    values, found = sample[name], []
    if values.has_lists:
        if values.matrix is not None and are_ticks(values.matrix):
            return [LabelColumn("multilabel", name, [str(place) for place in range(values.matrix.shape[1])])]
        listed = values.rows.text_lists(name).flatten().drop_null().unique().to_pylist()
        return [LabelColumn("multilabel", name, in_order(listed))]
    if not values.has_fractions and (classes := in_order(values.counts)):
        real = classes if len(classes) <= 2 else [cls for cls in classes if value_key(cls) not in MARKERS]
        found += [LabelColumn("binary", name, real)] if 0 < len(real) <= 2 else []
        found.append(LabelColumn("multiclass", name, classes))
    return found if values.numbers is None else [*found, LabelColumn("regression", name)]


def _as_families(sample: TableSample, bare: list[str]) -> dict[str, LabelColumn]:
    """Columns of 0 and 1, one for each class. `bare` are those that may be named after their class alone."""
    named = {pattern: ends for pattern, ends in sample.families.items() if names.label_rank(pattern) < names.UNNAMED}
    ticks = {name: name for name in bare if (values := sample[name].numbers) is not None and are_ticks(values)}
    return {
        pattern: LabelColumn("multilabel", pattern, list(columns), list(columns.values()))
        for pattern, columns in (named | {"{class}": ticks}).items()
        if len(columns) > 1 and are_ticks(sample.matrix(columns.values()))
    }


def _with_models(tasks: list[LabelColumn], files: list[PredictionFile], given: Given) -> Interpretation | None:
    """The first of a column's tasks under which every file holds predictions."""
    found = []
    for labels in (labels for labels in tasks if given.get("task", labels.task) == labels.task):
        models = [find_models(replace(file, labels=labels), given.get("columns", {})) for file in files]
        if all(models):
            found.append(Interpretation(labels, [model for own in models for model in own]))
            if labels.task != "multiclass" or any(model.width for model in found[0].models):
                break
    if len(found) == 2:
        return _classes_or_amounts(*found)
    if found and "task" not in given and found[0].labels.task == "regression":
        true, said = found[0].models[0].file.true, found[0].models[0].decided
        if said and said.is_probability and not true.has_fractions and 2 < true.variety <= _FEW_CLASSES:
            text = f'Is "{true.name}" a count that these probabilities predict? Classes need a score each.'
            return replace(found[0], open_task=Question("task", text, ["regression"]))
    return next(iter(found), None)


def _classes_or_amounts(classes: Interpretation, amounts: Interpretation) -> Interpretation:
    """Whole numbers on both sides. A wrong amount is near the right one, which lifts R² above kappa."""
    are_few = len(classes.labels.classes) <= _FEW_CLASSES
    if not classes.is_possible:
        return classes if are_few and not amounts.is_possible else amounts
    if are_few or classes.skill > max(amounts.skill, _SOME_SKILL):
        return classes
    if classes.skill < _SOME_SKILL < amounts.skill:
        return amounts
    text = f'Are the whole numbers in "{classes.labels.name}" amounts, or classes?'
    return replace(amounts, open_task=Question("task", text, ["regression", "multiclass"]))


def _by_name(found: list[Interpretation]) -> Interpretation | None:
    """The possible one whose name has a better claim than any other's."""
    possible = [one for one in found if one.is_possible]
    best = [one for one in possible if one.rank == min(other.rank for other in possible)]
    return best[0] if len(best) == 1 and (best[0].rank < names.UNNAMED or best[0].labels.per_class) else None


def _may_be_decisions(one: Interpretation) -> bool:
    """Whether a column called "label" may be the model's answer, and the truth another column or in another file."""
    model = one.models[0]
    if not model.file.holds_labels or one.labels.name.lower() != "label" or one.labels.task == "multilabel":
        return False
    if one.labels.task == "regression":
        return not names.output_role(model.name) and all(other.name == model.name for other in one.models)
    return model.decided is None and (model.may_be_confidence or model.gives(model.file.true.keys))


def _settled(found: list[Interpretation], plainly_named: list[Keys]) -> Interpretation | None:
    """`found` has the best first. `plainly_named` are the values of the columns that have a label's name."""
    possible = [one for one in found if one.is_possible]
    if not possible:  # the settings will say what is amiss
        return next((one for one in found if one.rank <= names.SURE), None)
    named = _by_name(possible)
    if named and named.rank <= names.SURE and _may_be_decisions(named):
        # A few rows may well all be right.
        is_answer = any(named.labels.name in one.models[0].columns and one.skill > _SOME_SKILL for one in possible)
        is_long = named.labels.classes and len(named.models[0].file.sample.places) >= ENOUGH_ROWS
        return None if is_answer or is_long else named
    best, *rest = possible
    if plainly_named:  # which give way only if nothing fits them, and to the same classes in other words
        are_same = best.labels.classes and all(are_twins(keys, best.models[0].file.true.keys) for keys in plainly_named)
        return best if are_same and all(one.rank > names.SURE for one in possible) else None
    if len(hinted := [one for one in possible if one.is_hinted]) == 1:
        return hinted[0]
    if best is named:
        return best
    model = best.models[0]
    if best.skill < _SOME_SKILL or (model.file.holds_labels and not names.output_role(model.name)):
        return None
    if best.labels.task != "binary":
        return best if all(one.skill < _NO_SKILL for one in rest) else None
    # Predictions follow the features that they were made from, too. Only to spell a column's words is no coincidence.
    spells_words = model.answers is not None and not any(key in FLAGS or is_numeric(key) for key in best.labels.keys)
    return best if not rest and (spells_words or not model.file.holds_labels) else None


def _asked(found: list[Interpretation]) -> Interpretation:
    likely = [one for one in found if one.is_possible or one.rank <= names.SURE] or found
    likely = [one for one in likely if not one.models[0].file.true.is_probability or one.rank < names.UNNAMED] or likely
    text = "Which column holds the true values? If none does, name their file with --truth."
    label = Question("columns.label", text, [one.labels.name for one in likely])
    tasks = list(dict.fromkeys(one.labels.task for one in likely))
    task = Question("task", "The task follows from the label.", tasks) if len(tasks) > 1 else likely[0].open_task
    return replace(likely[0], open_label=label, open_task=task)
