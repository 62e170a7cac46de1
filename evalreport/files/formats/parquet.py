"""Parquet. Only the wanted columns are read, and a part may be some of a file's row groups."""

from dataclasses import replace
from typing import Any

from evalreport.config.schema import FileKeys
from evalreport.files import values
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece, from_stored, must_read, tidy_name
from evalreport.files.table import Want

SUFFIXES = (".parquet", ".pq", ".parq")


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    import pyarrow.parquet as pq

    with part.open_seekable() as file:
        metadata = pq.read_metadata(file)
        schema = metadata.schema.to_arrow_schema()
        names = [field.name for field in schema if must_read(field, want)]
        coded = [f.name for f in schema if values.is_text(f.type) and want(tidy_name(f.name)) == "category"]
        groups = range(metadata.num_row_groups) if part.row_groups is None else part.row_groups
        reader = pq.ParquetFile(
            file,
            metadata=metadata,
            read_dictionary=coded,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # Spark's 9999-12-31 overflows nanoseconds
        )
        table = reader.read_row_groups(groups, names) if groups else reader.read(names)
    start = sum(metadata.row_group(group).num_rows for group in range(groups[0])) if groups else 0
    return from_stored(table, schema, want, part.name, start)


def row_groups(part: FilePart) -> list[tuple[FilePart, int]]:
    """A file as one part for each row group, with its rows. Only the footer is read.

    Parts may be merged by joining the `row_groups` of neighbours.
    """
    import pyarrow.parquet as pq

    with part.open_seekable() as file:
        metadata = pq.read_metadata(file)
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return [(replace(part, row_groups=(at,), size=_stored(group)), group.num_rows) for at, group in enumerate(groups)]


def _stored(group: Any) -> int:
    return sum(group.column(column).total_compressed_size for column in range(group.num_columns))
