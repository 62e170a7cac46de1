"""When two pieces of text are the same value."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Any

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_EXACT = Context(prec=200)
_TRUTH_VALUES = {"true": "1", "false": "0"}
# By value_key, so false and true are among them.
USUAL_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))
FLAGS = {key: flag for pair in USUAL_PAIRS for flag, key in enumerate(pair)}
# The words for a missing value, in any letter case. They are blank among numbers, and text elsewhere.
MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n")


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip()).replace("\N{NO-BREAK SPACE}", " ")


def folded(name: str) -> str:
    return tidy(name).casefold()


def value_key(text: str) -> str:
    """Equal for the spellings of one value: 1, 1.0 and TRUE; Cat and cat."""
    text = folded(text)
    if _NUMBER.fullmatch(text) and not re.search(r",\d{3}$", text):  # 1,000 may be a thousand
        number = Decimal(text.replace(",", "."))
        return f"{number.normalize(_EXACT):f}" if number else "0"
    return _TRUTH_VALUES.get(text, text)


def is_number(value: Any) -> bool:
    """Whether Python reads it as one, as it does "nan" and "1_000"."""
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def is_numeric(text: str) -> bool:
    key = value_key(text)
    return "," not in key and _NUMBER.fullmatch(key) is not None


def is_na(text: str) -> bool:
    return text.casefold() in MISSING


def without_na(values: Iterable[str]) -> list[str]:
    """NA and None are values like any other, except among numbers, where they stand for a blank."""
    values = list(values)
    others = [value for value in values if not is_na(value)]
    return others if others and all(map(is_numeric, others)) else values


def in_order(values: Iterable[str]) -> list[str]:
    """Numbers by size, then text by the alphabet."""
    return sorted(values, key=lambda v: (0, Decimal(value_key(v)), v) if is_numeric(v) else (1, v.casefold(), v))


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Like in_order, but seed2 comes before seed10."""

    def padded(name: str) -> str:
        return "" if is_numeric(name) else re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())

    return sorted(in_order(names), key=padded)
