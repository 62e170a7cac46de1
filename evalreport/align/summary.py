"""From the facts and the added-up counts to Predictions, with the checks that only all the rows together allow."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.facts import SharedFacts
from evalreport.align.matching import matched_by
from evalreport.align.parts import Part, Training
from evalreport.align.roles import Use, decoding_of
from evalreport.align.rows import Counts
from evalreport.config.schema import MAX_SLICES, Config, Threshold
from evalreport.errors import InputError
from evalreport.findings import finding
from evalreport.predictions import Model, Predictions, Slices, is_fold
from evalreport.result import DroppedInSlice, Finding
from evalreport.rows import Array, Rows
from evalreport.spellings import folded, tidy
from evalreport.text import quoted, suggest

_GIVES = {"score": "scores", "prediction": "predicted", "confidence": "confidence"}
_COMMONEST_INVALID_ANSWERS = 10


def summarise(config: Config, parts: Sequence[Part], facts: SharedFacts, counts: Counts) -> Predictions:
    """Only the parts' headers matter, so those of any one partition will do."""
    by_training, decoding = {part.training: part for part in parts}, decoding_of(config)
    decoding.check_counts(parts, counts)
    looks: dict[Training, list[object]] = {}
    for training, look in counts.looks:
        looks.setdefault(training, []).append(look)
    for training, own in looks.items():
        decoding.check_looks(by_training[training], own)
    _check_rows(config, parts, counts)
    _check_models(parts, facts)
    invalid = _invalid_answers(by_training, facts, counts)
    first_parts = [by_training[trainings[0]] for trainings in facts.models.values()]
    models = tuple(_model(part, facts, counts, invalid[part.training.model]) for part in first_parts)
    if config.threshold is not None and not any("scores" in model.gives for model in models):
        raise InputError(f"{config.where('threshold')}: `threshold` cuts scores, but no model has a score column.")
    return Predictions(
        rows=counts.rows,
        classes=facts.classes.names,
        models=models,
        positive=facts.classes.positive,
        slicings=_slicings(config, facts, counts),
        matched_by=matched_by(config, parts),
        weighted=any(Use("weight") in part.columns for part in parts),
        groups=None if counts.groups is None else len(counts.groups),
        unlabelled=counts.unlabelled,
        dropped=counts.dropped,
        counted=sum((Counter({what: count}) for (what, _), count in counts.counted.items()), Counter()),
        files=tuple(file for part in _tables(parts) for file in part.table.files),
        findings=(
            *_about_models(first_parts, facts, counts, invalid),
            *_about_values(config, facts, counts),
            *decoding.findings(counts),
        ),
    )


def _tables(parts: Sequence[Part]) -> list[Part]:
    return list({part.reading.file_key: part for part in parts}.values())


def _check_rows(config: Config, parts: Sequence[Part], counts: Counts) -> None:
    files = quoted(dict.fromkeys(part.table.name for part in parts), 4)
    if not counts.rows:
        of_sets = " To leave a set out, list the others under `where`." if config.sets else ""
        raise InputError(
            f"No {config.spec.unit} of {files} is left to evaluate: {counts.unlabelled:,} lack {config.spec.truth} and"
            f" {counts.dropped:,} a {config.spec.output}. Check that the files hold the same ids, spelled alike."
            + of_sets
        )
    if not 0 < counts.weight < np.inf:
        raise InputError(f"The weights in {files} sum to {counts.weight:g}. Check the column that `weight` names.")


def _check_models(parts: Sequence[Part], facts: SharedFacts) -> None:
    """A `where` on the path's own columns chooses models. Any other must not make one vanish unnoticed."""
    for part in _tables([part for part in parts if Use("model") in part.roles]):
        chosen_by, name = set(part.reading.keys.row_filter), part.roles[Use("model")]
        files = (rows.file for rows in part.table.origins if rows.file and name in rows.file.fields)
        for file in files if chosen_by else ():
            if chosen_by.isdisjoint(file.fields) and tidy(file.fields[name]) not in facts.models:
                raise InputError(
                    f'{file.name}: `where` leaves no row for the model "{file.fields[name]}".\n'
                    "Write its predictions for those rows, or remove the file."
                )


def _invalid_answers(parts: dict[Training, Part], facts: SharedFacts, counts: Counts) -> dict[str, Counter[str]]:
    """Each model's answers that are no class. Where they are most of a training's, the config must be at fault."""
    by_training = {training: Counter[str]() for training in facts.trainings}
    for (training, text), count in counts.invalid.items():
        by_training[training][text] = count
    for training, answers in by_training.items():
        if 2 * answers.total() > counts.rows and parts[training].reading.config.missing != "wrong":
            raise InputError(
                f"{parts[training].table.name}: {answers.total():,} of the {counts.rows:,} predictions of {training}"
                f" are no class, such as {quoted(dict(answers.most_common(5)))}. The classes are"
                f" {quoted(facts.classes.names)}.\nIf these are codes, map them with `classes: {{0: name, …}}`. If they"
                " really are wrong answers, set `missing: wrong`."
            )
    return {model: sum(map(by_training.__getitem__, own), Counter[str]()) for model, own in facts.models.items()}


def _model(part: Part, facts: SharedFacts, counts: Counts, invalid: Counter[str]) -> Model:
    name, reading = part.training.model, part.reading
    gives = reading.decoding.gives(frozenset(_GIVES[role] for role in facts.trainings[part.training]))
    if "scores" not in gives and reading.model and reading.source.threshold is not None:
        place = reading.config.where("models", name, "threshold")
        raise InputError(
            f"{place}: `threshold` cuts scores, but {part.table.name} has no score column for {part.training}."
        )
    return Model(
        name=name,
        scale=reading.scale,
        gives=gives,
        threshold=_threshold(part, facts.classes) if "scores" in gives else None,
        repeats=tuple(training.repeat for training in facts.models[name] if training.repeat),
        dropped=counts.dropped_by[name],
        dropped_in=tuple(_dropped_in(reading.config, facts, counts, name)),
        invalid=tuple(sorted(invalid.items(), key=lambda entry: (-entry[1], entry[0]))[:_COMMONEST_INVALID_ANSWERS]),
    )


def _threshold(part: Part, classes: Classes) -> Threshold | None:
    """A threshold for each class is keyed by the classes' names. Those left out keep 0.5."""
    reading, threshold = part.reading, part.reading.keys.threshold
    if not isinstance(threshold, dict):
        return threshold
    own = ("models", part.training.model) if reading.source.threshold is not None else ()
    place, named = reading.config.where(*own, "threshold"), {}
    for text, value in threshold.items():
        if (position := classes.find(tidy(text), name_first=True)) < 0:
            raise InputError(f'{place}: `threshold` names "{text}", which is no class. {suggest(text, classes.names)}')
        named[classes.names[position]] = value
    if reading.keys.scores == "raw" and len(named) < len(classes):
        lacking = quoted(name for name in classes.names if name not in named)
        raise InputError(f"{place}: raw scores have no default threshold. Give one for {lacking} too.")
    return {name: named.get(name, 0.5) for name in classes.names}


def _occurring(counts: Counts, entry: int) -> list[int]:
    return sorted(code for i, code in counts.slices if i == entry)


def _slicings(config: Config, facts: SharedFacts, counts: Counts) -> tuple[Slices, ...]:
    if len(counts.slices) > MAX_SLICES:
        largest, size = Counter(entry for entry, _ in counts.slices).most_common(1)[0]
        raise InputError(
            f"{config.where('slices', largest)}: there are {len(counts.slices):,} slices, {size:,} of them from"
            f" {quoted(config.slices[largest].columns)}, and the limit is {MAX_SLICES:,}. Use coarser columns or bins."
        )
    return tuple(
        Slices(slicing.columns, _slice_values(slicing.columns, facts, _occurring(counts, entry)))
        for entry, slicing in enumerate(config.slices)
    )


def _slice_values(columns: Sequence[str], facts: SharedFacts, codes: list[int]) -> tuple[tuple[str | None, ...], ...]:
    names = [(*facts.slices[column].names, None) for column in columns]
    digits = np.unravel_index(np.array(codes, np.int64), [len(values) for values in names])
    by_column = [[values[i] for i in positions] for values, positions in zip(names, digits, strict=True)]
    return tuple(zip(*by_column, strict=True))


def _dropped_in(config: Config, facts: SharedFacts, counts: Counts, model: str) -> Iterator[DroppedInSlice]:
    for entry, slicing in enumerate(config.slices if counts.dropped_by[model] else ()):
        codes = sorted(code for owner, at, code in counts.dropped_in if (owner, at) == (model, entry))
        for code, values in zip(codes, _slice_values(slicing.columns, facts, codes), strict=True):
            dropped = counts.dropped_in[model, entry, code]
            share = dropped / (counts.slices[entry, code] + counts.dropped_in[None, entry, code])
            yield DroppedInSlice(slice=dict(zip(slicing.columns, values, strict=True)), dropped=dropped, share=share)


def number_slices(rows: Rows, counts: Counts) -> Rows:
    """Turns raw codes into positions among the slices that occur."""

    def numbered(entry: int, codes: Array) -> Array:
        occurring = _occurring(counts, entry)
        positions = codes if max(occurring, default=-1) < len(occurring) else np.searchsorted(occurring, codes)
        return positions.astype(np.int32, copy=False)

    return replace(rows, slices=tuple(numbered(entry, codes) for entry, codes in enumerate(rows.slices)))


def _about_models(
    parts: Sequence[Part], facts: SharedFacts, counts: Counts, invalid: dict[str, Counter[str]]
) -> Iterator[Finding]:
    """It takes one part of each model."""
    for part, (model, trainings) in zip(parts, facts.models.items(), strict=True):
        answers = counts.rows * len(trainings)
        if unanswered := sum(counts.unanswered[training] for training in trainings):
            yield finding("unanswered", [model], count=unanswered, answers=answers)
        if part.reading.decoding.notes_invalid_answers and invalid[model]:
            yield finding("unknown_answers", [model], count=invalid[model].total(), answers=answers)
    if unused := [part.training.model for part in parts if Use("score") in part.roles.keys() - part.columns.keys()]:
        yield finding("unused_score", unused)


def _about_values(config: Config, facts: SharedFacts, counts: Counts) -> Iterator[Finding]:
    if counts.unknown_labels:
        yield finding("unknown_labels", count=counts.unknown_labels)
    if len(facts.trainings) > len(facts.models):
        columns = dict.fromkeys(column for slicing in config.slices for column in slicing.columns)
        yield from (finding("first_folds", column=column) for column in columns if is_fold(column))
    if unseen := facts.classes.only_headed:
        yield finding("classes_from_columns", classes=list(unseen))
    for column, values in facts.slices.items():
        pairs = sorted((text, values.names[position]) for text, position in values.positions.items())
        for text, name in [(text, name) for text, name in pairs if text != name and folded(text) == folded(name)][:1]:
            yield finding("letter_case", column=column, name=name, other=text)
