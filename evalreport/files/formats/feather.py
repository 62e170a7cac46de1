"""Arrow's own files: Feather, and the streams that Hugging Face's datasets saves."""

import pyarrow as pa

from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece, from_stored, must_read
from evalreport.files.table import Want

SUFFIXES = (".feather", ".arrow", ".arrows", ".ipc")


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    with part.open_seekable() as file:
        if (magic := file.read(6)).startswith(b"FEA1"):
            raise InputError(
                f"{part.name}: this is Feather V1, which Arrow replaced in 2020 and which is not read.\nSave it again:"
                " `pandas.read_feather(path).to_feather(path)`, or in R with `arrow::write_feather`."
            )
        opener = pa.ipc.open_file if magic == b"ARROW1" else pa.ipc.open_stream
        file.seek(0)
        schema = opener(file).schema
        places = [place for place, field in enumerate(schema) if must_read(field, want)]
        file.seek(0)
        table = opener(file, options=pa.ipc.IpcReadOptions(included_fields=places or [0])).read_all()
    return from_stored(table, schema, want, part.name)
