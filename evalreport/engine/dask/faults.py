"""From the errors of several partitions to the one that a single machine would give.

Each partition stops at its first fault and hands in the few rows that it names. Aligned together, those rows fail as
all rows would: at the earliest check, and there at the earliest row.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evalreport.align.facts import SharedFacts
from evalreport.align.matching import match
from evalreport.align.parts import InAll
from evalreport.align.sets import align_sets
from evalreport.buffers import from_numpy, to_numpy
from evalreport.engine.dask.layout import Layout
from evalreport.engine.dask.pieces import id_hashes, joined, parts_in, without_third_copies
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.files.table import InputTable


@dataclass(frozen=True)
class Fault:
    error: InputError
    witnesses: list[tuple[int, InputTable]]  # by feed
    size: int  # the partition's rows, once matched

    @classmethod
    def found(cls, layout: Layout, tables: Sequence[InputTable], error: InputError) -> "Fault":
        witnesses, size = [], 0
        with suppress(InputError):  # the fault may lie in one of these very steps
            if layout.by_id:
                witnesses = list(_witnesses(layout, tables, _named(layout, error)))
            size = match(layout.config, parts_in(layout, tables)).size
        return cls(error.with_traceback(None), witnesses, size)


def _named(layout: Layout, error: InputError) -> list[list[int]]:
    """The rows that an error names, by feed."""
    places = error.places if isinstance(error, RowError) else []
    files = [{(origin.name, origin.start) for origin in whole.origins} for whole in layout.wholes]
    return [[place.row for place in places if (place.origin.name, place.origin.start) in own] for own in files]


def _witnesses(
    layout: Layout, tables: Sequence[InputTable], named: list[list[int]]
) -> Iterator[tuple[int, InputTable]]:
    """Every feed's rows of the ids that were named."""
    parts = [feed.parts(table) for feed, table in zip(layout.feeds, tables, strict=True)]
    hashed = [id_hashes(own, len(table)) for own, table in zip(parts, tables, strict=True)]
    wanted = np.concatenate([hashed[at][np.isin(to_numpy(tables[at].taken), rows)] for at, rows in enumerate(named)])
    for number, table in enumerate(tables):
        kept = np.isin(hashed[number], wanted) & without_third_copies(parts[number], len(table))
        yield number, replace(table.take(from_numpy(np.flatnonzero(kept))), origins=table.origins[:1])


def first_error(layout: Layout, facts: SharedFacts, faults: Sequence[Fault], sound_rows: int) -> InputError:
    """`sound_rows` are those of the partitions without a fault."""
    error = faults[0].error
    if len(faults) > 1 and layout.by_id:
        tables = joined(layout, [piece for fault in faults for piece in fault.witnesses])
        tables = [table.take(from_numpy(np.argsort(to_numpy(table.taken)))) for table in tables]
        try:
            align_sets(layout.config, parts_in(layout, tables), facts)
        except InputError as first:
            # The partition's own error has seen more of the column, and so gives the better advice.
            rows = _named(layout, first)
            error = next((fault.error for fault in faults if _named(layout, fault.error) == rows), error)
    counts = [piece for fault in faults for piece in fault.error.args if isinstance(piece, InAll)]

    def in_all(own: InAll) -> InAll:
        count = sum(other.count for other in counts if (other.check, other.training) == (own.check, own.training))
        among = sound_rows + sum(fault.size for fault in faults) if own.training is None else layout.sizes[own.training]
        return replace(own, count=count, among=among)

    return type(error)(*(in_all(piece) if isinstance(piece, InAll) else piece for piece in error.args))
