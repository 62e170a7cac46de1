"""Cuts the files into chunks that a worker reads, and says in a few bytes what each chunk holds."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.facts import Survey, survey
from evalreport.align.ids import hashes, surely_distinct
from evalreport.align.parts import Part, Training, parts_of
from evalreport.align.roles import Reading, readings, want_of
from evalreport.config import Config
from evalreport.engine.dask.workers import weighed
from evalreport.errors import EvalReportError, InputError
from evalreport.files.formats import parquet
from evalreport.files.locations import FilePart, list_parts
from evalreport.files.pieces import in_threads
from evalreport.files.remote import is_url, shown
from evalreport.files.sources import read_part
from evalreport.files.table import InputTable

PARTITION_ROWS = 1_000_000
PARTITION_BYTES = 48 << 20
_READING_BYTES = 64  # the least that a row takes while it is read, checked and sent on

weighed(InputTable)


@dataclass(frozen=True)
class Feed:
    """A path of the config, with the readings that its rows serve."""

    path: str
    readings: tuple[Reading, ...]
    files: tuple[FilePart, ...] = ()

    def parts(self, table: InputTable, trainings: Sequence[Training] = ()) -> list[Part]:
        return [p for r in self.readings for p in parts_of(table, r, r.resolve(table.name, table.header), trainings)]

    def bare(self) -> "Feed":
        """To send with every task."""
        return replace(self, files=())


@dataclass(frozen=True)
class Chunk:
    feed: int
    file: int  # among the feed's
    location: FilePart


@dataclass(frozen=True)
class Holding:
    """What a chunk holds of one training, or of the truth."""

    header: Part  # without rows
    reading: int  # among the feed's
    size: int
    digest: int = 0  # equal for the same ids in any order
    span: tuple[int, int] | None = None  # of the ids, if they are numbers
    distinct: bool = True


@dataclass(frozen=True)
class Scan:
    outline: InputTable  # without rows, though it knows how many there were
    nbytes: int
    holdings: list[Holding]
    seen: Survey


def list_feeds(config: Config) -> list[Feed]:
    sharing: dict[object, list[Reading]] = {}
    for reading in readings(config):
        if not isinstance(reading.source.path, str | os.PathLike):
            raise InputError(
                f"{config.where('cluster')}: a cluster reads files, but {reading.owner} is a table in memory.\n"
                "Save it as Parquet, or leave out `cluster`."
            )
        # A row goes to one partition, so readings share a feed only if they tell rows apart alike.
        identity = [item for item in reading.named.items() if item[0].role in ("id", "query", "model", "repeat")]
        sharing.setdefault((reading.file_key, str(reading.keys.row_filter), *identity), []).append(reading)
    paths = [os.fspath(shared[0].source.path) for shared in sharing.values()]
    return [
        Feed(path, tuple(shared), tuple(list_parts(path, config.folder)))
        for path, shared in zip(paths, sharing.values(), strict=True)
    ]


def list_chunks(feeds: Sequence[Feed], memory: float) -> list[Chunk]:
    """Parquet files are cut after the same number of rows, so those with the same row groups stay alike."""
    grouped = [list(in_threads(_row_groups, feed.files)) for feed in feeds]
    row_bytes = sum(_bytes_a_row([group for file in files for group in file]) for files in grouped)
    rows = min(PARTITION_ROWS, PARTITION_BYTES / max(row_bytes, 1))
    return [
        Chunk(number, place, location)
        for number, (feed, files) in enumerate(zip(feeds, grouped, strict=True))
        for place, (file, groups) in enumerate(zip(feed.files, files, strict=True))
        for location in _cut(file, [size for _, size in groups], rows, memory)
    ]


def _row_groups(file: FilePart) -> list[tuple[FilePart, int]]:
    """None where the file cannot be split, or can only be had whole. A worker that cannot read it says why."""
    if file.suffix in parquet.SUFFIXES and not file.compression and not file.is_whole:
        with suppress(EvalReportError, OSError, pa.ArrowException):
            return parquet.row_groups(file)
    return []


def _check_size(file: FilePart, groups: list[int], memory: float) -> None:
    has = f"is too much for a worker with {memory / 1e9:.1f} GB of memory"
    if (rows := max(groups, default=0)) * _READING_BYTES > memory:
        raise InputError(
            f"{file.name}: a row group cannot be split, and one of {rows:,} rows {has}.\n"
            f"Write it with row groups of about {PARTITION_ROWS:,} rows."
        )
    if not groups and 2 * (file.size or 0) > memory:
        raise InputError(
            f"{file.name}: only Parquet can be split, and this file of {(file.size or 0) / 1e9:.1f} GB {has}.\n"
            "Write it as Parquet, or as a folder of smaller files."
        )


def _bytes_a_row(groups: list[tuple[FilePart, int]]) -> float:
    return sum(group.size or 0 for group, _ in groups) / max(sum(rows for _, rows in groups), 1)


def _cut(file: FilePart, groups: list[int], rows: float, memory: float) -> list[FilePart]:
    """`groups` are the rows of each of its row groups."""
    _check_size(file, groups, memory)
    runs: list[list[int]] = [[]]
    held = 0
    for group, size in enumerate(groups):
        if held and held + size > 1.1 * rows:
            runs.append([])
            held = 0
        runs[-1].append(group)
        held += size
    return [file] if len(runs) == 1 else [replace(file, row_groups=tuple(run)) for run in runs]


def read_chunk(feed: Feed, location: FilePart) -> InputTable | EvalReportError:
    """Errors travel as results, so that the first in the files' order is the one reported, and no worker logs it."""
    try:
        return read_part(location, feed.readings[0].keys, want_of(feed.readings))
    except EvalReportError as error:
        return error


def scan_chunk(feed: Feed, table: InputTable | EvalReportError) -> Scan | EvalReportError:
    if isinstance(table, EvalReportError):
        return table
    named = replace(table, name=shown(feed.path) if is_url(feed.path) else feed.path)
    outline = replace(table, columns=pa.Table.from_batches([], table.columns.schema))
    try:
        parts = feed.parts(named) if len(table) else []
    except EvalReportError as error:
        return error
    parts = [part for part in parts if part.size]  # `where` may choose no row of a chunk
    places = {id(reading): place for place, reading in enumerate(feed.readings)}
    holdings = [_holding(part, places[id(part.reading)]) for part in parts]
    return Scan(outline, table.columns.nbytes, holdings, survey(parts))


def _holding(part: Part, reading: int) -> Holding:
    first = None if part.rows is None else range(int(part.rows[0]), int(part.rows[0]))
    header = replace(part.take(part.training, np.zeros(0, np.intp)), rows=first)
    if part.ids is None or part.reading.config.match == "position":
        return Holding(header, reading, part.size)
    span = tuple(pc.min_max(part.ids).as_py().values()) if pa.types.is_integer(part.ids.type) else None
    return Holding(header, reading, part.size, int(hashes(part.ids).sum()), span, surely_distinct(part.ids))
