"""A draft as a short, commented YAML text."""

import json
import os
import re
from pathlib import Path
from typing import Any

from evalreport.config.document import CHOOSE
from evalreport.files.remote import is_url, shown
from evalreport.init.draft import Draft, Question, questions_in

_MOST_CANDIDATES = 12
_RAW = "the scores are no probabilities, so they only rank; set `scores: logit` if they are logits"


def config_text(draft: Draft, folder: Path | None, suggest: bool = True) -> str:
    """Paths start at `folder`. Without one they are absolute, so that the text runs wherever it is copied to."""
    lines = []
    for key, value in draft.config.items():
        if key == "models" and isinstance(value, dict) and list(value) == draft.models:
            lines.append("models:")
            for number, (name, entry) in enumerate(value.items(), 1):
                lines.append("  " + _source_line(name, entry, folder, f"PREDICTIONS_URL_{number}"))
        elif key in ("models", "truth") and not isinstance(value, Question):
            lines.append(_source_line(key, value, folder, f"{key.upper()}_URL"))
        else:
            lines.append(_line(key, value, _RAW if (key, value) == ("scores", "raw") else draft.notes.get(key)))
    if suggest and draft.suggestions:
        lines += ["", "# To let the exit status decide a release, remove the marks below and set your own margins."]
        lines += [f"# {_line(key, value)}" for key, value in draft.suggestions.items() if key != "gates"]
        if gates := draft.suggestions.get("gates"):
            lines += ["# gates:", *(f"#   - {flow(gate)}" for gate in gates)]
    return "\n".join(lines) + "\n"


def asked(question: Question) -> str:
    """The question with its candidates."""
    candidates = [flow(candidate) for candidate in question.candidates[:_MOST_CANDIDATES]]
    candidates += ["..."] if len(question.candidates) > _MOST_CANDIDATES else []
    return f"{question.text} Candidates: {', '.join(candidates)}" if candidates else question.text


def flow(value: Any) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(str(key))}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, Question):
        return CHOOSE
    if isinstance(value, _Variable):
        return f'"${{{value}}}"'
    return _text(value.replace("${", "$${")) if isinstance(value, str) else json.dumps(value)


class _Variable(str):
    """The name of an environment variable."""


def _source_line(key: str, entry: str | dict[str, Any], folder: Path | None, variable: str) -> str:
    keys = entry if isinstance(entry, dict) else {"path": entry}
    path, note = keys["path"], _RAW if keys.get("scores") == "raw" else None
    if not is_url(path):
        path = _from(folder, path)
    elif shown(path) != path and folder:
        note = f"set {variable} to the full address of {shown(path)}, whose secrets stay out of this file"
        path = _Variable(variable)
    return _line(key, keys | {"path": path} if len(keys) > 1 else path, note)


def _from(folder: Path | None, path: str) -> str:
    if path.startswith("~"):
        return path
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 (a link such as "latest" must stay one)
    if folder is None:  # "~" keeps the user's name out of the report
        inside = absolute.is_relative_to(Path.home()) and Path.home() != Path(absolute.anchor)
        return (Path("~", absolute.relative_to(Path.home())) if inside else absolute).as_posix()
    if Path(path).is_absolute() or absolute.anchor != folder.resolve().anchor:
        return absolute.as_posix()
    return Path(os.path.relpath(absolute, folder.resolve())).as_posix()


def _line(key: str, value: Any, note: str | None = None) -> str:
    note = "; ".join(map(asked, questions_in(value).values())) or note
    return f"{_text(key)}: {flow(value)}" + (f"  # {' '.join(note.split())}" if note else "")


def _text(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./-]*|-\d+", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)
