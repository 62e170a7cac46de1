"""Which row of each part is which row of the evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.ids import of_one_type, shared_codes, surely_distinct
from evalreport.align.parts import TRUTH, Part, Training
from evalreport.align.roles import Use
from evalreport.arrays import first
from evalreport.buffers import from_numpy, to_numpy, whole
from evalreport.config.schema import Config
from evalreport.errors import InputError
from evalreport.files.faults import Place, RowError
from evalreport.rows import Array


@dataclass(frozen=True)
class Match:
    """Every row that any part holds: those of the first part in its order, then the others."""

    size: int
    rows: dict[Training, Array | None]  # each row's place in a part, -1 if absent; None where that is the row itself
    ids: pa.ChunkedArray | None
    by: str
    id_role: str = "id"
    start: int = 0  # the rows in earlier partitions, where they match by position
    places: range | Array | None = None  # of a test set's rows among those of all sets

    def numbers(self) -> Array:
        """What stands for the ids where there are none."""
        places = range(self.size) if self.places is None or self.by == "id" else self.places
        numbers = np.arange(places.start, places.stop) if isinstance(places, range) else places
        return (numbers + self.start + 1).astype(
            np.int32 if self.start + numbers.max(initial=0) < 2**31 - 1 else np.int64
        )

    def row_in(self, part: Part, row: int) -> int:
        rows = self.rows[part.training]
        return row if rows is None else int(rows[row])

    def where(self, parts: Sequence[Part], row: int) -> Place:
        """The first place that holds a row."""
        return next(part.where(own) for part in parts if (own := self.row_in(part, row)) >= 0)

    def name(self, row: int) -> str:
        if self.by == "id" and self.ids:
            return f'the {self.id_role} "{self.ids[row].as_py()}"'
        return f"row {self.numbers()[row]:,}"


def matched_by(config: Config, parts: Sequence[Part]) -> str:
    """By "id" or by "position". Only the parts' headers matter."""
    without = next((part for part in parts if part.ids is None), None)
    if config.match == "position":
        return "position"
    if without is None:
        return "id"
    lacks = f"{without.table.name} has no id column"
    if config.match == "id":
        raise InputError(f"{lacks}, which `match: id` needs. Name it with `columns: {{id: …}}`.")
    labelled = {_file(part) for part in parts if part.of("label")}
    files = {_file(part) for part in parts}
    if len(files) > 1 and files != labelled:
        raise InputError(
            f"{lacks}, and not every file holds the labels, so nothing shows that the rows are in the same order."
            " Name the id with `columns: {id: …}`, or set `match: position` if you are sure of the order."
        )
    return "position"


def _file(part: Part) -> object:
    is_split = Use("model") in part.roles or Use("repeat") in part.roles
    return part.reading.file_key, str(part.reading.keys.row_filter), part.training if is_split else None


def match(config: Config, parts: Sequence[Part], start: int = 0) -> Match:
    if matched_by(config, parts) == "id":
        return replace(_by_id(parts), id_role=config.spec.id_role)
    check_sizes(parts)
    with_ids = [part for part in parts if part.ids is not None]
    if config.match is None and with_ids:
        _check_same_order(with_ids)
    ids = next((part.ids for part in with_ids if part.ids is not None and not part.ids.null_count), None)
    return Match(parts[0].size, dict.fromkeys(part.training for part in parts), ids, "position", start=start)


def check_sizes(parts: Sequence[Part]) -> None:
    lead = parts[0]
    # One file's blank lines were no rows if its size fits another's. Those of all files could cancel out.
    tables = {part.table.name: part.table for part in parts}
    gaps = {name: [file.blank_lines for file in table.origins] for name, table in tables.items()}
    gapped = [name for name in tables if any(gaps[name])]
    in_one_pattern = len(tables) == 1 < len(parts) and not all(gaps[lead.table.name])
    if gapped and not ((len(gapped) < len(tables) or in_one_pattern) and all(p.size == lead.size for p in parts)):
        raise InputError(
            f"{', '.join(gapped)}: in a file of one column, a blank line may be an empty value or no row at all, and"
            ' these rows match by position.\nRemove the blank lines, or write an empty value as "".'
        )
    for part in parts:
        if part.size != lead.size and not (lead.training == TRUTH and part.size == len(lead.table)):  # see `left_out`
            raise InputError(
                f"{part.table.name} has {part.size:,} rows for {part.training}, but {lead.table.name} has"
                f" {lead.size:,} for {lead.training}. Rows that match by position must be equally many. Add the missing"
                " rows, or give every file an id column."
            )


def _check_same_order(parts: Sequence[Part]) -> None:
    """Where only some files have ids, those must not contradict the match by position."""
    joined = _by_id(parts)
    for part in parts[1:]:
        if joined.rows[part.training] is not None:
            raise InputError(
                f"{parts[0].table.name} and {part.table.name} do not hold the same ids in the same order, and another"
                " file has no ids, so the rows cannot be matched by id or by position. Give every file an id column."
            )


def _by_id(parts: Sequence[Part]) -> Match:
    columns: list[pa.ChunkedArray] = []
    owners: list[Part] = []
    column_of: dict[Training, int] = {}
    for part, ids in zip(parts, of_one_type([part.ids for part in parts]), strict=True):
        same = [i for i in {0, len(columns) - 1} if columns and (ids is columns[i] or ids.equals(columns[i]))]
        column_of[part.training] = same[0] if same else len(columns)
        if not same:
            columns.append(ids)
            owners.append(part)
    if len(columns) == 1 and surely_distinct(columns[0]):
        return Match(len(columns[0]), dict.fromkeys(column_of), columns[0], "id")

    codes, bound = shared_codes(columns)
    row_of_code = np.full(bound, -1, np.int32)
    size, chunks, targets = 0, [], []
    for ids, own in zip(columns, codes, strict=True):
        target = row_of_code[own]
        if len(new := np.flatnonzero(target < 0)):
            row_of_code[own[new]] = np.arange(size, size + len(new), dtype=np.int32)
            target[new] = row_of_code[own[new]]
            chunks += (ids if len(new) == len(ids) else ids.take(from_numpy(new))).chunks
            size += len(new)
        targets.append(target)
    places = [_places(owner, target, size) for owner, target in zip(owners, targets, strict=True)]
    if len(columns[0]) == size:
        places[0] = None
    return Match(
        size,
        {training: places[i] for training, i in column_of.items()},
        pa.chunked_array(chunks, columns[0].type),
        "id",
    )


def _places(part: Part, target: Array, size: int) -> Array | None:
    own = np.arange(part.size, dtype=np.int32)
    places = np.full(size, -1, np.int32)
    places[target] = own
    if np.count_nonzero(places >= 0) < part.size:
        row = first(places[target] != own) or 0
        one, other = np.flatnonzero(target == target[row])[:2]
        raise RowError(
            part.where(other),
            f'the id "{part.ids[row].as_py() if part.ids else ""}" is repeated for {part.training}; it is also at ',
            part.where(one),
            f".\n{part.reading.decoding.repeated_id_advice}",
            "If the file holds several trainings, such as seeds, name the column that"
            " tells them apart: `columns: {repeat: seed}`. If it is a copy, remove it. Only if they are different"
            " cases, name all columns that tell them apart: `columns: {id: [a, b]}`. With trainings, that would count"
            " each case once for each, and make the intervals far too narrow.",
        )
    return places


def without_left_out(parts: Sequence[Part], by_id: bool) -> Sequence[Part]:
    """Rows that `where` leaves out of the truth, or of a side file, go for every model, scored or not."""
    for truth in [part for part in parts if part.left_out]:
        parts = [part if part.training == truth.training else _chosen_by(truth, part, by_id) for part in parts]
    return parts


def _chosen_by(truth: Part, part: Part, by_id: bool) -> Part:
    assert truth.left_out is not None and truth.rows is not None
    if by_id:
        return _without(part, truth.left_out.ids, truth.ids)
    return part.take(part.training, truth.rows) if part.size == len(truth.table) else part


def _without(part: Part, left_out: pa.ChunkedArray, kept: pa.ChunkedArray) -> Part:
    own, left_out, kept = map(whole, of_one_type([part.ids, left_out, kept]))
    # Ids often start again in each split, so one may be both left out and kept.
    gone = to_numpy(pc.is_in(own, left_out)) & ~to_numpy(pc.is_in(own, kept))
    return part.take(part.training, np.flatnonzero(~gone)) if gone.any() else part
