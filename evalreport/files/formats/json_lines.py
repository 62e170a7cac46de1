"""JSON Lines. Arrow parses each block; one whose types are mixed goes through Python's json module."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.config.schema import FileKeys
from evalreport.files.cells import from_records
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece, from_arrow, in_threads, join, leaf_names
from evalreport.files.table import ListedWant, Want
from evalreport.files.text_blocks import BadRow, cut_into_rows, decoded, locate_line
from evalreport.files.values import EXACT_FLOATS
from evalreport.spellings import folded

SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    blocks = cut_into_rows(decoded(part, keys.encoding))
    piece = join(list(in_threads(partial(_parse, want, part.name), blocks)))
    return replace(piece, locate=partial(locate_line, keys.encoding, bytes.strip))


def _parse(want: Want, where: str, placed: tuple[int, bytes]) -> Piece:
    offset, block = placed
    try:
        piece = _like_first_line(block, want, where) or _with_every_field(block, want, where)
        if not any(_may_be_rounded(column) for column in piece.columns.values()):
            return piece
    except pa.ArrowException:
        pass
    return from_records(list(_records(block, offset)), want, where)


def _like_first_line(block: bytes, want: Want, where: str) -> Piece | None:
    """If that line has all that is wanted, no other field becomes a column. They may be long, and of mixed types."""
    if not isinstance(want, ListedWant):
        return None
    try:
        schema = _with_arrow(block[: block.find(b"\n") + 1], None).schema
        header = [name for field in schema for name in leaf_names(field)]
        if not want.names <= set(map(folded, header)):
            return None
        wanted = [field.with_type(_undated(field.type)) for field in schema if any(map(want, leaf_names(field)))]
        table = _with_arrow(block, pa.schema(wanted), others="ignore")
    except pa.ArrowException:  # a later line has other types
        return None
    return replace(from_arrow(table, want, where), header=header)


def _with_every_field(block: bytes, want: Want, where: str) -> Piece:
    table = _with_arrow(block, None)
    as_written = pa.schema([field.with_type(_undated(field.type)) for field in table.schema])
    if any(any(map(want, leaf_names(f))) for f in as_written if f.type != table.schema.field(f.name).type):
        table = _with_arrow(block, as_written)
    return from_arrow(table, want, where)


def _with_arrow(block: bytes, schema: pa.Schema | None, others: str = "infer") -> pa.Table:
    import pyarrow.json

    if not block.lstrip().startswith(b"{"):
        raise pa.ArrowInvalid
    return pyarrow.json.read_json(
        pa.BufferReader(block),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=others),
    )


def _undated(kind: pa.DataType) -> pa.DataType:
    """Arrow reads text that looks like a date as one, but ids and slices stay as written."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_undated(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _may_be_rounded(column: pa.ChunkedArray) -> bool:
    """Arrow reads a whole number past int64 as a float."""
    return bool(column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) > EXACT_FLOATS)


def _records(block: bytes, offset: int) -> Iterator[dict[str, Any]]:
    advice = 'Each line must hold one object, such as {"id": 1, "label": "cat"}. A last line may have been cut off.'
    if offset == 0 and block.lstrip().startswith(b"["):
        advice += " If the file is one list of objects, give it the ending .json."
    for above, line in enumerate(block.split(b"\n")):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
                raise BadRow(offset, f"this is not valid JSON ({cause}).\n{advice}", above) from None
            if not isinstance(record, dict):
                raise BadRow(offset, f"this is not a JSON object.\n{advice}", above)
            yield record
