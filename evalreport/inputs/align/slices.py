"""The values of slice columns: which spellings are one value, their order, and bins."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from evalreport.config.dates import readings
from evalreport.inputs.align.spellings import in_natural_order, is_numeric, value_key, without_na


@dataclass(frozen=True)
class SliceValues:
    """A column's values in display order. One position past the last stands for a blank."""

    names: tuple[str, ...]
    positions: dict[str, int]  # by spelling

    def find(self, text: str) -> int:
        return self.positions.get(text, len(self.names))


def slice_values(files: Sequence[Counter[str]]) -> SliceValues:
    """Spellings that one file keeps apart (1.1 and 1.10) stay apart. Across files, they are the first file's value."""
    names: dict[str, str] = {}
    by_key: dict[str, list[str]] = {}
    given = set(without_na({text for counts in files for text in counts}))
    for counts in files:
        spellings = sorted(given & counts.keys(), key=lambda text: (-counts[text], text))
        if names.keys() >= set(spellings):
            continue
        dates = _dates(spellings)
        earlier = {key: values[0] for key, values in by_key.items() if len(values) == 1}
        surely_same: dict[str, str] = {}
        for text in spellings:
            key = dates.get(text) or value_key(text)
            name = names.get(text) or earlier.get(key, text)
            names[text] = surely_same.setdefault(dates.get(text) or re.sub(r"(?<=\d)\.0$", "", text), name)
            if names[text] not in by_key.setdefault(key, []):
                by_key[key].append(names[text])
    ordered = in_natural_order(set(names.values()))
    if len(dates := _dates(ordered)) == len(ordered):
        ordered.sort(key=dates.__getitem__)
    position = {name: i for i, name in enumerate(ordered)}
    return SliceValues(tuple(ordered), {text: position[name] for text, name in names.items()})


def _dates(spellings: Iterable[str]) -> dict[str, str]:
    """The ISO form of each date that is unambiguous, alone or by the order of day and month in the others."""
    found = {text: readings(text) for text in spellings if not is_numeric(text)}

    def day_is_first(text: str, iso: str) -> bool:
        return re.match(rf"0?{int(iso[8:10])}\D", text) is not None

    numeric = {text: isos for text, isos in found.items() if re.match(r"\d\d?\D\d\d?\D", text)}
    orders = {day_is_first(t, isos[0]) for t, isos in numeric.items() if len(isos) == 1 and int(isos[0][8:10]) > 12}
    if len(orders) == 1:
        found |= {t: [i for i in isos if day_is_first(t, i) in orders] for t, isos in numeric.items() if len(isos) > 1}
    return {text: isos[0] for text, isos in found.items() if len(isos) == 1}


def bin_values(edges: Sequence[float]) -> SliceValues:
    shown = [repr(float(edge)).removesuffix(".0") for edge in edges]
    return SliceValues((f"<{shown[0]}", *(f"{low}–{high}" for low, high in pairwise(shown)), f"≥{shown[-1]}"), {})
