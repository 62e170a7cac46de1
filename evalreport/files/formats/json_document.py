"""One JSON document: a list of records, a mapping of columns, or any of the layouts that pandas writes."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.cells import from_cells, from_named_cells, from_records
from evalreport.files.formats import inspect_log, json_lines
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece, RowNames, tidy_name
from evalreport.files.table import Want, is_needed
from evalreport.files.text_blocks import decoded

SUFFIXES = (".json",)


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    text = b"".join(decoded(part, keys.encoding)).decode()
    try:
        # The hook is slow, and only in a mapping can a key stand for a row.
        hook = partial(_mapping, part.name) if text[:1000].lstrip().startswith("{") else None
        document: Any = json.loads(text, object_pairs_hook=hook) if text and not text.isspace() else []
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # Spark and Hugging Face give JSON Lines this ending
            return json_lines.read(part, keys, want)
        raise InputError(
            f"{part.name}, line {error.lineno}: this is not valid JSON ({error.msg}).\n"
            "Correct it. If this is the last line, the file may have been cut off."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{part.name}: the JSON is nested too deeply, or holds a number that is too long.") from None
    del text
    if inspect_log.is_log(document):
        return inspect_log.from_document(document, want, part.name)
    if is_needed(want, "query") and _is_by_query(document, want):
        return _by_query(document, want, part.name)
    return replace(_table(document, keys.header, want, part.name), locate=RowNames("record {}"))


def _mapping(where: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f'{where}: the key "{key[:60]}" is repeated, so one of its values would be lost.\nRemove one.')
    return mapping


def _table(document: Any, header: list[str] | None, want: Want, where: str) -> Piece:
    if isinstance(document, dict):
        return _from_mapping(document, want, where)
    if isinstance(document, list) and header and not any(isinstance(row, dict) for row in document):
        return _from_rows(header, [[row] for row in document] if len(header) == 1 else document, want, where)
    for row, record in enumerate(document if isinstance(document, list) else [document]):
        if not isinstance(record, dict):
            raise InputError(
                f"{where}, record {row + 1}: this is not a JSON object.\n"
                'Save records, such as [{"id": 1, "label": "cat"}], or name the columns with `header`.'
            )
    return from_records(document, want, where)


def _from_mapping(document: dict[str, Any], want: Want, where: str) -> Piece:
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # pandas' split
        return _with_index(_from_rows(document["columns"], document["data"], want, where), document.get("index"), want)
    lists = {name: value for name, value in document.items() if isinstance(value, list)}
    records = [value for value in lists.values() if value and isinstance(value[0], dict)]
    if len(records) == 1 and not any(is_needed(want, tidy_name(n)) for n in lists if lists[n] is not records[0]):
        return _table(records[0], None, want, where)  # records beside facts about them, as in pandas' table
    if lists and (len(lists) == len(document) or len(lists) > 1):
        if len({len(cells) for cells in lists.values()}) > 1:
            lengths = ", ".join(f'"{name}" has {len(cells):,}' for name, cells in list(lists.items())[:8])
            raise InputError(f"{where}: the columns differ in length ({lengths}).\nGive each one value for every row.")
        return from_named_cells(list(lists.items()), len(next(iter(lists.values()))), want, where)
    if not all(isinstance(value, dict) for value in document.values()):
        return from_records([document], want, where)  # JSON Lines with one line
    if any(is_needed(want, tidy_name(name)) for name in document):  # pandas' default: column → index → value
        index = dict.fromkeys(key for cells in document.values() for key in cells)
        named = [(name, [cells.get(key) for key in index]) for name, cells in document.items()]
        return _with_index(from_named_cells(named, len(index), want, where), list(index), want)
    return _with_index(from_records(list(document.values()), want, where), list(document), want)


def _is_by_query(document: Any, want: Want) -> bool:
    """Query → document → number, and not one of pandas' mappings of mappings, whose keys name columns."""
    if not (isinstance(document, dict) and document and all(isinstance(inner, dict) for inner in document.values())):
        return False
    return not any(is_needed(want, tidy_name(name)) for name in (*document, *next(iter(document.values()))))


def _by_query(document: dict[str, dict[str, Any]], want: Want, where: str) -> Piece:
    queries = [query for query, numbers in document.items() for _ in numbers]
    ids = [name for numbers in document.values() for name in numbers]
    numbers = [number for numbers in document.values() for number in numbers.values()]
    named = [("query", queries), ("id", ids), ("score" if is_needed(want, "score") else "label", numbers)]
    return replace(from_named_cells(named, len(ids), want, where), locate=RowNames("entry {}"))


def _with_index(piece: Piece, index: Any, want: Want) -> Piece:
    """pandas' index, which may hold the ids, as the column "index"."""
    if not isinstance(index, list) or len(index) != piece.rows or "index" in piece.header or not index:
        return piece
    return replace(piece.with_index("index", partial(from_cells, index), want), last_index=str(index[-1]))


def _from_rows(header: list[Any], rows: list[Any], want: Want, where: str) -> Piece:
    for row, cells in enumerate(rows):
        if not isinstance(cells, list) or len(cells) != len(header):
            raise InputError(f"{where}, record {row + 1}: this is not a list of {len(header)} values, one a column.")
    named = [(name, [cells[place] for cells in rows]) for place, name in enumerate(header)]
    return from_named_cells(named, len(rows), want, where)
