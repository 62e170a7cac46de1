"""A drafted config, with questions in place of what is open, and the parts of it that every task has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evalreport.init import names, paths
from evalreport.init.sample import TableSample
from evalreport.spellings import in_natural_order

Given = Mapping[str, Any]  # the config's keys that the user has set
MOST_SLICES = 20
_FOUND_BY_NAME = ("id", "query", "label", "prediction", "score")


@dataclass(frozen=True)
class Question:
    key: str  # of the config, such as "columns.label"
    text: str
    candidates: Sequence[Any]  # the likeliest first


@dataclass(frozen=True)
class FoundSource:
    """A model's rows, or the truth's."""

    path: Any  # from the working directory; in Python also a table
    sample: TableSample
    name: str = ""
    runs: dict[str, Any] = field(default_factory=dict)  # the roles `model` and `repeat`
    ids_restart: bool = False  # in each fold

    @property
    def file_name(self) -> str:
        return paths.file_name(self.path) if isinstance(self.path, str) else ""

    def has_field(self, name: str) -> bool:
        return isinstance(self.path, str) and f"{{{name}}}" in self.path

    def keys(self, roles: dict[str, Any], scale: str = "probability") -> dict[str, Any]:
        """Its keys in the config, without what the defaults give."""
        columns = {}
        for role, column in (roles | self.runs).items():
            default = self.sample.spelled(role) if role in _FOUND_BY_NAME else None
            # A role does not claim its default column where another role names it.
            if column != default and not (column is None and default in roles.values()):
                columns[role] = column
        keys = self.sample.keys | {"columns": columns, "scores": None if scale == "probability" else scale}
        return {key: value for key, value in keys.items() if value}

    def entry(self, keys: dict[str, Any]) -> Any:
        return {"path": self.path} | keys if keys else self.path


Model = tuple[str, FoundSource, dict[str, Any]]  # its name, its rows and its keys


@dataclass(frozen=True)
class Draft:
    config: dict[str, Any]  # its paths start at the working directory
    models: list[str] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # why a key is as it is
    suggestions: dict[str, Any] = field(default_factory=dict)  # keys that the user may want

    @property
    def questions(self) -> dict[str, Question]:
        return questions_in(self.config)

    def suggest(self, metric: str, each: str | None = None, **keys: Any) -> "Draft":
        """Adds example gates. `each` is a slice's column, or "class"."""
        bound: dict[str, Any] = {"max": 1.0} if metric == "rmse" else {"min": 0.5}
        if len(self.models) > 1:
            keys["baseline"] = next((n for n in self.models if names.has_word(n, names.BASELINE)), self.models[0])
            bound = {"max_regression": 0.02} | ({"relative": True} if metric == "rmse" else {})
        keys["gates"] = [{"metric": metric} | bound]
        if each:  # small groups seldom settle it
            own = "recall" if each == "class" else metric
            keys["gates"].append({"metric": own, **bound, "each": each, "inconclusive": "allow"})
        self.suggestions.update({key: value for key, value in keys.items() if value and key not in self.config})
        return self


def questions_in(value: Any) -> dict[str, Question]:
    """By their keys."""
    if isinstance(value, Question):
        return {value.key: value}
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return {key: question for item in inner for key, question in questions_in(item).items()}


def one_of(key: str, text: str, candidates: Sequence[Any]) -> Any:
    """The only candidate, or else a question."""
    return candidates[0] if len(candidates) == 1 else Question(key, text, candidates)


def assembled(config: dict[str, Any], models: list[Model], truth: FoundSource | None, given: Given) -> Draft:
    """With the models, and then the user's keys. Those that differ from file to file are in `models` already."""
    listing, model_names = _listed(models, shared=truth is None)
    rest = {key: value for key, value in given.items() if key not in ("columns", "scores")}
    roles = {role: name for role, name in given.get("columns", {}).items() if role not in (*_FOUND_BY_NAME, "repeat")}
    if roles:
        rest["columns"] = listing.get("columns", {}) | roles
    if isinstance(rest.get("slices"), list):
        samples = [source.sample for source in (truth, models[0][1]) if source]
        rest["slices"] = [_binned(entry, samples) for entry in rest["slices"]]
    if slices := [name for name in ("fold", "subtask") if models[0][1].has_field(name)]:
        listing["slices"] = slices
    if "gates" in rest and len(model_names) > 1:
        listing["baseline"] = model_names[0]
    return Draft(config | listing | rest, model_names)


def _listed(models: list[Model], shared: bool) -> tuple[dict[str, Any], list[str]]:
    """The config's `models`, after the keys that all have if those may be `shared`; and the models' names."""
    _, first, keys = models[0]
    alike = all(own == keys for _, _, own in models)
    top = keys if alike and shared else {}
    on_disk = [source.path for _, source, _ in models if isinstance(source.path, str)]
    about = {"about": name} if on_disk and (name := paths.about_file(on_disk)) else {}
    common = ({} if top else keys) | about
    if column := first.runs.get("model"):
        return top | {"models": first.entry(common)}, list(first.sample[column].counts)
    if alike and (tree := paths.as_one_pattern(on_disk)):
        pattern, found = tree
        # A pattern lists its models by name, which must not change the baseline.
        baseline = {} if found == in_natural_order(found) else {"baseline": found[0]}
        return top | {"models": {"path": pattern} | common if common else pattern} | baseline, found
    entries = {name: source.entry(({} if top else own) | about) for name, source, own in models}
    return top | {"models": entries}, list(entries)


def _binned(entry: Any, samples: list[TableSample]) -> Any:
    """A slice for each age would be too thin to say anything."""
    columns = (sample[name] for sample in samples if isinstance(entry, str) and (name := sample.spelled(entry)))
    is_amount = any(column.numbers is not None and column.variety > MOST_SLICES for column in columns)
    return {"column": entry, "quantiles": 4} if is_amount else entry
