"""One saved result, with the changed rows of the run that wrote it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from evalreport.errors import InputError, RunError
from evalreport.result import Result
from evalreport.store import result_json
from evalreport.store.disk import Disk
from evalreport.store.folder import Folder, digest
from evalreport.store.layout import CHANGED_ROWS, RESULT, RUNS, SUMMARY
from evalreport.store.receipts import Receipts
from evalreport.store.runs import ALTERED, StoredRuns, is_altered, read_record

if TYPE_CHECKING:
    import pyarrow as pa


def locate_result(place: Folder) -> Folder:
    """The address of a saved result, given that or its folder's."""
    is_file = not place.path.is_dir() if isinstance(place, Disk) else place.name.lower().endswith(".json")
    return place if is_file else place / RESULT


def load_result(place: Folder) -> Result:
    """That of a stored run, and its copy at the top of a folder, must be as they were written."""
    folder, file, saved = place.parent, place.name, b""
    try:
        content = folder.read(file)
    except OSError as error:
        cause = error.strerror or "No such file"
        raise InputError(f"{place}: {cause}. Name the result.json that a run wrote.") from None
    result, written = result_json.parse(content, str(place)), set[str]()
    with suppress(OSError):
        saved = folder.read(SUMMARY) if file == RESULT else b""
    with suppress(OSError, RunError):  # a file may be readable where its folder cannot be listed
        written = {known for path, known in Receipts(folder).entries if path == file}
    own = digest(content)
    if is_altered(content, read_record(saved)) or (written and own not in written):
        raise InputError(f"{ALTERED.format(place)} Restore it, or run the config again.")
    return replace(result, changed_rows=partial(_changed_rows, folder, own))


def _changed_rows(folder: Folder, result_digest: str) -> Iterator["pa.Table"]:
    """Those of the run that wrote this result, in `folder` or among its runs. None if they are gone or altered."""
    with suppress(OSError, RunError):
        if SUMMARY not in folder.entries():
            runs = [run for run in StoredRuns(folder).runs if run["digests"].get(RESULT) == result_digest]
            if not runs:
                return
            folder = folder / RUNS / runs[-1]["id"]
        digests = read_record(folder.read(SUMMARY)).get("digests", {})
        content = folder.read(CHANGED_ROWS)
        if (digests.get(RESULT), digests.get(CHANGED_ROWS)) == (result_digest, digest(content)):
            yield from _tables(content)


def _tables(content: bytes) -> Iterator["pa.Table"]:
    """All is text but the severity, so that an id such as 007 stays as it was written."""
    import pyarrow as pa
    from pyarrow.csv import ConvertOptions, ParseOptions, open_csv

    names = next(csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")))
    types = dict.fromkeys(names, pa.string()) | {"severity": pa.float64()}
    cells = ConvertOptions(
        column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    reader = open_csv(io.BytesIO(content), parse_options=ParseOptions(newlines_in_values=True), convert_options=cells)
    yield reader.schema.empty_table()
    yield from (pa.Table.from_batches([batch]) for batch in reader)
