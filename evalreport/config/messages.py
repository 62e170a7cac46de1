"""Turns what the schema rejects into sentences."""

from typing import Any, get_args

from pydantic_core import ErrorDetails

from evalreport.config import schema
from evalreport.config.document import Keys, Problem
from evalreport.config.values import FORM
from evalreport.task_spec import TASKS
from evalreport.text import quoted, suggest

_EXPECTED = {
    "float": "a number",
    "finite": "a finite number",
    "int": "a whole number",
    "bool": "true or false",
    "string": "one value",
    "path": "a path",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_SECTIONS: dict[str, type[schema.ConfigSection]] = {
    "gates": schema.Gate,
    "slices": schema.Binned,
    "fairness": schema.Binned,
    "measures": schema.Measure,
    "custom": schema.Custom,
    "costs": schema.Costs,
    "sets": schema.Sets,
    "report": schema.Report,
    "mlflow": schema.Mlflow,
    "output": schema.OutputKeys,
    "models": schema.Source,
    FORM + "rule": schema.Rule,
    FORM + "set": schema.FitOnSet,
    FORM + "range": schema.Range,
}


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def explain(error: ErrorDetails) -> Problem:
    place, kind, found, context = error["loc"], error["type"], error["input"], error.get("ctx", {})
    of_key = place[-1] == "[key]" and kind != "extra_forbidden"  # pydantic's mark for a fault in a mapping's key
    keys = tuple(key for key in place[: -1 if of_key else None] if not str(key).startswith(FORM))
    name = f"`{dotted(keys)}`"
    if kind == "extra_forbidden":
        return Problem(keys, _unknown_key(place, keys))
    if kind == "missing":
        wanted = "column" if keys[0] in ("slices", "fairness") else keys[-1]
        needs = f"`{dotted(keys[:-1])}` needs" if keys[:-1] else "The config needs"
        return Problem(
            keys, f"{needs} the key `{wanted}`. {_section(place[:-1]).model_fields[str(wanted)].description}"
        )
    if kind == "value_error":
        return Problem(keys, f"{name}: {context['error']}")
    if kind == "literal_error":
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        what = "is not a role in `columns`" if of_key else f"is not a value of {name}"
        return Problem(keys, f"{_shown(found).capitalize()} {what}. {suggest(str(found), choices)}")
    if kind == "string_type" and keys == ("sets", "column"):
        return Problem(keys, "`sets` names the column that tells sets apart, such as `{column: sample, main: test}`.")
    if kind == "too_short":
        return Problem(keys, f"{name} is empty. Give at least one entry.")
    if kind == "too_long":
        return Problem(keys, f"{name} has more than the {context['max_length']:,} entries that it may have.")
    bounds = [f"{words} {context[bound]:g}" for bound, words in _BOUNDS.items() if bound in context]
    expected = bounds[0] if bounds else _EXPECTED.get(kind.split("_")[0])
    return Problem(keys, f"{name} must be {expected}, not {_shown(found)}." if expected else f"{name}: {error['msg']}.")


def _section(place: Keys) -> type[schema.ConfigSection]:
    if place and str(place[-1]).startswith(FORM) and place[-1] in _SECTIONS:
        return _SECTIONS[str(place[-1])]
    if place[:1] == ("gates",) and place[-1] == "against":
        return schema.Against
    return _SECTIONS.get(str(place[0]), schema.Source) if place else schema.Config


def _unknown_key(place: Keys, keys: Keys) -> str:
    word, known = str(keys[-1]), _section(place[:-1]).written_keys()
    owners = {key: spec.name for spec in TASKS.values() for key in spec.keys if key not in known and not keys[:-1]}
    if word in owners:
        return f"`{word}` has a meaning only in a {owners[word]} task. Remove it."
    hint = suggest(word, [*known, *owners], most=50)
    if word in get_args(schema.Role) and "columns" in known and word not in ("score", "model"):
        hint = f"Roles go under `columns`: `columns: {{{word}: …}}`."
    elif keys[:-1] and word in schema.Config.model_fields and hint.startswith("Choose"):
        hint = "It belongs at the top level."
    elif not keys[:-1] and hint.startswith("Choose"):
        homes = [name for name in ("report", "output", "models", "gates") if word in _SECTIONS[name].written_keys()]
        hint = f"It belongs under `{homes[0]}`." if homes else hint
    return f'Unknown key "{word}"' + (f" in `{dotted(keys[:-1])}`" if keys[:-1] else "") + f". {hint}"


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return quoted([value])
    names = {type(None): "a blank", list: "a list", dict: "a mapping"}
    return names.get(type(value), f"a {type(value).__name__}")
