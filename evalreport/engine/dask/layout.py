"""What the chunks add up to, and whether some of them hold the same rows, so that none need be shuffled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import pyarrow as pa

from evalreport.align.facts import check_columns
from evalreport.align.matching import check_sizes, matched_by
from evalreport.align.parts import Part, Training, check_whole
from evalreport.align.read import require_rows
from evalreport.align.roles import optional_columns, readings, want_of
from evalreport.align.selection import none_chosen
from evalreport.config import Config
from evalreport.engine.dask import chunks
from evalreport.engine.dask.chunks import Chunk, Feed, Scan
from evalreport.files.sources import assemble
from evalreport.files.table import InputTable

# Chunks that are alike are left as they are up to this many times a partition's usual size.
_OVERSIZE = 5


@dataclass(frozen=True)
class Placed:
    """A chunk's place in the whole."""

    feed: int
    outline: InputTable
    start: int  # the rows before it in its feed
    before: dict[Training, int]  # the same, for each training that it holds
    repeats_ids: bool


@dataclass(frozen=True)
class Layout:
    config: Config
    feeds: list[Feed]
    wholes: list[InputTable]  # for each feed, without rows: they know the file and line of any row
    chunks: list[Placed]
    sizes: dict[Training, int]  # in the order in which one machine reads them
    by_id: bool
    text_ids: bool
    partitions: int  # how many a shuffle makes

    @property
    def lead(self) -> Training:
        return next(iter(self.sizes))

    @property
    def step(self) -> int:
        """The rows of each partition of a shuffle by position."""
        return ceil(self.sizes[self.lead] / self.partitions)


def lay_out(
    config: Config, feeds: Sequence[Feed], listed: Sequence[Chunk], scans: Sequence[Scan]
) -> tuple[Layout, list[Part]]:
    """Also each training's header. It makes the checks that need no rows."""
    scanned = list(zip(listed, scans, strict=True))
    wholes = [_whole(feed, [scan for chunk, scan in scanned if chunk.feed == at]) for at, feed in enumerate(feeds)]
    starts, sizes = Counter[int](), Counter[Training]()
    placed, headers = [], {}
    for chunk, scan in scanned:
        start, whole, holdings = starts[chunk.feed], wholes[chunk.feed], scan.holdings
        before = {held.header.training: sizes[held.header.training] for held in holdings}
        placed.append(Placed(chunk.feed, scan.outline, start, before, not all(held.distinct for held in holdings)))
        starts[chunk.feed] += len(scan.outline)
        for held in holdings:
            header, reading = held.header, feeds[chunk.feed].readings[held.reading]
            sizes[header.training] += held.size
            if header.training not in headers:
                rows = range(start + header.rows.start, len(whole)) if isinstance(header.rows, range) else None
                headers[header.training] = replace(header, reading=reading, table=whole, rows=rows)
    order = [reading.model for reading in readings(config) if not reading.is_truth]
    ordered = sorted(headers.values(), key=lambda p: -1 if p.reading.is_truth else order.index(p.reading.model))
    parts = [replace(part, size=sizes[part.training]) for part in ordered]
    check_columns(parts)
    by_id = matched_by(config, parts) == "id"
    if not by_id:
        check_sizes(parts)
    ids = (held.header.ids for scan in scans for held in scan.holdings)
    fullness = max(max(sizes.values()) / chunks.PARTITION_ROWS, sum(s.nbytes for s in scans) / chunks.PARTITION_BYTES)
    layout = Layout(
        config,
        [feed.bare() for feed in feeds],
        wholes,
        placed,
        {part.training: part.size for part in parts},
        by_id,
        text_ids=any(column is not None and not pa.types.is_integer(column.type) for column in ids),
        # Only with the whole truth at hand is it known which of a model's positions its `where` leaves out.
        partitions=ceil(fullness) if by_id or len(set(sizes.values())) == 1 else 1,
    )
    return layout, parts


def _whole(feed: Feed, scans: Sequence[Scan]) -> InputTable:
    """The feed's table without its rows, from its chunks' scans."""
    keys, want, optional = feed.readings[0].keys, want_of(feed.readings), optional_columns(feed.readings)
    whole = assemble(feed.path, [scan.outline for scan in scans], keys, want, optional)
    require_rows(whole)
    for place, reading in enumerate(feed.readings):
        roles = reading.resolve(whole.name, whole.header)  # where no column is wanted, no worker saw a row
        each = ([held.header for held in scan.holdings if held.reading == place] for scan in scans)
        if not (pieces := [headers[0] for headers in each if headers]):
            raise none_chosen(whole, reading, roles)
        check_whole(pieces)
    return whole


def alike(layout: Layout, scans: Sequence[Scan]) -> list[list[int]] | None:
    """The chunks of each partition, if every chunk holds the very rows of one chunk of each other training."""
    groups: dict[tuple[int, int], list[int]] = {}
    for number, (chunk, scan) in enumerate(zip(layout.chunks, scans, strict=True)):
        marks = {
            (held.digest if layout.by_id else chunk.before[held.header.training], held.size) for held in scan.holdings
        }
        if len(marks) > 1 or (layout.by_id and chunk.repeats_ids):
            return None
        if marks:
            groups.setdefault(marks.pop(), []).append(number)
    sized = []
    for (_, rows), group in groups.items() if layout.by_id else sorted(groups.items()):
        trainings = [training for number in group for training in layout.chunks[number].before]
        nbytes = sum(scans[number].nbytes for number in group)
        fullness = max(rows / chunks.PARTITION_ROWS, nbytes / chunks.PARTITION_BYTES)
        if sorted(trainings) != sorted(layout.sizes) or fullness > _OVERSIZE:
            return None
        sized.append((group, fullness))
    return list(_packed(sized))


def _packed(groups: Sequence[tuple[list[int], float]]) -> Iterator[list[int]]:
    """Small files share a partition, since each partition costs a task and a tally in every pass."""
    packed: list[int] = []
    filled = 0.0
    for group, fullness in groups:
        if packed and filled + fullness > 1.1:
            yield sorted(packed)
            packed, filled = [], 0
        packed += group
        filled += fullness
    yield sorted(packed)


def ids_lie_apart(layout: Layout, scans: Sequence[Scan]) -> bool:
    """Whether the ranges of the chunks' ids alone show that none is in two chunks."""
    spans = [held.span for scan in scans for held in scan.holdings if held.header.training == layout.lead]
    known = sorted(span for span in spans if span)
    return len(spans) == 1 or (len(known) == len(spans) and all(a[1] < b[0] for a, b in pairwise(known)))
