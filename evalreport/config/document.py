"""A config as nested dicts and lists of text, with the line of every key. The schema then converts field by field.

YAML's own typing would turn the label `no` into False and the model `1.10` into 1.1.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from evalreport.errors import InputError
from evalreport.secrets import MASK, is_secret, mask_secrets, note_variable

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
# Once aliases are expanded:
MAX_VALUES = 200_000
MAX_CHARACTERS = 10 * MAX_BYTES

CHOOSE = "CHOOSE"  # what `init` writes for a value that the files do not settle

Keys = tuple[str | int, ...]

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Problem(NamedTuple):
    keys: Keys
    message: str
    line: int | None = None  # if not that of the keys


@dataclass
class ConfigDocument:
    name: str
    data: Any = None
    lines: dict[Keys, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    size: int = 0
    characters: int = 0

    def count(self, keys: Keys, text: object = None) -> None:
        """Called for every value, so that an alias that multiplies or holds itself is stopped early."""
        self.size += 1
        if len(keys) > MAX_DEPTH:
            raise InputError(f"{self.name} is nested more than {MAX_DEPTH} levels deep. Does an alias hold itself?")
        if self.size > MAX_VALUES:
            raise InputError(f"{self.name} holds more than {MAX_VALUES:,} values once its aliases are expanded.")
        if isinstance(text, str):
            self.characters += len(text)
            if self.characters > MAX_CHARACTERS:
                raise InputError(f"{self.name} is over {MAX_CHARACTERS:,} characters once its aliases are expanded.")
            if "\0" in text:
                raise InputError(f"{self.name} holds the character \\0. Write a path with / or in single quotes.")


def from_yaml(text: str, name: str) -> ConfigDocument:
    document = ConfigDocument(name)
    try:
        _check_nesting(text, document)
        root = yaml.compose(text, Loader=_Loader)
    except yaml.YAMLError as error:
        raise InputError(_syntax_error(error, text, name)) from None
    document.data = None if root is None else _from_node(root, (), document)
    return document


def from_python(data: Mapping[Any, Any], name: str) -> ConfigDocument:
    document = ConfigDocument(name)
    document.data = _from_value(data, (), document)
    return document


def expand_variables(value: Any, problems: list[Problem], keys: Keys = ()) -> Any:
    """A copy with each `${NAME}` in a value taken from the environment. `$${NAME}` is that text itself."""

    def look_up(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in os.environ:
            problems.append(Problem(keys, f"The environment variable {found[2]} is not set. Set it before the run."))
        elif not os.environ[found[2]].strip() and _names_a_place(keys) and _narrows(found):
            message = f'The environment variable {found[2]} is empty, so "{value}" would name other files. Set it.'
            problems.append(Problem(keys, message))
        note_variable(found[2])
        return os.environ.get(found[2], found[0])

    if isinstance(value, dict):
        return {key: expand_variables(item, problems, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [expand_variables(item, problems, (*keys, i)) for i, item in enumerate(value)]
    return _VARIABLE.sub(look_up, value) if isinstance(value, str) else value


def _names_a_place(keys: Keys) -> bool:
    is_fact = "about" in keys[:-1]
    return not is_fact and (_holds_a_path(keys) or keys[-1] in ("about", "dir", "logo", "templates", "queries"))


def _narrows(variable: re.Match[str]) -> bool:
    """Whether a path would name more without it: it stands beside a wildcard, or nothing else is left of its step."""

    def expanded(text: str) -> str:
        return _VARIABLE.sub(lambda found: os.environ.get(found[2], found[0]).strip(), text)

    before = expanded(variable.string[: variable.start()])[-1:] or "/"
    after = expanded(variable.string[variable.end() :])[:1] or "/"
    return "*" in (before, after) or {before, after} <= {"/", "\\"}


def without_secrets(text: str, data: Any) -> str:
    """A config's text as it may be saved and shown. `data` is what it holds."""
    facts = ((keys[keys.index("about") + 1 :], fact) for keys, fact in _texts(data) if "about" in keys)
    hidden, pieces, done = {fact for keys, fact in facts if is_secret(_name(keys), fact)}, [], 0
    tokens: Any = yaml.scan(text, Loader=_Loader) if hidden else ()
    for token in tokens:
        if token.id == yaml.ScalarToken.id and token.value in hidden:
            pieces.append(text[done : token.start_mark.index])
            done = token.start_mark.index + len(text[token.start_mark.index : token.end_mark.index].rstrip())
    return mask_secrets(f'"{MASK}"'.join([*pieces, text[done:]]), every_query=True)


def _texts(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Every text in nested dicts and lists, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*keys, key))
    elif isinstance(value, str):
        yield keys, value


def _name(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def unchosen(data: Any) -> list[Problem]:
    """The values that a draft left open."""
    advice = f"is still {CHOOSE}. Replace it; the comment beside it lists the candidates."
    return [Problem(keys, f"`{_name(keys)}` {advice}") for keys, text in _texts(data) if text == CHOOSE]


def _check_nesting(text: str, document: ConfigDocument) -> None:
    """Composing recurses, in C, so depth is measured on the flat events first."""
    depth = 0
    for event in yaml.parse(text, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            document.count((0,) * depth)


def _syntax_error(error: yaml.YAMLError, text: str, name: str) -> str:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return f"{name} is not valid YAML: {str(error).splitlines()[0]}."
    line = "".join(text.split("\n")[mark.line : mark.line + 1])
    hint = "Check the indentation, and that brackets and quotes are closed."
    if "\t" in line:
        hint = "Indent with spaces, not tabs."
    elif variable := _VARIABLE.search(line):
        hint = f"Put quotes around the value that holds {variable[0]}."
    elif re.search(r"\{\w+\}|\*|: .*: ", line):
        hint = "Put quotes around a value that holds {…}, * or a colon."
    return f"{name}, line {mark.line + 1}: This is not valid YAML ({getattr(error, 'problem', '')}). {hint}"


def _from_node(node: yaml.Node, keys: Keys, document: ConfigDocument) -> Any:
    document.count(keys, node.value)
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag == _NULL else node.value
    entries = dict(enumerate((item, item) for item in node.value)) if isinstance(node, yaml.SequenceNode) else None
    values = {}
    for key, (start, item) in (_entries(node, keys, document) if entries is None else entries).items():
        document.lines[*keys, key] = start.start_mark.line + 1
        values[key] = _from_node(item, (*keys, key), document)
    return values if entries is None else list(values.values())


def _entries(node: yaml.Node, keys: Keys, document: ConfigDocument, depth: int = 0) -> dict[Any, tuple[Any, Any]]:
    """A mapping's key and value nodes by name, with those that `<<` merges in."""
    entries: dict[Any, tuple[Any, Any]] = {}
    own: dict[str, int] = {}
    for key, value in node.value:
        document.count(keys + (0,) * depth, key.value)
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            document.problems.append(Problem(keys, "A key must be plain text. Put quotes around {…} and […].", line))
        elif key.tag == _MERGE:
            for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(other, yaml.MappingNode):
                    document.problems.append(Problem(keys, "`<<` takes a mapping or a list of mappings.", line))
                    continue
                for name, entry in _entries(other, keys, document, depth + 1).items():
                    entries.setdefault(name, entry)
        elif key.value in own:
            message = f'The key "{key.value}" is repeated: it is also on line {own[key.value]}. Remove or rename one.'
            document.problems.append(Problem(keys, message, line))
        else:
            own[key.value] = line
            entries[key.value] = key, value
    return entries


def _from_value(value: Any, keys: Keys, document: ConfigDocument) -> Any:
    document.count(keys, value)
    if getattr(value, "ndim", None) in (0, 1) and hasattr(value, "tolist") and not _holds_a_path(keys):
        value = value.tolist()  # such as a classifier's `classes_`
    if isinstance(value, Mapping):
        named = {str(_from_value(key, (), document)): item for key, item in value.items()}
        if len(named) < len(value):
            document.problems.append(Problem(keys, "A key is repeated, once as a number and once as text."))
        return {key: _from_value(item, (*keys, key), document) for key, item in named.items()}
    if isinstance(value, list | tuple | range):
        return [_from_value(item, (*keys, i), document) for i, item in enumerate(value)]
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value if value is None or is_table(value) or (keys[-1:] == ("function",) and callable(value)) else str(value)


def _holds_a_path(keys: Keys) -> bool:
    return keys in (("truth",), ("models",)) or keys[-1:] in (("path",), ("fit_on",)) or keys[:-1] == ("models",)


def is_table(value: Any) -> bool:
    """Whether this is a pandas, Polars, Arrow or NumPy table, without importing any of them."""
    return hasattr(value, "shape") or hasattr(value, "__arrow_c_stream__")


def to_yaml(data: Any) -> str:
    """A dict's text, to be saved with its result. Tables are named, not copied."""

    class Dumper(yaml.SafeDumper):
        def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
            tag = super().resolve(kind, value, implicit)
            # Every scalar is read back as text, so only one that looks like null needs quotes.
            return self.DEFAULT_SCALAR_TAG if kind is yaml.ScalarNode and tag not in (_NULL, _MERGE) else tag

    Dumper.add_multi_representer(object, lambda dumper, table: dumper.represent_str(f"<{type(table).__name__}>"))
    Dumper.ignore_aliases = lambda self, data: True  # type: ignore[method-assign]
    return yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True)
