"""A result without secrets. Every result passes through here before it is shown, stored or compared with others."""

from dataclasses import fields, replace
from functools import cache
from itertools import count
from types import NoneType
from typing import TYPE_CHECKING, Any, get_args

from evalreport.result import GateOutcome, Outcome, Result, Verdict
from evalreport.secrets import MASK, is_secret, mask_secrets, secret_values

if TYPE_CHECKING:
    import pyarrow as pa

# Long, and with no text but names and our own words.
_TABLES = ("estimate_rows", "comparison_rows")
_OWN_WORDS = {*get_args(Verdict), *get_args(Outcome), *get_args(GateOutcome)}


class Masking:
    """Masks one result, and whatever refers to its models, classes and slices. Names that differed still do."""

    def __init__(self, result: Result) -> None:
        self._result, self._values = result, secret_values()
        # A password such as "pass" or "blocked" must not change an outcome.
        self._own_words = {*_OWN_WORDS, result.task, *result.metrics}
        self._text = cache(self._masked_text)
        self._renamed: dict[str, str] = {}
        sliced = (text for info in result.slices for entry in info["slice"].items() for text in entry if text)
        names = dict.fromkeys([*(one["name"] for one in (*result.models, *result.classes)), *sliced])
        taken, numbers = set(names), count(2)
        for name in names:
            masked = shown = self._masked_text(name)
            if masked != name:
                while shown in taken:
                    shown = f"{masked} ({next(numbers)})"
                taken.add(shown)
                self._renamed[name] = shown

    def result(self) -> Result:
        result = self._result
        names = [f.name for f in fields(Result) if f.name != "templates" and (self._renamed or f.name not in _TABLES)]
        masked = {name: self.mask(getattr(result, name)) for name in names}
        for model in masked["models"]:
            model["about"] = masked_facts(model["about"])
        if parts := result.changed_rows:
            masked["changed_rows"] = lambda: map(self._table, parts())
        return replace(result, **masked)

    def mask(self, value: Any) -> Any:
        """A copy of text, or of lists and dicts that hold some."""
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict):
            return {self._renamed.get(key, key): self.mask(item) for key, item in value.items()}
        holds_text = type(value) in (list, tuple) and not {float, int, NoneType}.issuperset(map(type, value))
        return type(value)(map(self.mask, value)) if holds_text else value

    def _masked_text(self, text: str) -> str:
        if text in self._own_words or text.startswith("data:image/"):
            return text
        return self._renamed.get(text) or mask_secrets(text, values=self._values)

    def _table(self, table: "pa.Table") -> "pa.Table":
        import pyarrow as pa

        columns = [pa.chunked_array([self._cells(chunk) for chunk in c.chunks], c.type) for c in table.columns]
        return pa.table(columns, names=self.mask(table.column_names))

    def _cells(self, cells: "pa.Array") -> "pa.Array":
        import pyarrow as pa

        if pa.types.is_dictionary(cells.type):
            return pa.DictionaryArray.from_arrays(cells.indices, self._cells(cells.dictionary))
        if cells.type not in (pa.string(), pa.large_string()):
            return cells
        written = bytes(cells.buffers()[2] or b"")
        if not any(sign.encode(errors="replace") in written for sign in (":/", *self._values, *self._renamed)):
            return cells
        return pa.array([text and self._masked_text(text) for text in cells.to_pylist()], cells.type)


def masked_facts(facts: dict[str, str]) -> dict[str, str]:
    return {mask_secrets(name): MASK if is_secret(name, text) else mask_secrets(text) for name, text in facts.items()}
