"""From parts that hold the same ids to Rows. It depends on nothing else, so a partition can be aligned alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from evalreport.align import outputs
from evalreport.align.classes import Classes
from evalreport.align.context import Context, distinct
from evalreport.align.decoding import Cells, either
from evalreport.align.facts import SharedFacts
from evalreport.align.ids import hashes
from evalreport.align.joined import absent, agreed, gather, marked
from evalreport.align.matching import Match, match, matched_by, without_left_out
from evalreport.align.parts import TRUTH, InAll, Part, Training
from evalreport.align.quantiles import ValueCounts
from evalreport.align.roles import Use, decoding_of
from evalreport.arrays import first
from evalreport.buffers import from_numpy
from evalreport.config.schema import Config, Rule, Slicing
from evalreport.files.faults import RowError
from evalreport.rows import Array, Rows
from evalreport.text import plural_of


@dataclass
class Counts:
    """What became of the rows. Partitions' counts add up, field by field."""

    rows: int = 0
    unlabelled: int = 0
    dropped: int = 0
    weight: float = 0
    dropped_by: Counter[str] = field(default_factory=Counter)  # by model
    # By model (None for any), entry of `slices` and raw code
    dropped_in: Counter[tuple[str | None, int, int]] = field(default_factory=Counter)
    unanswered: Counter[Training] = field(default_factory=Counter)  # and counted as wrong
    invalid: Counter[tuple[Training, str]] = field(default_factory=Counter)  # by the answer's text
    slices: Counter[tuple[int, int]] = field(default_factory=Counter)  # by the entry of `slices` and the raw code
    counted: Counter[tuple[str, str]] = field(default_factory=Counter)  # by the task's decoding: what, and the model
    unknown_labels: int = 0  # in rows that have others
    looks: list[tuple[Training, object]] = field(default_factory=list)  # see `Decoding.look`
    histograms: list[ValueCounts] = field(default_factory=list)  # for `facts.with_quantiles`
    groups: Array | None = None  # their distinct hashes, which partitions unite


def align(
    config: Config, parts: Sequence[Part], facts: SharedFacts, start: int = 0, places: range | Array | None = None
) -> tuple[Rows, Counts]:
    """Rows.slices holds raw codes, until `summary.number_slices` knows which of them occur in any partition.

    See `Match` for `start` and `places`.
    """
    counts, decoding = Counts(), decoding_of(config)
    parts = decoding.fold(config, without_left_out(parts, matched_by(config, parts) == "id"), counts)
    matched = replace(match(config, parts, start), places=places)
    by_training = {part.training: part for part in parts}
    truth, unlabelled = _truth(config, parts, matched, facts.classes)
    labelled = None if unlabelled is None else ~unlabelled
    decoded = [outputs.decoded(by_training[one], roles, facts.classes) for one, roles in facts.trainings.items()]
    counts.unlabelled += _count(unlabelled)
    dropped = None
    if config.missing == "drop":
        gaps = _gaps_by_model(decoded, matched, labelled)
        if (dropped := either(*gaps.values())) is not None:
            _count_dropped(Context(config, parts, matched, np.flatnonzero(dropped)), facts, gaps, counts)
    else:
        for one in decoded:
            outputs.refuse_gaps(one, parts, matched, labelled)

    left_out = either(unlabelled, dropped)
    keep = None if left_out is None else np.flatnonzero(~left_out)
    truth = gather(truth, keep)
    truth, known = decoding.typed(truth), decoding.known(truth)
    counts.unknown_labels = 0 if known is None else _count(~known)
    around, results = Context(config, parts, matched, keep), []
    for one in decoded:
        training, rows = one.part.training, around.rows_of(one.part)
        output = outputs.output(one, rows, truth, facts.classes)
        results.append(replace(output, columns=around.custom_columns(one.part)))
        if (look := decoding.look(one.part, results[-1], facts.classes)) is not None:
            counts.looks.append((training, look))
        counts.unanswered[training] = _count(one.gaps(rows))
        counts.invalid.update({(training, text): count for text, count in outputs.invalid_answers(one, rows).items()})

    weights, groups, slices = around.weights(), around.groups(), around.slices(facts.slices)
    counts.rows, counts.histograms = len(truth), list(around.histograms(facts.slices))
    counts.weight = len(truth) if weights is None else float(weights.sum())
    counts.groups = None if groups is None else distinct(groups)[0]
    for i, codes in enumerate(slices):
        counts.slices.update({(i, code): n for code, n in _sizes(config.slices[i], codes)})
    ids, units = _ids_and_units(matched, keep, groups, _needs_units(config))
    costs, examples, features = around.costs(truth), around.examples(), around.features()
    return Rows(truth, tuple(results), units, weights, slices, costs, ids, examples, known, features), counts


def _sizes(slicing: Slicing, codes: Array) -> Iterator[tuple[int, int]]:
    """The rows of each slice that has any. Those that fail a slice's conditions are in none."""
    found = zip(*distinct(codes), strict=True)
    return ((int(code), int(rows)) for code, rows in found if not (slicing.where and code))


def _count(mask: Array | None) -> int:
    return 0 if mask is None else int(np.count_nonzero(mask))


def _truth(config: Config, parts: Sequence[Part], matched: Match, classes: Classes) -> tuple[Array, Array | None]:
    """Every row's label, and the rows that have none."""
    holders = [part for part in parts if any(use.role == "label" for use in part.roles)]
    gaps: dict[Training, Array | None] = {}
    ignored: list[Array | None] = []

    def labels(part: Part) -> Cells:
        cells, rows = part.reading.decoding.labels(part, classes), matched.rows[part.training]
        own = either(*(column.ignored_rows for column in part.of("label").values()))
        if part.training == TRUTH or not config.truth:
            _check_labels(config, part, cells, classes, own)
            ignored.append(marked(own, rows))
        gaps[part.training] = either(marked(cells.blank, rows), absent(rows))
        return cells

    truth = agreed(matched, holders, Use("label"), labels)
    # Without a truth file, any model's label will do. Else a model could shed its failures by leaving theirs out.
    unlabelled = gaps.get(TRUTH, truth.lacking)
    for part in holders if matched.by == "position" and config.match is None else ():
        if (gap := gaps[part.training]) is None:
            continue
        if (row := first(gap if truth.lacking is None else gap & ~truth.lacking)) is not None:
            raise RowError(
                part.where(row),
                "the label is blank here but not in another file, so nothing shows that the rows"
                " are in one order. Name the id with `columns: {id: …}`, or set `match: position` if you are sure.",
            )
    if config.unlabelled == "error" and (lacking := _but(unlabelled, either(*ignored))) is not None:
        row = first(lacking) or 0
        raise RowError(
            matched.where(parts, row),
            f"{matched.name(row)} has no {'label' if config.spec.labelled else 'match'},"
            f" since it is not in {holders[0].table.name}.",
            InAll("unlabelled", None, _count(lacking), matched.size, plural_of(config.spec.unit)),
            "Check that the files spell ids alike (007 is not 7), or set `unlabelled: drop` to leave them out.",
        )
    return truth.values, unlabelled


def _but(rows: Array | None, others: Array | None) -> Array | None:
    return rows if rows is None or others is None else either(rows & ~others)


def _check_labels(config: Config, part: Part, cells: Cells, classes: Classes, ignored: Array | None) -> None:
    column = part.of("label").get("")
    if cells.unknown is not None:
        part.reading.decoding.refuse_unknown_label(part, first(cells.unknown) or 0, classes)
    if config.unlabelled == "error" and (blank := either(_but(cells.blank, ignored), cells.partly_blank)) is not None:
        row = first(blank) or 0
        found, remedy = "blank", "Set `unlabelled: drop` to leave such rows out."
        if column and column.cells is None and column.values is not None and column.data[row] >= 0:
            found = f"{column.shown(row)}, which among numbers is a blank"
            remedy = (
                "If it is a class, list it under `classes`. Else list it under `ignore`, or set `unlabelled: drop`."
            )
        raise RowError(
            part.where(row, column),
            f"the label is {found}.",
            InAll("unlabelled", part.training, _count(blank), part.size),
            remedy,
        )


def _gaps_by_model(
    decoded: Sequence[outputs.DecodedOutput], matched: Match, labelled: Array | None
) -> dict[str, Array | None]:
    by_model: dict[str, Array | None] = {}
    for one in decoded:
        gaps, model = one.gaps(matched.rows[one.part.training]), one.part.training.model
        by_model[model] = either(by_model.get(model), gaps if gaps is None or labelled is None else gaps & labelled)
    return by_model


def _count_dropped(dropped: Context, facts: SharedFacts, gaps: dict[str, Array | None], counts: Counts) -> None:
    """In all, and in each slice: a gate must know of a slice that a model lacks."""
    own = {model: gather(rows, dropped.keep) for model, rows in gaps.items() if rows is not None}
    counts.dropped = _count(either(*own.values()))
    counts.dropped_by.update({model: _count(rows) for model, rows in own.items()})
    for entry, codes in enumerate(dropped.slices(facts.slices)):
        known = dropped.knows_slices(slicing := dropped.config.slices[entry])
        for model, rows in [(None, known), *((model, rows & known) for model, rows in own.items())]:
            counts.dropped_in.update({(model, entry, code): n for code, n in _sizes(slicing, codes[rows])})


def _needs_units(config: Config) -> bool:
    thresholds = (config.keys_of(source).threshold for source in config.model_sources().values())
    has_rule = any(isinstance(threshold, Rule) for threshold in thresholds)
    return config.intervals is not None or has_rule or bool(config.discover)


def _ids_and_units(
    matched: Match, keep: Array | None, groups: Array | None, needed: bool
) -> tuple[pa.ChunkedArray, Array | None]:
    def kept(ids: pa.ChunkedArray | None) -> pa.ChunkedArray:
        """Without ids, the rows' numbers."""
        ids = pa.chunked_array([from_numpy(matched.numbers())]) if ids is None else ids
        return ids if keep is None else ids.take(from_numpy(keep))

    ids = kept(matched.ids)
    if not needed:
        return ids, None
    if groups is not None:
        return ids, groups.astype(np.uint32)
    # Ids that were not matched by were not checked either, and may repeat.
    return ids, hashes(ids if matched.by == "id" or matched.ids is None else kept(None), np.uint32)
