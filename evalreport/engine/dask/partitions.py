"""On a worker: from chunks, or from the pieces of them that a shuffle sent, to one partition's aligned rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from evalreport.align.facts import SharedFacts
from evalreport.align.ids import hashes
from evalreport.align.rows import Counts
from evalreport.align.sets import align_sets
from evalreport.buffers import from_numpy, whole
from evalreport.engine.dask.faults import Fault
from evalreport.engine.dask.layout import Layout
from evalreport.engine.dask.pieces import (
    covering,
    held_rows,
    id_hashes,
    joined,
    parts_in,
    rows_of,
    without_third_copies,
)
from evalreport.engine.dask.shuffle import Packets, Received, partition_of, table_packets
from evalreport.engine.dask.workers import weighed
from evalreport.errors import InputError
from evalreport.files.table import InputTable
from evalreport.rows import Array, Output, Rows


@dataclass(frozen=True)
class Partition:
    rows: Rows
    counts: Counts


@dataclass(frozen=True)
class PartitionReport:
    """What the driver learns of a partition."""

    counts: Counts  # without the groups, which may be as many as the rows
    groups: int | None


# What became of each test set's rows. A fault stands first and alone.
OfSets = list[Partition | Fault | None]

weighed(Partition, Rows, Output, Counts)


def pack(layout: Layout, number: int, table: InputTable) -> Packets:
    """A chunk's rows for each partition. The last column holds their places in the feed."""
    if not len(table):
        return []
    chunk = layout.chunks[number]
    parts = layout.feeds[chunk.feed].parts(table)
    if layout.by_id:
        targets = partition_of(id_hashes(parts, len(table)), layout.partitions)
    else:
        targets = np.zeros(len(table), np.min_scalar_type(layout.partitions))
        for part in (part for part in parts if part.size):
            targets[rows_of(part)] = (chunk.before[part.training] + np.arange(part.size)) // layout.step
    if layout.by_id and chunk.repeats_ids:  # were the wrong column the id, one partition would be sent all the rows
        kept = without_third_copies(parts, len(table))
    else:
        kept = held_rows(covering(parts) if layout.by_id else parts, len(table))
    return table_packets(table.columns.append_column("", _places(chunk.start, table)), targets, kept)


def lead_hashes(layout: Layout, number: int, table: InputTable) -> Array:
    parts = layout.feeds[layout.chunks[number].feed].parts(table)
    return next(hashes(part.ids) for part in parts if part.training == layout.lead)


def from_chunks(numbers: Sequence[int], layout: Layout, facts: SharedFacts, *tables: InputTable) -> OfSets:
    chunks = [layout.chunks[number] for number in numbers]
    pieces = [
        (chunk.feed, replace(table, taken=_places(chunk.start, table)))
        for chunk, table in zip(chunks, tables, strict=True)
    ]
    start = min(chunk.before[layout.lead] for chunk in chunks if layout.lead in chunk.before)
    return _aligned(layout, facts, pieces, start)


def from_packets(number: int, layout: Layout, facts: SharedFacts, packets: Received) -> OfSets:
    return _aligned(layout, facts, list(_unpacked(layout, packets)), number * layout.step) if packets else []


def _places(start: int, table: InputTable) -> pa.Array:
    return from_numpy(np.arange(start, start + len(table)))


def _unpacked(layout: Layout, packets: Received) -> Iterator[tuple[int, InputTable]]:
    for sender, content in packets:
        chunk, columns = layout.chunks[sender], pa.ipc.open_stream(content).read_all()
        last = columns.num_columns - 1
        taken = columns.column(last)
        yield chunk.feed, replace(chunk.outline, columns=columns.remove_column(last), size=len(taken), taken=taken)


def _aligned(layout: Layout, facts: SharedFacts, pieces: Sequence[tuple[int, InputTable]], start: int) -> OfSets:
    tables = joined(layout, pieces)
    try:
        sets = align_sets(layout.config, parts_in(layout, tables), facts, start)
    except InputError as error:
        return [Fault.found(layout, tables, error)]
    return [one and _partition(layout, *one) for one in sets]


def of_set(place: int, sets: OfSets) -> Partition | Fault | None:
    return sets[place] if place < len(sets) else None


def _partition(layout: Layout, rows: Rows, counts: Counts) -> Partition:
    assert rows.ids is not None
    # The partitions' worst rows are sorted together, so their ids need one type.
    ids = rows.ids.cast(pa.string() if layout.text_ids else pa.int64())
    return Partition(replace(rows, ids=pa.chunked_array([whole(ids)])), counts)


def report(partition: Partition | Fault | None) -> PartitionReport | Fault:
    if not isinstance(partition, Partition):
        return partition or PartitionReport(Counts(), None)
    groups = partition.counts.groups
    return PartitionReport(replace(partition.counts, groups=None), None if groups is None else len(groups))
