"""`result.json`: a Result as strict JSON, and back."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from evalreport.errors import InputError
from evalreport.result import FORMAT, Result

_KEYS = {"estimate_rows": "estimates", "comparison_rows": "comparisons"}
_UNSAVED = ("templates", "changed_rows")
_SAVED = {_KEYS.get(f.name, f.name): f for f in fields(Result) if f.name not in _UNSAVED}


def strict_json(value: object) -> bytes:
    """JSON in which NaN and infinity are null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda number: number.item())


def dump(result: Result) -> bytes:
    """One line for each key and for each row of a table, so that grep and diff work."""
    lines = [b'"format": %d' % FORMAT]
    for key, field in _SAVED.items():
        value = getattr(result, field.name)
        if value and isinstance(value, list) and isinstance(value[0], dict):
            text = b"[\n  " + b",\n  ".join(map(strict_json, value)) + b"\n]"
        else:
            text = strict_json(value)
        lines.append(b'"%s": %s' % (key.encode(), text))
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def load(path: Path) -> Result:
    """Read a saved result, checking every field against the types in `result.py`."""
    try:
        saved = from_json(path.read_bytes(), allow_inf_nan=False)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name the result.json that a run wrote.") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error}). Name the result.json that a run wrote.") from None
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f'{path}: has no "format" number, so it is no saved result. Name a run\'s result.json.')
    if version > FORMAT:
        raise InputError(
            f"{path}: is in format {version}, and this evalreport reads up to format {FORMAT}. "
            "It was written by a newer version: upgrade evalreport."
        )
    return Result(**_checked(saved, path))


def _checked(saved: dict[str, Any], path: Path) -> dict[str, Any]:
    from dataclasses import MISSING

    from pydantic import TypeAdapter, ValidationError

    from evalreport import result as types

    values = {}
    for key, field in _SAVED.items():
        if key not in saved:
            if field.default is MISSING and field.default_factory is MISSING:
                raise InputError(f'{path}: is damaged: it lacks "{key}". Run the config again.')
            continue
        # One field at a time, since Result's unsaved fields name types that are never imported.
        adapter: TypeAdapter[Any] = TypeAdapter(eval(str(field.type), vars(types)))
        try:
            values[field.name] = adapter.validate_python(saved[key], strict=True)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (key, *first["loc"])))
            raise InputError(f"{path}: is damaged at {place}: {first['msg']}. Run the config again.") from None
    return values
