"""Names and lists inside sentences."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from evalreport import numerals
from evalreport.escapes import harmless
from evalreport.secrets import mask_secrets


def listed(items: Iterable[str], most: int = 4) -> str:
    """a, b and c; or a, b, c and 5 more."""
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Iterable[object], most: int = 12) -> str:
    """Some names for a message: "a", "b" and 3 more."""
    names = list(names)
    # Masked before it is cut, since half a secret would not be known for one.
    shown = ", ".join(f'"{harmless(mask_secrets(str(name)[:10_000])[:60])}"' for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def slug(text: str) -> str:
    """For a folder's name: "Churn, EU" gives churn-eu."""
    return "-".join(re.findall(r"\w+", text)).lower()[:60]


def plural_of(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    return f"{numerals.count(count)} {noun if count == 1 else nouns or plural_of(noun)}"


def suggest(word: str, choices: Iterable[str], most: int = 30) -> str:
    """The choice that was probably meant, or else the choices."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower(), by_lower, 1, 0.7) or [c for c in by_lower if word.lower() in c.split("_")]
    if 0 < len(near) <= 3:
        return "Did you mean " + " or ".join(f'"{by_lower[choice]}"' for choice in near) + "?"
    return f"Choose from {quoted(by_lower.values(), most)}."
