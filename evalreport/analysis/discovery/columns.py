"""Which columns can be searched, and the conditions to try on each."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.quantiles import as_written, roundest
from evalreport.analysis.discovery.halves import Sample
from evalreport.arrays import count_codes, filled
from evalreport.buffers import to_numpy
from evalreport.conditions import Condition, plain_number
from evalreport.result import SkipCause
from evalreport.rows import Array
from evalreport.spellings import value_key

COMMONEST = 15
FEWEST_ROWS = 30  # of a slice, in the half that is searched
LONGEST_CATEGORY = 60  # letters, on average
_DECILES = np.arange(1, 10) / 10
_LEEWAY = 0.005  # a cut may miss its decile by this share of the rows, to be a round number
_NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid))$|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Levels:
    """A column with each row at one of a few levels, so that a histogram can score all its conditions."""

    codes: Array
    conditions: list[Condition]
    members: Array  # (condition, level): whether the level's rows meet it


def searchable(sample: Sample, skips_ids: bool) -> tuple[dict[str, list[Levels]], dict[str, SkipCause]]:
    """The columns' levels in each half, and why the other columns are skipped."""
    columns, skipped = {}, dict[str, SkipCause]()
    for name in sample.halves[0].features:
        halves = [half.features[name] for half in sample.halves]
        if pa.types.is_null(halves[0].type):
            skipped[name] = "several_values"
        elif skips_ids and (cause := _id_or_text(name, pa.concat_arrays(halves))):
            skipped[name] = cause
        else:
            levels = [(_of_text if pa.types.is_dictionary(h.type) else _of_numbers)(name, h) for h in halves]
            if any(half.conditions for half in levels):
                columns[name] = levels
            else:
                skipped[name] = "no_split"
    return columns, skipped


def _id_or_text(name: str, column: pa.Array) -> SkipCause | None:
    if _NAMED_AS_ID.search(name):
        return "id"
    if not pa.types.is_dictionary(column.type):
        numbers = to_numpy(column)
        is_whole = len(numbers) > 0 and (numbers == np.round(numbers)).all()
        return "id" if is_whole and np.diff(np.sort(numbers)).all() else None
    counts = count_codes(filled(column.indices, -1), len(column.dictionary))
    letters = counts @ to_numpy(pc.utf8_length(column.dictionary))
    if letters <= LONGEST_CATEGORY * counts.sum() and 2 * np.count_nonzero(counts) <= counts.sum():
        return None
    spaced = counts @ to_numpy(pc.match_substring(column.dictionary, " "))
    return "text" if 2 * spaced > counts.sum() else "id"


def _of_text(name: str, column: pa.DictionaryArray) -> Levels:
    """The commonest values, then all others, then the blank. North and north are one value, as in a slice."""
    codes = filled(column.indices, -1)
    counts, texts = count_codes(codes, len(column.dictionary)), column.dictionary.to_pylist()
    keys, totals, spelled = list(map(value_key, texts)), Counter[str](), dict[str, str]()
    for at in sorted(np.flatnonzero(counts).tolist(), key=lambda at: (-counts[at], texts[at])):
        totals[keys[at]] += counts[at]
        spelled.setdefault(keys[at], texts[at])
    places = {key: place for place, (key, _) in enumerate(totals.most_common(COMMONEST))}
    level_of = np.array([*(places.get(key, len(places)) for key in keys), len(places) + 1], np.uint8)
    conditions = [Condition(column=name, op="=", value=value) for value in [*map(spelled.get, places), None]]
    return _useful(level_of[codes], conditions, np.delete(np.eye(len(places) + 2, dtype=bool), -2, axis=0))


def _of_numbers(name: str, column: pa.Array) -> Levels:
    """Up to each cut, then above them all, then the blank. Of few values, each is a cut and may be picked alone."""
    numbers = to_numpy(column)
    ordered = np.sort(numbers[np.isfinite(numbers)])
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    few = len(distinct) <= COMMONEST and not np.isinf(numbers).any()
    if few:
        cuts = [float(as_written(number)) for number in distinct.tolist()]
    else:
        near = ordered[(np.add.outer(_DECILES, [-_LEEWAY, _LEEWAY]) * len(ordered)).astype(np.intp)[: len(ordered)]]
        cuts = sorted({_cut(low, high) for low, high in near.tolist()})
    codes, blank = np.zeros(len(numbers), np.uint8), len(cuts) + 1
    for cut in cuts:
        codes += numbers > cut
    codes[np.isnan(numbers)] = blank
    level, at = np.arange(blank + 1), [(place, plain_number(cut)) for place, cut in enumerate(cuts)]
    tried = [(Condition(column=name, op="=", value=cut), level == place) for place, cut in at if few]
    tried += [(Condition(column=name, op="<=", value=cut), level <= place) for place, cut in at]
    tried += [(Condition(column=name, op=">", value=cut), (level > place) & (level < blank)) for place, cut in at]
    tried += [(Condition(column=name, op="=", value=None), level == blank)]
    return _useful(codes, [condition for condition, _ in tried], np.array([members for _, members in tried]))


def _cut(low: float, high: float) -> float:
    """The roundest number from `low` to below `high`."""
    return -roundest(-high, -low) if low < high else float(as_written(low))


def _useful(codes: Array, conditions: list[Condition], members: Array) -> Levels:
    """The conditions that take enough rows, and leave some."""
    sizes = members @ np.bincount(codes, minlength=members.shape[1])
    kept = np.flatnonzero((sizes >= FEWEST_ROWS) & (sizes < len(codes)))
    return Levels(codes, [conditions[at] for at in kept], members[kept])
