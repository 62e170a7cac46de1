"""`result.json`: a Result as strict JSON, and back."""

import io
from dataclasses import MISSING, fields
from functools import cache
from types import SimpleNamespace
from typing import Any, NotRequired, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json
from typing_extensions import TypedDict

from evalreport.errors import InputError
from evalreport.result import FORMAT, Result
from evalreport.summary import moment

_KEYS = {"estimate_rows": "estimates", "comparison_rows": "comparisons"}
_UNSAVED = ("templates", "changed_rows")
_SAVED = {_KEYS.get(f.name, f.name): f for f in fields(Result) if f.name not in _UNSAVED}


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    """Built when it is first needed, since that takes longer than most checks."""
    return TypeAdapter(kind)


def strict_json(value: object) -> bytes:
    """JSON in which NaN and infinity are null."""
    return to_json(value, inf_nan_mode="null", fallback=lambda number: number.item())


def dump(result: Result) -> bytes:
    """One line for each key and for each row of a table, so that grep and diff work."""
    text = io.BytesIO()  # joining the lines would hold a large result three times
    text.write(b'{\n"format": %d' % FORMAT)
    for key, field in _SAVED.items():
        value = getattr(result, field.name)
        text.write(b',\n"%s": ' % key.encode())
        if value and isinstance(value, list) and isinstance(value[0], dict):
            text.writelines((b",\n  " if at else b"[\n  ") + strict_json(row) for at, row in enumerate(value))
            text.write(b"\n]")
        else:
            text.write(strict_json(value))
    text.write(b"\n}\n")
    return text.getvalue()


def holds(content: bytes, **values: str) -> bool:
    """Whether a result as `dump` wrote it has these values, without the time that parsing takes."""
    return all(b'\n"%s": %s,\n' % (key.encode(), strict_json(value)) in content for key, value in values.items())


def parse(content: bytes, name: str) -> Result:
    """A saved result, with every field checked against the types in `result.py`. Errors call it `name`."""
    try:
        saved = from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"{name}: not valid JSON ({error}).\nName the result.json that a run wrote.") from None
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f'{name}: has no "format" number, so it is no saved result.\nName a run\'s result.json.')
    if version > FORMAT:
        raise InputError(
            f"{name}: is in format {version}, and this evalreport reads up to format {FORMAT}. "
            "It was written by a newer version: upgrade evalreport."
        )
    try:
        adapter(_saved_type()).validate_python(saved, strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{name}: is damaged at {place}: {first['msg']}.\nRun the config again.") from None
    if key := _inconsistent(saved):
        raise InputError(f"{name}: is damaged at {key}: it does not fit the rest of the file.\nRun the config again.")
    # The values as they were read, not the validator's reordered copies, so that saving again gives the same bytes.
    return Result(**{field.name: saved[key] for key, field in _SAVED.items() if key in saved})


def _inconsistent(saved: dict[str, Any]) -> str | None:
    """The first key whose value has the right type, but is no date or names a model or metric that is not there."""
    try:
        moment(saved["period"])
    except ValueError:
        return "period"
    models, metrics = {model["name"] for model in saved["models"]}, saved["metrics"].keys()
    fits = {
        "baseline": saved["baseline"] in models,
        "primary": saved["primary"] in metrics,
        "shown": metrics >= set(saved["shown"]),
    }
    for table in ("estimates", "comparisons", "gates"):
        fits[table] = all(row["model"] in models and row["metric"] in metrics for row in saved[table])
    return next((key for key, fit in fits.items() if not fit), None)


@cache
def _saved_type() -> Any:
    # The unsaved fields name types that are not imported.
    hints = get_type_hints(Result, localns={"pa": SimpleNamespace(Table=object)})
    keys = {
        key: hints[f.name] if f.default is MISSING and f.default_factory is MISSING else NotRequired[hints[f.name]]
        for key, f in _SAVED.items()
    }
    return TypedDict("Saved", keys)  # type: ignore[operator]
