"""Reads every file that a config names and aligns the models' rows with the truth. See `align` for the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalreport.align.about import about
from evalreport.align.classes import Classes
from evalreport.align.facts import SharedFacts, check_columns, settle, survey, with_quantiles
from evalreport.align.parts import Part, check_whole, parts_of
from evalreport.align.roles import Reading, by_file, optional_columns, readings, want_of
from evalreport.align.rows import Counts
from evalreport.align.selection import none_chosen
from evalreport.align.sets import align_sets, histograms, summarise_sets
from evalreport.align.summary import number_slices
from evalreport.config.schema import Config, Rule, Source
from evalreport.errors import InputError
from evalreport.files.sources import read_table
from evalreport.files.table import InputTable
from evalreport.predictions import Model, Predictions
from evalreport.rows import Rows
from evalreport.text import quoted

Check = Callable[[Sequence[Part]], None]  # of those read so far, after each path


@dataclass(frozen=True)
class Aligned:
    sets: Sequence[tuple[Predictions, Rows]]  # the main one first. Without `sets`, there is one
    parts: Sequence[Part]
    facts: SharedFacts


def read_aligned(config: Config, check: Check = lambda parts: None) -> Aligned:
    aligned = _read(config, check=check)
    predictions, rows = zip(*aligned.sets, strict=True)
    completed = complete(config, predictions, aligned.parts, aligned.facts.classes)
    return replace(aligned, sets=list(zip(completed, rows, strict=True)))


def _read(config: Config, classes: Classes | None = None, check: Check = lambda parts: None) -> Aligned:
    parts = _read_parts(config, check)
    check_columns(parts, is_validation=classes is not None)
    facts = settle(config, survey(parts), classes)
    rows, counts = _aligned(config, parts, facts)
    if found := histograms(config, counts):
        facts = with_quantiles(config, facts, found)
        rows, counts = _aligned(config, parts, facts)
    summaries = summarise_sets(config, parts, facts, counts)
    return Aligned([(one, number_slices(rows[at], counts[at])) for at, one in summaries.items()], parts, facts)


def _aligned(config: Config, parts: Sequence[Part], facts: SharedFacts) -> tuple[dict[int, Rows], list[Counts]]:
    sets = align_sets(config, parts, facts)
    return {at: one[0] for at, one in enumerate(sets) if one}, [one[1] if one else Counts() for one in sets]


def _read_parts(config: Config, check: Check) -> list[Part]:
    """Each file is read once, and only its compact columns outlive the next read."""
    ordered = readings(config)
    parts: list[Part] = []
    for sharing in by_file(ordered):
        for part in _parts_of_file(config, sharing):
            same = parts and part.ids is not None and parts[-1].ids is not None and part.ids.equals(parts[-1].ids)
            parts.append(replace(part, ids=parts[-1].ids) if same else part)
        check(parts)
    places = {id(reading): place for place, reading in enumerate(ordered)}
    return sorted(parts, key=lambda part: places[id(part.reading)])


def _parts_of_file(config: Config, sharing: list[Reading]) -> list[Part]:
    want, optional = want_of(sharing), optional_columns(sharing)
    table = read_table(sharing[0].source.path, sharing[0].keys, config.folder, want, optional)
    require_rows(table)
    parts = []
    for reading in sharing:
        roles = reading.resolve(table.name, table.header)
        parts += (own := parts_of(table, reading, roles))
        if not any(part.size for part in own):
            raise none_chosen(table, reading, roles)
        check_whole(own[:1])
    return parts


def require_rows(table: InputTable) -> None:
    # Where no column is wanted, no rows were read, and the fault to report is the header's.
    if not len(table) and table.columns.num_columns:
        raise InputError(f"{table.name} has no rows. Write the predictions again, or name another file.")


def complete(config: Config, sets: Sequence[Predictions], parts: Sequence[Part], classes: Classes) -> list[Predictions]:
    """Adds what lies in other files: the models' facts, and the validation rows of their threshold rules."""
    validations: dict[int, Aligned] = {}
    added: dict[str, dict[str, Any]] = {}
    for model in sets[0].models:
        trainings = [part for part in parts if part.training.model == model.name]
        added[model.name] = {"about": about(trainings)}
        if isinstance(rule := model.threshold, Rule) and rule.has_validation_file:
            if (key := id(trainings[0].reading)) not in validations:
                validations[key] = _read(_validation_config(config, trainings[0], rule), classes)
            # A table has done its work by now, and only a path is worth showing.
            shown = rule.model_copy(update={"fit_on": validations[key].parts[0].table.name})
            added[model.name] |= {"threshold": shown, "validation": _validation_rows(model, validations[key])}
    files = {str(file): file for validation in validations.values() for file in validation.sets[0][0].files}
    return [
        replace(
            one,
            models=tuple(replace(model, **added[model.name]) for model in one.models),
            files=(*one.files, *files.values()),
        )
        for one in sets
    ]


def _validation_config(config: Config, part: Part, rule: Rule) -> Config:
    """A validation file is read like the model's own, but holds its labels and needs no slices."""
    reading = part.reading
    columns: dict[Any, Any] = reading.keys.columns | {"group": None}
    if config.truth and not part.of("label"):
        columns["label"] = config.keys_of(config.truth).columns.get("label") or "label"
    path = (
        rule.fit_on.replace("{model}", reading.model) if reading.model and isinstance(rule.fit_on, str) else rule.fit_on
    )
    source = reading.source.model_copy(update={"path": path, "columns": columns, "row_filter": {}})
    needs_costs = "cost" in (rule.maximize, rule.minimize, *rule.subject_to)
    models: Source | dict[str, Source] = {reading.model: source} if reading.model else source
    unused: dict[str, Any] = {
        "truth": None,
        "row_filter": reading.keys.row_filter,  # at the top level, it applies only if the file has the column
        "baseline": None,
        "gates": [],
        "sets": None,
        "slices": [],
        "discover": [],
        "fairness": [],
        "measures": {},
        "custom": {},
        "examples": [],
    }
    return config.model_copy(update=unused | {"models": models, "costs": config.costs if needs_costs else None})


def _validation_rows(model: Model, validation: Aligned) -> Rows:
    predictions, rows = validation.sets[0]
    found = next((other for other in predictions.models if other.name == model.name), None)
    file = validation.parts[0].table.name
    if found is None or "scores" not in found.gives:
        raise InputError(
            f'{file}: this validation file has no scores of the model "{model.name}" to fit a threshold on.'
        )
    if found.repeats != model.repeats:
        raise InputError(
            f'{file}: the model "{model.name}" has the repeats {quoted(found.repeats)} here, but'
            f" {quoted(model.repeats)} in its predictions. Each training needs its own validation rows."
        )
    return replace(rows, outputs=tuple(o for o in rows.outputs if o.model == model.name))
