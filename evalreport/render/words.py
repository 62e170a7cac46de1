"""How models, metrics, slices and dates are named in sentences."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from evalreport import numerals
from evalreport.render import prose, sentences
from evalreport.render.remembered import remembered
from evalreport.render.shortening import shorten
from evalreport.result import Result, Slice
from evalreport.text import capital, listed, plural, plural_of

NAME_LIMIT = 36
_PEOPLE = ("Brier", "Cohen", "Gini", "Hamming", "Jaccard", "Kolmogorov", "Matthews", "Pearson", "Spearman", "Youden")
_UNTELLING = ("1", "1.0", "true", "yes", "y", "t", "positive", "pos")  # names of a class that say nothing of it
_MONTHS = "January February March April May June July August September October November December"


def clip(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def columns(text: str) -> int:
    """The room that text takes, in Latin letters: a Korean one takes two."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


@remembered
def short_names(result: Result, limit: int = NAME_LIMIT) -> dict[str, str]:
    return shorten((model["name"] for model in result.models), limit, columns)


def names(result: Result) -> dict[str, str]:
    """The models' names for a sentence that becomes `Prose`."""
    return {name: prose.name(short) for name, short in short_names(result).items()}


def quoted_names(result: Result) -> dict[str, str]:
    return {name: f"“{short}”" for name, short in short_names(result).items()}


def quote(text: str) -> str:
    return f"“{clip(text, NAME_LIMIT)}”"


def sentence(text: str) -> str:
    return capital(text.rstrip(".")) + "."


def label(result: Result, metric: str) -> str:
    return result.metrics[metric]["label"]


def term(result: Result, metric: str) -> str:
    """A metric's label as it stands inside a sentence."""
    return lowered(label(result, metric))


def lowered(text: str) -> str:
    return text[0].lower() + text[1:] if re.match("[A-Z][a-z]", text) and not text.startswith(_PEOPLE) else text


def direction_sentence(result: Result, metric: str) -> str:
    """Nothing if higher is better, which readers assume."""
    return sentences.DIRECTIONS.get(result.metrics[metric]["direction"], "")


def direction(result: Result, metric: str) -> str:
    return lowered(direction_sentence(result, metric)).rstrip(".")


def slice_name(slice: Slice, limit: int = 120) -> str:
    return ", ".join(
        f"{clip(column, limit)}: {'(blank)' if value is None else clip(value, limit)}"
        for column, value in slice.items()
    )


def group_name(group: Slice) -> str:
    """Its values alone, where the columns go without saying."""
    return ", ".join("(blank)" if value is None else clip(value, 60) for value in group.values())


def set_name(result: Result, where: Slice | None) -> str | None:
    """Of the test set that these rows are, if they are one."""
    if not result.sets or where is None:
        return result.sets["main"] if result.sets else None
    return where[result.sets["column"]] if set(where) == {result.sets["column"]} else None


def all_rows(result: Result) -> str:
    """What the values without a slice are of, as a label."""
    if main := set_name(result, None):
        return f"All of {quote(main)}"
    return "Mean over the sets" if result.sets else f"All {units(result)}"


def threshold(value: float | dict[str, float | None] | None) -> str:
    return "one per class" if isinstance(value, dict) else "none" if value is None else numerals.number(value)


def scope(result: Result, row: Mapping[str, Any], limit: int = NAME_LIMIT) -> str:
    """What follows a metric's name if the row is about a class or a slice: " for “cat” where region is north"."""
    text = "" if row.get("class") is None else f" for “{_class_name(result, row['class'], limit)}”"
    if row["slice"] and (in_set := set_name(result, row["slice"])):
        return f"{text} on “{_distinct(in_set, (set_name(result, where) for where in result.set_slices), limit)}”"
    return f"{text} where {conditions(result, row['slice'], limit)}" if row["slice"] else text


def subject(result: Result, row: Mapping[str, Any], limit: int = NAME_LIMIT) -> str:
    """Recall for “cat” where region is north."""
    return label(result, row["metric"]) + scope(result, row, limit)


def conditions(result: Result, slice: Slice, limit: int = NAME_LIMIT) -> str:
    """region is north and plan is free."""

    def short(column: str, value: str | None) -> str:
        others = (info["slice"].get(column) for info in result.slices)
        return "blank" if value is None else _distinct(value, others, limit)

    def condition(column: str) -> str:
        if column in result.named_slices:
            return clip(result.named_slices[column], 4 * limit)
        return sentences.CONDITION.format(column=clip(column, limit), value=short(column, slice[column]))

    return listed(map(condition, slice))


def _class_name(result: Result, cls: str, limit: int = NAME_LIMIT) -> str:
    return _distinct(cls, (info["name"] for info in result.classes), limit)


def _distinct(name: str, among: Iterable[str | None], limit: int) -> str:
    """Shortened, keeping what tells it from the others."""
    line = " ".join(name.split())
    others = (" ".join(other.split()) for other in among if other)
    return line if len(line) <= limit else shorten([*others, line], limit)[line]


def units(result: Result) -> str:
    """What is counted: rows, items or queries."""
    return plural_of(result.unit)


def counted(result: Result, count: int) -> str:
    return plural(count, result.unit)


def change_verbs(result: Result) -> tuple[str, str]:
    """What a model did to a row for better and for worse. A unit that has a value is not simply right or wrong."""
    return ("won", "lost") if any("metric" in changes for changes in result.changes) else ("fixed", "broke")


def has_positive(result: Result) -> bool:
    """Whether there are two classes, of which the second is the one to find."""
    return "positive" in result.settings


def class_gaps(result: Result, cls: str | None = None) -> dict[str, str]:
    """How sentences speak of a class, by default the positive one: `cls`, `other`, `members` and `others`."""

    def members(name: str) -> str:
        sentence = sentences.MEMBERS if name[:1].isalpha() else sentences.MEMBERS_OF_CODE
        return sentence.format(name=name, units=units(result))

    if cls is not None:
        name = _class_name(result, cls)
        return {"cls": f"“{name}”", "members": members(name), "others": sentences.OTHERS.format(units=units(result))}
    if not has_positive(result):
        return {}
    other, name = (_class_name(result, info["name"]) for info in result.classes)
    if name.lower() in _UNTELLING:
        return sentences.UNNAMED_CLASSES
    return {"cls": f"“{name}”", "other": f"“{other}”", "members": members(name), "others": members(other)}


def meaning(result: Result, metric: str) -> str:
    """What a metric measures, with the report's own classes where it speaks of positives."""
    if has_positive(result) and metric in sentences.MEANINGS_OF_CLASS:
        return sentences.MEANINGS_OF_CLASS[metric].format(**class_gaps(result))
    return sentences.MEANINGS.get(metric) or sentence(result.metrics[metric]["meaning"])


def gloss(result: Result, metric: str) -> str:
    """The meaning, and which way is better unless that is up."""
    return f"{meaning(result, metric)} {direction_sentence(result, metric)}".strip()


def in_first_training(result: Result) -> str:
    return ", in the first training" if any(len(model["repeats"]) > 1 for model in result.models) else ""


def interval_name(result: Result) -> str:
    return f"{numerals.number(result.level, 'share')} interval" if result.level else "interval"


def date(iso: str) -> str:
    """3 March 2027, with the time if there is one. The same in every locale."""
    moment = datetime.fromisoformat(iso)
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    day = f"{moment.day} {_MONTHS.split()[moment.month - 1]} {moment.year}"
    if ":" not in iso:
        return day
    return f"{day}, {moment:%H:%M} UTC" if moment.tzinfo else f"{day}, {moment:%H:%M}"
