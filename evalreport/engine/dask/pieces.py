"""Pieces of the feeds: tables of some of their rows, which know each row's place in its feed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.align.ids import hashes
from evalreport.align.parts import Part
from evalreport.buffers import from_numpy, to_numpy
from evalreport.engine.dask.layout import Layout
from evalreport.files.sources import join_tables
from evalreport.files.table import InputTable
from evalreport.rows import Array


def joined(layout: Layout, pieces: Sequence[tuple[int, InputTable]]) -> list[InputTable]:
    """One table for each feed, from pieces that come with their feed's number."""
    tables = []
    for number, whole in enumerate(layout.wholes):
        own = [piece for feed, piece in pieces if feed == number and len(piece)]
        table = join_tables(whole.name, [replace(whole, size=0), *own])  # which adds the columns that these lack
        taken = from_numpy(np.concatenate([np.zeros(0, np.int64), *(to_numpy(piece.taken) for piece in own)]))
        tables.append(replace(table, origins=whole.origins, files=(), taken=taken, decimal=whole.decimal))
    return tables


def parts_in(layout: Layout, tables: Sequence[InputTable]) -> list[Part]:
    """One for each training, even if it has no row here, in the order of one machine."""
    trainings = [training for training in layout.sizes if training.model]
    parts = {
        part.training: part
        for feed, table in zip(layout.feeds, tables, strict=True)
        for part in feed.parts(table, trainings)
    }
    return [parts[training] for training in layout.sizes]


def rows_of(part: Part) -> slice | Array:
    rows = range(part.size) if part.rows is None else part.rows
    return slice(rows.start, rows.stop) if isinstance(rows, range) else rows


def id_hashes(parts: Sequence[Part], size: int) -> Array:
    """For each row of the table that the parts came from."""
    hashed = np.zeros(size, np.uint64)
    for part in covering(parts):
        hashed[rows_of(part)] = hashes(part.ids)
    return hashed


def held_rows(parts: Sequence[Part], size: int) -> Array:
    """Which rows of their table the parts hold: all but those that `where` leaves out."""
    held = np.zeros(size, bool)
    for part in parts:
        held[rows_of(part)] = True
    return held


def without_third_copies(parts: Sequence[Part], size: int) -> Array:
    """Which rows of their table to keep. Two rows of an id are enough to show that it is repeated."""
    kept = held_rows(covering(parts), size)
    for part in covering(parts):
        if part.reading.config.sets or part.reading.decoding.repeats_ids(part.reading.config):
            continue
        hashed = hashes(part.ids)
        order = np.argsort(hashed, kind="stable")
        kept[np.arange(size)[rows_of(part)][order[2:][hashed[order[2:]] == hashed[order[:-2]]]]] = False
    return kept


def covering(parts: Sequence[Part]) -> list[Part]:
    """The first reading's, which hold each row that matters once. The truth's left-out ids must meet the models'."""
    own = [part for part in parts if part.reading is parts[0].reading]
    return own + [part.left_out for part in own if part.left_out]
