"""Sends packets of bytes to their partitions by Dask's shuffle, and counts distinct hashes with it."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import ceil
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from evalreport.buffers import from_numpy
from evalreport.engine.dask import chunks
from evalreport.engine.dask.workers import Workers, task
from evalreport.rows import Array

# A partition's number, and bytes for it. Packed, columns keep their types, though those of two files may differ.
Packets = Iterable[tuple[int, bytes]]
Received = list[tuple[int, pa.Buffer]]  # by the sender's number

_HASHES_PER_ROW = 4  # a partition of hashes alone can be this much longer than one of rows


def exchange(pack: Callable[..., Packets], senders: Sequence[Sequence[Any]], partitions: int) -> list[Delayed]:
    """`pack` is called with each sender's arguments. The order of what is received does not depend on timing."""
    import dask.dataframe as dd

    frames = [task(partial(_frame, pack, number), *arguments) for number, arguments in enumerate(senders)]
    with warnings.catch_warnings(action="ignore"):
        packets = dd.from_delayed(frames, meta=_frame(list, 0), verify_meta=False)
        # Its last partition also takes the last division.
        routed = packets.set_index("to", divisions=list(range(partitions + 1)), shuffle_method="p2p")
        return [task(_received, frame) for frame in routed.to_delayed()]


def _frame(pack: Callable[..., Packets], sender: int, *arguments: Any) -> Any:
    import pandas as pd

    packets = dict(pack(*arguments))
    contents = pd.arrays.ArrowExtensionArray(pa.array(packets.values(), pa.large_binary()))
    return pd.DataFrame({"to": np.array(list(packets), np.int64), "sender": np.int64(sender), "bytes": contents})


def _received(frame: Any) -> Received:
    contents = (content.as_buffer() for content in pa.array(frame["bytes"]))
    return sorted(zip(frame["sender"].tolist(), contents, strict=True), key=lambda packet: packet[0])


def partition_of(hashes: Array, partitions: int) -> Array:
    """By the high bits, since the low ones deal rows into blocks and folds."""
    scaled: Array = ((hashes >> 32) * np.uint64(partitions)) >> 32
    return scaled.astype(np.min_scalar_type(partitions))


def table_packets(table: pa.Table, targets: Array, kept: Array) -> Packets:
    """Each partition's rows, in their order."""
    order = np.argsort(targets, kind="stable")
    order = order[kept[order]]
    ordered, start = table.take(from_numpy(order)), 0
    for partition, size in enumerate(np.bincount(targets[order]).tolist()):
        if size:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(ordered.slice(start, size))
            yield partition, sink.getvalue().to_pybytes()
            start += size


def count_distinct(workers: Workers, hashes: Sequence[Delayed], total: int) -> int:
    """Of about `total` hashes, which no one process need hold."""
    partitions = ceil(total / (chunks.PARTITION_ROWS * _HASHES_PER_ROW))
    if partitions <= 1:
        counts = [task(_distinct, *hashes)]
    else:
        received = exchange(partial(_hash_packets, partitions), [(some,) for some in hashes], partitions)
        counts = [task(_distinct_received, packets) for packets in received]
    return int(workers.fetch(workers.merged(counts, add)))


def _hash_packets(partitions: int, hashes: Array) -> Packets:
    ordered = np.sort(hashes)
    ends = np.searchsorted(partition_of(ordered, partitions), np.arange(1, partitions))
    return enumerate(some.tobytes() for some in np.split(ordered, ends))


def _distinct_received(packets: Received) -> int:
    return _distinct(*(np.frombuffer(content, np.uint64) for _, content in packets))


def _distinct(*hashes: Array) -> int:
    ordered = np.concatenate(hashes)
    ordered.sort()
    return len(ordered) - int(np.count_nonzero(ordered[1:] == ordered[:-1]))
