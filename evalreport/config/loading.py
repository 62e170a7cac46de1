"""From a YAML file or a dict to a checked Config, with all of its faults reported at once."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalreport.config.checks import cross_check
from evalreport.config.document import (
    MAX_BYTES,
    ConfigDocument,
    Keys,
    Problem,
    expand_variables,
    from_python,
    from_yaml,
    to_yaml,
    unchosen,
    without_secrets,
)
from evalreport.config.schema import Config, ConfigOrigin, NameSource, config_class, is_one_source
from evalreport.config.values import flat_facts
from evalreport.errors import InputError
from evalreport.secrets import mask_secrets
from evalreport.text import slug

_UNNAMED = "report"
_MOST_PROBLEMS = 30
_MOST_EXPLAINED = 2_000  # a suggestion takes time


def load(config: str | os.PathLike[str] | Mapping[str, Any]) -> Config:
    """Read and check a config. In a dict, a table may stand for any path, and paths start at the working directory."""
    if isinstance(config, Mapping):
        document = from_python(config, "config")
        return _build(document, to_yaml(document.data))
    path = Path(config)
    try:
        with path.open("rb") as file:
            text = _decoded(file.read(MAX_BYTES + 1), str(path))
    except FileNotFoundError:
        raise InputError(f"{path}: There is no such config. `evalreport init FILE...` writes one.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read as a config: {error.strerror}.") from None
    return _build(from_yaml(text, str(path)), text, path.stem, path.absolute())


def load_text(text: str, name: str) -> Config:
    """A config that has no file. Its paths start at the working directory."""
    return _build(from_yaml(text, "config"), text, name)


def read_facts(content: bytes, name: str) -> dict[str, str]:
    """A file of facts about a model, by the same rules as a config."""
    text = _decoded(content, name)
    try:
        # Numbers stay as written. Not all JSON is YAML to the YAML library: tabs and escaped emoji are not.
        document = from_python(json.loads(text, parse_float=str, parse_int=str, parse_constant=str), name)
    except (ValueError, RecursionError):
        document = from_yaml(text, name)
    if document.problems:
        raise InputError(f"{name}, line {document.problems[0].line}: {document.problems[0].message}")
    if not isinstance(document.data, dict):
        raise InputError(f'{name}: an `about` file must hold a mapping, such as {{"learning_rate": 0.1}}.')
    return dict(flat_facts(document.data))


def _decoded(content: bytes, name: str) -> str:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES:,} bytes for settings. Is it a data file?")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: This is not UTF-8 text. Save the file with the UTF-8 encoding."
        ) from None


def _build(document: ConfigDocument, text: str, name: str = "", file: Path | None = None) -> Config:
    if not isinstance(document.data, dict):
        raise InputError(
            f"{document.name} is not a config: it must be a YAML mapping with the keys `task` and `models`. "
            "`evalreport init FILE...` writes one from prediction files."
        )
    named_by: NameSource = "key" if document.data.get("name") else "file" if name else "nothing"
    folder = file.parent if file else Path.cwd()
    origin = ConfigOrigin(document.name, file, folder, without_secrets(text, document.data), document.lines, named_by)
    if left_open := unchosen(document.data):
        raise InputError(_report(left_open, origin))
    unset: list[Problem] = []
    data = expand_variables(document.data, unset)
    # These name folders and experiments, which never pass through a result.
    data |= {key: _masked(data[key]) for key in ("title", "name", "mlflow") if key in data}
    config, rejected = _validate(data)
    faulty = [problem.keys for problem in unset + rejected]
    # A value that still holds its `${NAME}` is rejected for that reason alone.
    problems = document.problems + unset + [p for p in rejected if p.keys not in faulty[: len(unset)]]
    if faulty:
        config, _ = _validate(_without(data, faulty))
    if config is not None:
        config = _completed(config, origin, name)
        problems += cross_check(config, [_entry(data, keys) for keys in faulty])
    if problems or config is None:
        raise InputError(_report(problems, origin))
    return config


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    return mask_secrets(value) if isinstance(value, str) else value


def _validate(data: dict[str, Any]) -> tuple[Config | None, list[Problem]]:
    try:
        return config_class(data.get("task")).model_validate(data), []
    except ValidationError as error:
        errors = error.errors(include_url=False)
    from evalreport.config.messages import explain

    # A list whose only entry is faulty is also reported as empty.
    return None, [explain(e) for e in errors[:_MOST_EXPLAINED] if e["type"] != "too_short" or not e["input"]]


def _entry(data: dict[str, Any], keys: Keys) -> Keys:
    """The gate, model or top-level key that a fault lies in."""
    several = {"gates": isinstance(data.get("gates"), list), "models": not is_one_source(data.get("models"))}
    return keys[:2] if several.get(str(keys[0])) else keys[:1]


def _without(data: dict[str, Any], faulty: list[Keys]) -> dict[str, Any]:
    """The config with its faulty entries removed or made harmless, so that the rest can still be checked."""
    stand_ins = {"gates": {"metric": "?"}, "models": "?"}
    rest: dict[str, Any] = {
        key: value.copy() if isinstance(value, dict | list) else value for key, value in data.items()
    }
    for top, *entry in {_entry(data, keys) for keys in faulty}:
        if entry:
            rest[str(top)][entry[0]] = stand_ins[str(top)]
        else:
            rest.pop(str(top), None)
    return {"models": "?"} | rest


def _completed(config: Config, origin: ConfigOrigin, name: str) -> Config:
    """With its name, its folder, paths that start at the config, and a slice for each group of `fairness`."""

    def resolved(path: Path | None) -> Path | None:
        return path and origin.folder / path.expanduser()

    report, output = config.report, config.output
    # A dict has no file to be named after, and unrelated ones must not judge and prune each other's runs.
    default = Path("reports", config.name or name or slug(config.title or "") or _UNNAMED)
    folder = output.dir if isinstance(output.dir, str) else resolved(output.dir) or default
    completed = {
        "name": config.name or name or _UNNAMED,
        "report": report.model_copy(update={"logo": resolved(report.logo), "templates": resolved(report.templates)}),
        "output": output.model_copy(update={"dir": folder}),
        "slices": [*config.slices, *(entry for entry in config.fairness if not config.slicing_of(entry.columns))],
    }
    config = config.model_copy(update=completed)
    config._origin = origin
    return config


def _report(problems: list[Problem], origin: ConfigOrigin) -> str:
    placed = dict.fromkeys((problem.line or origin.line(problem.keys) or 0, problem.message) for problem in problems)
    lines = [f"{origin.place(line)}: {message}" for line, message in sorted(placed, key=lambda entry: entry[0])]
    if len(lines) > _MOST_PROBLEMS:
        lines[_MOST_PROBLEMS:] = [f"… and at least {len(lines) - _MOST_PROBLEMS:,} more."]
    return mask_secrets("\n".join(lines), every_query=True)
