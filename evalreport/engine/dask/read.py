"""Reads a config's files on the workers and aligns them there. The driver sees only summaries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial, reduce
from operator import attrgetter, iadd
from typing import Any

from dask.delayed import Delayed
from distributed import Future

from evalreport.align.facts import SharedFacts, Survey, settle, with_quantiles
from evalreport.align.parts import Part
from evalreport.align.read import complete
from evalreport.align.rows import Counts
from evalreport.align.sets import histograms, summarise_sets
from evalreport.align.summary import number_slices
from evalreport.config import Config
from evalreport.engine.dask import partitions
from evalreport.engine.dask.chunks import Chunk, Feed, Scan, list_chunks, read_chunk, scan_chunk
from evalreport.engine.dask.faults import Fault, first_error
from evalreport.engine.dask.layout import Layout, alike, ids_lie_apart, lay_out
from evalreport.engine.dask.rowset import ClusterRows
from evalreport.engine.dask.shuffle import count_distinct, exchange
from evalreport.engine.dask.workers import Workers, task
from evalreport.errors import EvalReportError
from evalreport.files.remote import is_url
from evalreport.files.sources import fingerprint
from evalreport.predictions import Predictions
from evalreport.result import InputFile


def read_spread(
    config: Config, feeds: Sequence[Feed], workers: Workers
) -> tuple[list[tuple[Predictions, ClusterRows]], list[Part]]:
    """The test sets, the main one first, and the parts' headers."""
    chunks = list_chunks(feeds, workers.memory)
    tables, scans = _read(workers, feeds, chunks)
    layout, parts = lay_out(config, feeds, chunks, scans)
    seen: Survey = Counter()
    for scan in scans:
        seen.update(scan.seen)
    facts = settle(config, seen)

    if any(slicing.quantiles for slicing in config.slices):
        first = _start(workers, facts, _aligning(workers, layout, facts, scans, tables)[0])
        facts = with_quantiles(config, facts, histograms(config, _reported(workers, layout, facts, first[1])[1]))
        del first
    aligning, shuffled = _aligning(workers, layout, facts, scans, tables)
    aligned, looks = _start(workers, facts, aligning)
    del tables, aligning  # now Dask can drop each chunk as soon as it has been used
    reports, counts = _reported(workers, layout, facts, looks)

    summaries, files = summarise_sets(config, parts, facts, counts), _files(workers, feeds, chunks, scans)
    predictions, rows = [], []
    for at, summary in summaries.items():
        own = slice(at, None, len(facts.set_names))
        filled = [partition for partition, report in zip(aligned[own], reports[own], strict=True) if report.counts.rows]
        groups = None
        if at_most := sum(report.groups or 0 for report in reports[own]):
            groups = count_distinct(workers, [task(attrgetter("counts.groups"), one) for one in filled], at_most)
        predictions.append(replace(summary, groups=groups, shuffled=shuffled, files=files))
        rows.append(ClusterRows(workers, filled).apply(partial(number_slices, counts=Counts(slices=counts[at].slices))))
    return list(zip(complete(config, predictions, parts, facts.classes), rows, strict=True)), parts


def _start(
    workers: Workers, facts: SharedFacts, aligning: list[Delayed]
) -> tuple[list[Future[Any]], list[Future[Any]]]:
    """A partition's test sets follow one another. Each is kept apart, so that a pass loads only the one it needs."""
    each = [task(partial(partitions.of_set, at), sets) for sets in aligning for at in range(len(facts.set_names))]
    return workers.keep(each, [partitions.report] * len(each))


def _reported(
    workers: Workers, layout: Layout, facts: SharedFacts, looks: Sequence[Future[Any]]
) -> tuple[list[partitions.PartitionReport], list[Counts]]:
    """Also each test set's total."""
    reports, sets = [workers.fetch(look) for look in looks], len(facts.set_names)
    counts = [_total([one.counts for one in reports[at::sets] if not isinstance(one, Fault)]) for at in range(sets)]
    if faults := [report for report in reports if isinstance(report, Fault)]:
        raise first_error(layout, facts, faults, sum(one.rows + one.unlabelled + one.dropped for one in counts))
    return reports, counts


def _read(workers: Workers, feeds: Sequence[Feed], chunks: Sequence[Chunk]) -> tuple[list[Future[Any]], list[Scan]]:
    bare = [feed.bare() for feed in feeds]
    reads = [task(partial(read_chunk, bare[chunk.feed], chunk.location)) for chunk in chunks]
    tables, looks = workers.keep(reads, [partial(scan_chunk, bare[chunk.feed]) for chunk in chunks])
    scans = []
    for look in looks:
        if isinstance(scan := workers.fetch(look), EvalReportError):
            raise scan
        scans.append(scan)
    return tables, scans


def _aligning(
    workers: Workers, layout: Layout, facts: SharedFacts, scans: Sequence[Scan], tables: Sequence[Future[Any]]
) -> tuple[list[Delayed], bool]:
    """A task for each partition, and whether the rows lose their order."""
    shared, known = workers.share(layout), workers.share(facts)
    groups = alike(layout, scans)
    if groups and layout.by_id and not ids_lie_apart(layout, scans):
        holders = [number for number, chunk in enumerate(layout.chunks) if layout.lead in chunk.before]
        hashes = [task(partitions.lead_hashes, shared, number, tables[number]) for number in holders]
        if count_distinct(workers, hashes, layout.sizes[layout.lead]) < layout.sizes[layout.lead]:
            groups = None  # the shuffle brings the rows of a repeated id together, where they are reported
    if groups := groups or ([list(range(len(tables)))] if layout.partitions == 1 else None):
        align = partial(task, partitions.from_chunks)
        return [align(group, shared, known, *(tables[at] for at in group)) for group in groups], False
    received = exchange(partitions.pack, [(shared, *sender) for sender in enumerate(tables)], layout.partitions)
    aligning = [task(partitions.from_packets, at, shared, known, packets) for at, packets in enumerate(received)]
    return aligning, layout.by_id


def _total(each: Sequence[Counts]) -> Counts:
    names = (field.name for field in fields(Counts) if field.name != "groups")
    return Counts(**{name: reduce(iadd, map(attrgetter(name), [Counts(), *each])) for name in names})


def _files(
    workers: Workers, feeds: Sequence[Feed], chunks: Sequence[Chunk], scans: Sequence[Scan]
) -> tuple[InputFile, ...]:
    """A file that was read in chunks is hashed apart, unless that would mean downloading it again."""
    files: dict[tuple[int, int], InputFile] = {}
    unhashed = {}
    for chunk, scan in zip(chunks, scans, strict=True):
        key, (file,) = (chunk.feed, chunk.file), scan.outline.files
        files[key] = {**file, "rows": file["rows"] + (files[key]["rows"] if key in files else 0)}
        if file["sha256"] is None and not is_url(chunk.location.address):
            unhashed[key] = task(partial(fingerprint, chunk.location))
    for key, future in zip(unhashed, workers.start(list(unhashed.values())), strict=True):
        files[key]["bytes"], files[key]["sha256"] = workers.fetch(future)
    read_by = {(feeds[feed].readings[0].file_key, place): file for (feed, place), file in files.items()}
    return tuple(read_by.values())
